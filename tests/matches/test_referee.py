import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.simulated import chances, play_to_verdict
from crucible.matches.referee import admit, closed, plays_out
from crucible.matches.spec import Arm, Bar, Binary, MatchSpec
from crucible.matches.tally import Conclusion, Tally
from crucible.play.record import Ending
from crucible.play.rules import Limit, Rules
from crucible.report.fairness import Fairness
from crucible.report.result import Result
from crucible.stats import audit
from crucible.stats.llr import llr
from crucible.stats.sprt import Sprt, Verdict
from crucible.studies.records import Stage
from tests.support.pairs import pair

WIDE = Sprt(0, 100)


def judged(pairs, sprt=WIDE):
    tally = Tally()
    admit(tally, pairs, sprt)
    return tally


@pytest.mark.parametrize(
    ("sprt", "runs"), [(Sprt(0, 5), 25), (Sprt(0, 30), 100), (Sprt(0, 200), 100), (Sprt(0, 60, model="logistic"), 200)]
)
def test_error_rates_are_within_alpha_and_beta(sprt, runs):
    random = np.random.default_rng(2)
    wrong = 0
    for elo, mistake in ((sprt.elo0, Verdict.H1), (sprt.elo1, Verdict.H0)):
        odds = chances(elo, sprt.model)
        wrong += sum(play_to_verdict(sprt, odds, random).verdict == mistake for _ in range(runs))
    assert wrong / (2 * runs) <= 0.05 + 2 * math.sqrt(0.05 * 0.95 / (2 * runs))


@settings(max_examples=25)
@given(st.lists(st.integers(0, 4), min_size=30, max_size=80), st.integers(1, 30))
def test_it_ends_at_the_first_crossing_however_pairs_are_batched(points, batch):
    pairs, tally = [pair(each) for each in points], Tally()
    for start in range(0, len(pairs), batch):
        admit(tally, pairs[start : start + batch], WIDE)
    ratios = llr(np.eye(5)[points].cumsum(axis=0), WIDE)
    crossings = [n for n, ratio in enumerate(ratios, 1) if n >= 8 and abs(ratio) >= math.log(19)]
    assert tally.pairs == next(iter(crossings), len(points))
    assert tally.pentanomial == judged(pairs).pentanomial
    assert bool(tally.verdict) == bool(crossings)


def test_counts_are_from_devs_side():
    tally = judged([pair(4), pair(3), pair(3), pair(2), pair(0)])
    assert (tally.wins, tally.draws, tally.losses, tally.pentanomial) == (4, 4, 2, [1, 0, 1, 2, 1])


def test_min_games_holds_a_verdict_back():
    assert judged([pair(4)] * 100, Sprt(0, 300, min_games=60)).games == 60


def test_mirrored_pairs_accept_neither_hypothesis():
    tally = judged([pair(2, mirrored=True)] * 600)
    assert (tally.conclusion, tally.verdict, tally.pairs) == (Conclusion.EQUAL_PLAY, Verdict.INCONCLUSIVE, 500)
    assert judged([pair(2, mirrored=True)] * 100 + [pair(2)]).verdict == Verdict.H0


def test_later_mirrored_pairs_are_played_out_and_can_show_a_hidden_change():
    assert [plays_out(n, Tally()) for n in (0, 1, 20, 249, 251)] == [True, False, True, False, True]
    assert not plays_out(251, Tally(all_mirrored=False))
    pairs = [pair(2, mirrored=True, to_end=n != 400) for n in range(500)]
    assert judged(pairs).conclusion == Conclusion.HIDDEN_BY_ADJUDICATION


def test_crashes_that_decide_the_result_fail_the_match():
    tally = judged([pair(0, fault=Ending.CRASH), pair(1), pair(3), pair(3)] * 100, Sprt(0, 20))
    assert (tally.conclusion, tally.verdict) == (Conclusion.DECIDED_BY_FAULTS, None)
    assert tally.fault_count("dev") > tally.fault_count("base") == 0


def test_flag_falls_and_rare_crashes_score_like_any_loss():
    assert judged([pair(0, fault=Ending.FLAG), pair(2), pair(3)] * 100).verdict == Verdict.H0
    tally = judged([pair(1, fault=Ending.CRASH)] + [pair(3), pair(4), pair(2)] * 100)
    assert (tally.verdict, tally.faults["dev"]) == (Verdict.H1, {Ending.CRASH: 1})


def test_a_budget_that_ends_in_mostly_faults_is_no_result():
    tally = Tally(pairs=2, faults={"dev": {}, "base": {Ending.FLAG: 3}})
    assert closed(tally, Conclusion.BUDGET).conclusion == Conclusion.MOSTLY_FAULTS


def test_adjudication_that_favours_one_arm_is_condemned():
    sound, lopsided = pair(2, played_out=(1, 1)), pair(2, played_out=(2, 1))
    pairs = [lopsided if n % 120 == 0 else sound for n in range(3000)]
    tally = judged(pairs, None)
    assert tally.conclusion == Conclusion.BIASED_ADJUDICATION
    assert (tally.audit.wrong_for_dev, tally.audit.wrong_for_base > 5) == (0, True)


def test_wide_bounds_do_not_outrun_an_audit_that_is_failing():
    assert judged([pair(2, played_out=(2, 2))] * 200).conclusion == Conclusion.WRONG_ADJUDICATION


def test_a_sound_match_is_condemned_less_than_once_in_a_hundred():
    """At the worst that is still sound: a tenth wrong, with a pair's two games wrong together."""
    random, condemned = np.random.default_rng(5), 0
    for _ in range(400):
        errors = random.choice([0, 1, -1], 500, p=[0.9, 0.05, 0.05])
        dev, base = np.cumsum(errors > 0), np.cumsum(errors < 0)
        condemned += any(
            max(audit.evidence_of_bias(dev[n], base[n]), audit.evidence_of_errors(2 * (dev[n] + base[n]), 2 * n + 2))
            >= audit.CONDEMNING
            for n in np.flatnonzero(errors)
        )
    assert condemned < 4


def test_a_verdict_that_waits_for_the_audit_says_so():
    tally, sprt = Tally(), Sprt(0, 200)
    admit(tally, [pair(4, played_out=(0, 2))] + [pair(3), pair(4)] * 8, sprt)
    arm, ended = Arm(Binary("", "", "")), closed(tally, Conclusion.BUDGET)
    spec = MatchSpec(arm, arm, Bar(Rules(Limit(nodes=1)), sprt, "", ""))
    assert "wrong in 2 of the 2 games" in Result(ended, spec, Stage(1, 34, None, ended)).reason


def test_a_crash_after_adjudication_is_counted_and_shown_but_not_scored():
    tally = judged([pair(4, fault=Ending.CRASH, played_out=(0, None))])
    assert (tally.wins, tally.fault_count("dev"), Result(tally).as_json()["faults"]) == (2, 0, {"dev": 1, "base": 0})
    assert "dev 1 × crash after adjudication" in Result(tally).summary


@pytest.mark.parametrize("fault", [None, Ending.CRASH])
def test_a_set_up_that_crashes_is_not_fair(fault):
    assert Fairness.of(judged([pair(1, fault=fault), pair(3), pair(2)])).looks_fair == (fault is None)

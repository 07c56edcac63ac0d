import numpy as np
import pytest

from bench import hunt, timeline
from crucible.scheduler import Lane
from crucible.stats.changepoint import Probe, believe, plausible_drops
from crucible.stats.paired import gate_verdict, paired_difference
from crucible.stats.ratings import Edge, fit
from crucible.stats.sprt import Sprt
from crucible.studies.timeline_plan import Played, Point, next_round


def test_a_joint_fit_weighs_a_long_link_against_the_chain():
    ratings = fit([Edge(0, 1, 10, 4), Edge(1, 2, 10, 4), Edge(0, 2, 23, 8), Edge(5, 6, 1, 1)], 0)
    assert ratings[2] == pytest.approx((21.5, 1.96 * 2), abs=0.001)
    assert set(ratings) == {0, 1, 2}


def test_a_clean_sweep_has_a_finite_rating():
    edge = Edge.of(0, 1, [0, 0, 0, 0, 20])
    assert 400 < edge.elo < 1000 < edge.variance


def test_the_curve_beats_a_chain_and_its_intervals_cover_though_sprts_stop():
    chain, planned = np.mean([timeline.trial(seed, 48, 30_000, Sprt(0, 30)) for seed in range(12)], axis=0)
    assert planned[0] < chain[0] / 4
    assert planned[1] > 0.85


def rounds(points, most=64):
    played = {}
    while steps := next_round(points, played, most, most):
        yield {(step.base, step.dev): step for step in steps}
        played |= {(step.base, step.dev): Played(step.pairs) for step in steps}


def test_the_first_round_is_small_and_goes_from_the_head_and_tags_to_the_past():
    first = next(rounds([Point(n, is_tagged=n in (3, 30)) for n in range(70)]))
    assert {(n, n + 1) for n in range(69)} | {(8, 16), (32, 64), (3, 30)} <= first.keys()
    assert (first[68, 69].pairs, first[68, 69].lane, first[3, 30].lane, first[0, 1].lane) == (
        8,
        Lane.MAIN_HEAD,
        Lane.TAGS,
        Lane.BACKFILL,
    )


def test_commits_that_keep_their_bench_play_as_a_block_first_but_all_play():
    points = [
        Point(0),
        Point(1),
        Point(2, keeps_bench=True),
        Point(3, keeps_bench=True),
        Point(4, is_identical=True),
        Point(5),
    ]
    first, *later = rounds(points)
    assert (1, 4) in first
    assert not {(1, 2), (2, 3)} & first.keys()
    assert {key: step.pairs for key, step in later[-1].items()} == {(1, 2): 64, (2, 3): 64}
    assert not any((3, 4) in each for each in (first, *later))


def test_one_unlucky_probe_does_not_mislead_a_hunt():
    drop, level = [30, 300, 470, 190, 10], [20, 230, 500, 230, 20]
    probes = [Probe(0, 8, drop), Probe(0, 4, [1, 6, 3, 0, 0]), Probe(4, 8, drop), Probe(4, 6, level), Probe(6, 7, drop)]
    assert believe([1] * 8, probes, plausible_drops(0.002)).culprit(0.9) == 6


def test_hunts_are_as_often_right_as_they_claim():
    named, right, claimed, _ = np.array([hunt.trial("Crucible, 10 to 100 nElo unknown", seed) for seed in range(40)]).T
    assert named.mean() > 0.9
    assert right.sum() / named.sum() >= 0.9
    assert claimed[named == 1].min() >= 0.95


@pytest.mark.parametrize(
    ("difference", "needed", "verdict"),
    [(3, 0, "Pass"), (-3, 0, "Fail"), (0.5, 0, "Tie"), (0, 5, "Tie"), (2, 5, "Fail"), (4.5, 5, "Tie"), (0, -2, "Pass")],
)
def test_gate_verdicts(difference, needed, verdict):
    assert gate_verdict(difference, 1, needed) == verdict


def test_the_paired_interval_covers_and_ignores_what_the_opening_decides():
    random, covered = np.random.default_rng(6), 0
    for _ in range(400):
        opening = random.integers(0, 4, 100)
        difference, error = paired_difference(
            opening + random.integers(0, 2, 100), opening + random.integers(0, 2, 100)
        )
        covered += abs(difference) <= error < 5
    assert 0.92 <= covered / 400 <= 0.98
    assert paired_difference([2] * 9, [2] * 9)[1] > 0

import numpy as np
import pytest

from bench.simulated import chances, play, play_to_verdict
from crucible.matches.tally import Tally
from crucible.stats.forecast import chance_to_pass, expected_pairs, remaining_pairs
from crucible.stats.sprt import Sprt, Verdict


@pytest.mark.parametrize("nelo", [-25, 0, 12.5, 50])
def test_expected_length_and_chance_match_simulation(nelo):
    sprt, random, odds = Sprt(0, 25), np.random.default_rng(3), chances(nelo)
    tallies = [play_to_verdict(sprt, odds, random) for _ in range(80)]
    assert np.mean([tally.pairs for tally in tallies]) == pytest.approx(expected_pairs(sprt, nelo), rel=0.2)
    assert np.mean([tally.verdict == Verdict.H1 for tally in tallies]) == pytest.approx(
        chance_to_pass(sprt, nelo), abs=0.12
    )


def test_pairs_left_match_simulation():
    sprt, random = Sprt(0, 25), np.random.default_rng(4)
    forecast, actual = [], []
    for nelo in random.normal(-15, 50, 200):
        tally, odds = Tally(), chances(nelo)
        play(tally, sprt, odds, 60, random)
        if not tally.conclusion:
            forecast.append(remaining_pairs(sprt, tally.pentanomial, tally.llr))
            while not tally.conclusion:
                play(tally, sprt, odds, 300, random)
            actual.append(tally.pairs - 60)
    assert np.mean(forecast) == pytest.approx(np.mean(actual), rel=0.2)


@pytest.mark.parametrize("penta", [[0, 0, 0, 0, 10**6], [0, 0, 10**6, 0, 0], [0] * 5])
def test_extreme_counts_give_a_finite_forecast(penta):
    assert 1 <= remaining_pairs(Sprt(0, 0.01, model="logistic"), penta, 0.0) < 1e15

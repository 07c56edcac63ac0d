import numpy as np
import pytest
from scipy.stats import chi2_contingency

from crucible.matches.tally import Tally, WorkerTally
from crucible.report.workers import doubts_about, worker_shares
from crucible.stats.outliers import odd_results, odd_time_losses

USUAL = [0.02, 0.23, 0.5, 0.23, 0.02]


def test_sound_workers_are_rarely_flagged():
    random = np.random.default_rng(1)
    fleets = (
        {str(n): random.multinomial(size, USUAL).tolist() for n, size in enumerate((3, 30, 300, 3000))}
        for _ in range(2000)
    )
    assert sum(bool(odd_results(fleet, "local")) for fleet in fleets) <= 8


def test_a_skewed_worker_alone_is_flagged_with_pearsons_p():
    sound, skewed = [40, 460, 1000, 460, 40], [5, 60, 200, 200, 35]
    expected = chi2_contingency([skewed, [2 * n for n in sound]]).pvalue
    assert odd_results({"local": sound, "a": sound, "b": skewed}, "local") == [{"b": pytest.approx(expected)}]


def test_only_too_many_time_losses_are_flagged():
    assert list(odd_time_losses({"a": (0, 5000), "b": (12, 1000), "c": (1, 5000)})) == ["b"]
    assert odd_time_losses({"a": (0, 5000), "b": (1, 1000)}) == {}
    tally = Tally(by_worker={"local": WorkerTally([0, 0, 900, 0, 0]), "b": WorkerTally([0, 0, 100, 0, 0], 9)})
    assert ["time losses" in (share.flag or "") for share in worker_shares(tally)] == [True, False]


@pytest.mark.parametrize("local", [[0] * 5, [0, 1, 2, 1, 0]])
def test_neither_of_two_workers_is_blamed_when_nothing_shows_which_is_wrong(local):
    counts = {"local": local, "sound": [4, 46, 100, 46, 4], "skewed": [0, 20, 100, 300, 100]}
    [doubt] = doubts_about(1, [Tally(by_worker={name: WorkerTally(each) for name, each in counts.items()})])
    assert doubt.startswith("Workers skewed and sound disagree")

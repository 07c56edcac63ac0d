import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from crucible.stats import llr as module
from crucible.stats.elo import NELO_PER_PAIR_T, PAIR_SCORES, Estimate
from crucible.stats.llr import llr
from crucible.stats.sprt import Sprt

# Counts, bounds and Elo as these engines' authors published them. The LLRs are Fishtest's.
PUBLISHED = [
    ([4, 118, 375, 288, 17], (0.0, 3.0), 42.67, 9.064, 2.950120, 5.198032),  # Ethereal 8ab733e
    ([51, 1321, 2909, 1430, 55], (-3.0, 1.0), 3.53, 3.326, 2.948835, 6.274741),  # Ethereal f01531b
    ([73, 1648, 3576, 1779, 90], (0.0, 5.0), 4.0, 3.034, 2.967854, 3.130402),  # Stash 79cf711
    ([172, 2633, 5107, 2721, 198], (-3.0, 0.0), 2.25, 2.599, 2.959820, 6.390602),  # Weiss 0d00a00
    ([1652, 12341, 23313, 12791, 1667], (0.0, 3.0), 1.61, 1.289, 2.945192, 0.768586),  # Weiss 05f856f
]

counts = st.lists(st.one_of(st.just(0), st.integers(0, 40), st.integers(0, 10**6)), min_size=5, max_size=5)
tests = st.builds(
    lambda low, gap, model: Sprt(low, min(2000, low + gap), model=model),
    st.one_of(st.floats(-20, 20), st.floats(-2000, 1999)),
    st.floats(0.5, 1000),
    st.sampled_from(["normalized", "logistic"]),
)


@pytest.mark.parametrize(("penta", "bounds", "elo", "error", "normalized", "logistic"), PUBLISHED)
def test_published_results(penta, bounds, elo, error, normalized, logistic):
    assert llr(penta, Sprt(*bounds))[0] == pytest.approx(normalized, abs=1e-5)
    assert llr(penta, Sprt(*bounds, model="logistic"))[0] == pytest.approx(logistic, abs=1e-5)
    assert Estimate.of(penta).elo == pytest.approx(elo, abs=0.005)
    assert Estimate.of(penta).elo_error == pytest.approx(error, abs=0.001)


def test_nelo_and_los():
    estimate = Estimate.of([30, 260, 563, 340, 40])
    assert (round(estimate.nelo, 1), round(estimate.los, 4)) == (23.7, 0.9996)


@pytest.mark.parametrize(
    ("penta", "bounds", "expected"),
    [
        ([0, 0, 500, 0, 0], (0, 5), -0.2015),
        ([0, 0, 0, 0, 200], (0, 5), 4.0287),
        ([144, 3, 1, 0, 0], (-1500, -500), -6.7213),
    ],
)
def test_counts_that_break_solvers(penta, bounds, expected):
    assert llr(penta, Sprt(*bounds))[0] == pytest.approx(expected, abs=1e-3)


def test_figures_that_do_not_exist_are_none():
    assert Estimate.of([0] * 5) == Estimate.of([0, 0, 0, 0, 9]) == Estimate()
    assert Estimate.of([0, 0, 9, 0, 0]) == Estimate(elo=0.0)


@given(counts, tests)
def test_swapping_the_arms_negates_a_finite_llr(penta, sprt):
    with np.errstate(all="raise", under="ignore"):
        ratio = llr(penta, sprt)[0]
    mirror = Sprt(-sprt.elo1, -sprt.elo0, model=sprt.model)
    assert ratio == pytest.approx(-llr(penta[::-1], mirror)[0], rel=1e-4, abs=0.02)


@given(st.lists(counts, min_size=2, max_size=6), tests)
def test_a_row_does_not_depend_on_its_batch(rows, sprt):
    assert llr(rows, sprt).tolist() == pytest.approx([llr(row, sprt)[0] for row in rows], rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("t", [-0.149, 0.02, 0.149])
def test_the_quick_solver_agrees_with_the_sure_one(t):
    chance = np.random.default_rng(1)
    rows = chance.integers(0, 60, (500, 5)) * (chance.random((500, 5)) < 0.6) + 1e-3
    shares = (rows / rows.sum(axis=1, keepdims=True)).T
    assert module._divergence_to_t(shares, t) == pytest.approx(module._search_deviation(shares, t), abs=1e-7)


@pytest.mark.parametrize("nelo", [-300, 40, 500])
def test_wide_bounds_agree_with_a_general_optimiser(nelo):
    shares, scores, t = np.array([3, 9, 20, 12, 6]) / 50, np.array(PAIR_SCORES), nelo / NELO_PER_PAIR_T
    fits = [
        {"type": "eq", "fun": lambda p: p.sum() - 1},
        {"type": "eq", "fun": lambda p: p @ scores - 0.5 - t * np.sqrt(p @ (scores - p @ scores) ** 2)},
    ]
    best = minimize(lambda p: shares @ np.log(shares / p), shares, bounds=[(1e-6, 1)] * 5, constraints=fits, tol=1e-12)
    assert module._divergence_to_t(shares[:, None], t)[0] == pytest.approx(best.fun, abs=1e-6)

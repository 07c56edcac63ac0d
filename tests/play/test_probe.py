import pytest

from crucible.errors import CrucibleError, InputError
from crucible.play import probe
from crucible.play.options import merge_options
from crucible.play.rules import Limit, Rules

DEFAULTS = merge_options({"Hash": 4096, "Threads": 1})


def inspect(path, options=None, limit=None, **rules):
    return probe.inspect(
        path, path.parent, merge_options(options or {}), DEFAULTS, Rules(limit or Limit(1000), **rules)
    )


def test_options_take_the_engines_spelling(engine):
    sent = inspect(engine(), {"move overhead": 20, "STYLE": "very wild", "ponder": "False"}).options
    assert dict(sent) == {
        "Threads": "1",
        "Hash": "1024",
        "Move Overhead": "20",
        "Style": "Very Wild",
        "Ponder": "false",
    }


def test_hash_and_threads_may_be_missing(engine):
    assert inspect(engine(options=0)).options == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"Skil": 1}, 'no option "Skil". Did you mean "Skill"'),
        ({"Skill": 7}, "at most 1"),
        ({"Skill": 0.5}, "expected integer"),
        ({"Ponder": "no"}, "true or false"),
        ({"Style": "Odd"}, "Solid, Very Wild"),
        ({"Style": "Solid\nquit"}, "one line"),
    ],
)
def test_bad_options_are_refused(engine, options, message):
    with pytest.raises(InputError, match=message):
        inspect(engine(), options)


def test_chess960_needs_the_option(engine):
    assert ("UCI_Chess960", "true") in inspect(engine(), chess960=True).options
    with pytest.raises(InputError, match="cannot play Chess960"):
        inspect(engine(options=2), chess960=True)


@pytest.mark.parametrize(("kind", "limit"), [("nodes", Limit(nodes=10**6)), ("movetime", Limit(movetime_ms=100))])
def test_an_engine_that_ignores_the_limit_is_named(engine, kind, limit):
    with pytest.raises(CrucibleError, match=f"ignores `go {kind}`"):
        inspect(engine(ignores=kind), limit=limit)


def test_the_short_form_is_only_for_engines_shown_to_search_alike(engine, monkeypatch):
    monkeypatch.setattr(probe, "_SHORT_FORM_SECONDS", 10)
    assert inspect(engine(), limit=Limit(nodes=10)).short_positions
    assert not inspect(engine(), limit=Limit(1000, 10)).short_positions
    assert not inspect(engine(), limit=Limit(movetime_ms=10)).short_positions
    assert not inspect(engine(uses_history=True), limit=Limit(nodes=10)).short_positions
    assert not inspect(engine(quirk="no_score"), limit=Limit(depth=1)).short_positions


def test_a_slow_first_search_is_not_taken_for_ignoring_the_limit(engine):
    assert inspect(engine(warm_up=3), limit=Limit(nodes=10**6)).options

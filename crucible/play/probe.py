"""Questions put to an engine before it plays."""

from dataclasses import replace
from pathlib import Path

import chess

from crucible.errors import CrucibleError, InputError
from crucible.play.arbiter import Arbiter
from crucible.play.engine import Engine, EngineFault, Launch
from crucible.play.offered import check_options, offered_options
from crucible.play.options import Options
from crucible.play.record import Ending, Opening
from crucible.play.rules import Limit, Rules
from crucible.play.searches import at_depth, choose_depth

Search = tuple[bytes, int, int | None]
"""A move, its score and the nodes that it took."""

_OBEDIENCE_SECONDS = 2.5
_FIRST_SEARCH_SECONDS = 6.0
_TINY_NODES = 100
_TINY_MOVETIME_MS = 20
# An engine may check its node count only between iterations, or every few thousand nodes.
_NODES_FAR_PAST_TINY = 200_000

_QUICK_NODES, _QUICK_DEPTH = 20_000, 8
# With slower moves than this, parsing the move list is too small a part of the cost to matter.
_SHORT_FORM_SECONDS = 0.004
_SHORT_FORM_PLIES = 100
_FIRST_PLIES = 6

_OPENING = Opening(chess.STARTING_FEN, ("e2e4", "c7c5", "g1f3", "d7d6", "d2d4", "c5d4", "f3d4", "g8f6", "b1c3"))
SAMPLE_OPENINGS = (
    _OPENING,
    Opening("r2q1rk1/pp1nbppp/2p1pn2/3p4/2PP4/1PN1PN1P/P2B1PP1/R2QK2R w KQ - 1 11"),
    Opening("2r2rk1/1p3ppp/p3p3/3n4/3P4/P2B1P2/1P4PP/2R2RK1 b - - 2 21"),
    Opening("8/5pk1/6p1/R6p/P6P/6P1/r4PK1/8 w - - 3 41"),
)
_SAMPLE_PLIES = 4
_ALIKE_PLIES = 50
_SAMPLE_SECONDS = 10.0


def inspect(binary: Path, cwd: Path, required: Options, optional: Options, rules: Rules) -> Launch:
    """Check that an engine starts, takes its options and obeys the limit. Raises CrucibleError if not."""
    with Engine(Launch(str(binary), str(cwd)), configured=False) as engine:
        offered = offered_options(engine.introduction)
        if rules.chess960:
            if "UCI_Chess960" not in offered:
                raise InputError("The engine cannot play Chess960: it has no UCI_Chess960 option.")
            required = (*required, ("UCI_Chess960", "true"))
        launch = replace(engine.launch, options=check_options(offered, required, optional))
        engine.configure(launch)
        try:
            if rules.limit.base_ms is None:
                _check_obedience(engine, rules)
            launch = replace(launch, short_positions=not rules.limit.is_timed and _takes_short_form(engine, rules))
        except EngineFault:
            return launch  # The games will show this fault, and keep its evidence.
    # Where games are long enough to hide a restart, it makes them repeatable whatever came before.
    must_forget = rules.fresh_state or not (rules.limit.is_timed or _is_quick(rules.limit))
    return replace(launch, restarts=must_forget and _needs_restarts(launch, rules))


def sample_searches(launch: Launch, rules: Rules) -> list[Search] | None:
    """Search a fixed set of positions repeatably. None if the engine faults on them."""
    with Engine(launch) as engine:
        return _samples(engine, rules)


def play_alike(launches: tuple[Launch, Launch], rules: Rules) -> bool:
    """Whether two engines play the same few games against themselves at a fixed depth, node for node."""
    fixed = _at_a_modest_depth(launches[1], rules)
    with Engine(launches[0]) as dev, Engine(launches[1]) as base:
        try:
            return all(
                _self_play(dev, opening, fixed, _ALIKE_PLIES)[0] == _self_play(base, opening, fixed, _ALIKE_PLIES)[0]
                for opening in SAMPLE_OPENINGS
            )
        except EngineFault:
            return False


def _samples(engine: Engine, rules: Rules) -> list[Search] | None:
    fixed = replace(rules, limit=Limit(depth=3), hang_seconds=_SAMPLE_SECONDS) if rules.limit.is_timed else rules
    try:
        return [s for opening in SAMPLE_OPENINGS for s in _self_play(engine, opening, fixed, _SAMPLE_PLIES)[0]]
    except EngineFault:
        return None


def _needs_restarts(launch: Launch, rules: Rules) -> bool:
    limit = rules.limit
    brief = (
        Limit(nodes=min(limit.nodes, _QUICK_NODES)) if limit.nodes else Limit(depth=min(limit.depth or 0, _QUICK_DEPTH))
    )
    rules = _at_a_modest_depth(launch, rules) if limit.is_timed else replace(rules, limit=brief)
    with Engine(launch) as engine:
        first = _samples(engine, rules)
        if first is not None and first == _samples(engine, rules):
            return False
    # An engine that is random anyway gains nothing by them, unless its state must be fresh regardless.
    return rules.fresh_state or (first is not None and first == sample_searches(launch, rules))


def _at_a_modest_depth(launch: Launch, rules: Rules) -> Rules:
    rules = replace(rules, hang_seconds=_SAMPLE_SECONDS)
    return at_depth(rules, choose_depth(launch, SAMPLE_OPENINGS, rules))


def _is_quick(limit: Limit) -> bool:
    return (limit.nodes or 0) <= _QUICK_NODES and (limit.depth or 0) <= _QUICK_DEPTH


def _check_obedience(engine: Engine, rules: Rules) -> None:
    if rules.limit.nodes is not None:
        tiny = Limit(nodes=min(rules.limit.nodes, _TINY_NODES))
    else:
        tiny = Limit(depth=1) if rules.limit.depth else Limit(movetime_ms=_TINY_MOVETIME_MS)
    # A first search may be slow for other reasons, such as loading a network.
    for is_last_chance in (False, True):
        engine.new_game()
        try:
            engine.search(Arbiter(_OPENING, rules.chess960).position(False) + tiny.go, _OBEDIENCE_SECONDS)
            stopped = True
        except EngineFault as fault:
            if fault.kind != Ending.HANG:
                raise
            stopped = False
        if tiny.nodes and (engine.nodes or 0) > _NODES_FAR_PAST_TINY:
            how = f"searched {engine.nodes:,} nodes"
            break
        if stopped:
            return
        how = f"was still searching after {_OBEDIENCE_SECONDS:g} s"
        if is_last_chance or not engine.answers_stop(_FIRST_SEARCH_SECONDS):
            break
    kind = tiny.go.split()[1].decode()
    raise CrucibleError(
        f"The engine ignores `go {kind}`: asked for `{tiny.go.decode().strip()}`, it {how}. "
        "Use another kind of limit, such as a clock."
    )


def _takes_short_form(engine: Engine, rules: Rules) -> bool:
    if not _is_quick(rules.limit):
        return False
    if _self_play(engine, _OPENING, rules, _FIRST_PLIES)[1] > _FIRST_PLIES * _SHORT_FORM_SECONDS:
        return False
    full, _ = _self_play(engine, _OPENING, rules, _SHORT_FORM_PLIES)
    short, _ = _self_play(engine, _OPENING, rules, _SHORT_FORM_PLIES, short=True)
    if full != short:
        # That may be only because it remembers its earlier games.
        with Engine(engine.launch) as first, Engine(engine.launch) as second:
            full, _ = _self_play(first, _OPENING, rules, _SHORT_FORM_PLIES)
            short, _ = _self_play(second, _OPENING, rules, _SHORT_FORM_PLIES, short=True)
    # Without node counts, equal moves say too little about the search.
    return full == short and all(nodes is not None for _, _, nodes in full)


def _self_play(
    engine: Engine, opening: Opening, rules: Rules, plies: int, *, short: bool = False
) -> tuple[list[Search], float]:
    arbiter = Arbiter(opening, rules.chess960, short_positions=short)
    engine.new_game()
    searches, total_seconds = [], 0.0
    for _ in range(plies):
        move, score, _, seconds = engine.search(arbiter.position(short) + rules.limit.go, rules.move_seconds)
        searches.append((move, score, engine.nodes))
        total_seconds += seconds
        if not arbiter.push(move) or arbiter.outcome():
            break
    return searches, total_seconds

"""Fixed-depth searches of single positions, each from a clean state."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from crucible.errors import CrucibleError
from crucible.play.arbiter import Arbiter
from crucible.play.engine import Engine, EngineFault, Launch
from crucible.play.record import Ending, Opening
from crucible.play.rules import Limit, Rules
from crucible.process import printable

DEEPEST_CHOSEN = 20
# Long enough to reach most of a search's rules, and short enough for hundreds of positions in a minute.
_SEARCH_SECONDS = 0.04
_HANGS_IN_A_SWEEP = 2


@dataclass(frozen=True)
class Answer:
    move: str
    score: int
    nodes: int | None
    seconds: float = field(default=0.0, compare=False)


@dataclass(frozen=True)
class NoAnswer:
    kind: Ending
    detail: str


def at_depth(rules: Rules, depth: int) -> Rules:
    return replace(rules, limit=Limit(depth=depth))


def search_command(opening: Opening, rules: Rules) -> bytes:
    return Arbiter(opening, rules.chess960).position(False) + rules.limit.go


def ask(engine: Engine, opening: Opening, rules: Rules) -> Answer:
    """Raises EngineFault."""
    command = search_command(opening, rules)
    engine.new_game()
    move, score, _, seconds = engine.search(command, rules.move_seconds)
    return Answer(printable(move[:20]).lower(), score, engine.nodes, seconds)


def sweep(launch: Launch, openings: Sequence[Opening], rules: Rules) -> list[Answer | NoAnswer]:
    """Search each position in a new process, and in another after each fault. Hangs may cut the list short."""
    found: list[Answer | NoAnswer] = []
    hangs = 0
    while len(found) < len(openings) and hangs < _HANGS_IN_A_SWEEP:
        with Engine(launch) as engine:
            try:
                for opening in openings[len(found) :]:
                    found.append(ask(engine, opening, rules))
            except EngineFault as fault:
                found.append(NoAnswer(fault.kind, f"{fault}\n{engine.last_words()[1][-500:]}".strip()))
                hangs += fault.kind == Ending.HANG
    return found


def choose_depth(launch: Launch, openings: Sequence[Opening], rules: Rules) -> int:
    """The first depth at which this engine's searches take a few hundredths of a second."""
    with Engine(launch) as engine:
        for depth in range(1, DEEPEST_CHOSEN):
            try:
                seconds = sum(ask(engine, opening, at_depth(rules, depth)).seconds for opening in openings)
            except EngineFault:
                return max(1, depth - 1)
            # At depth 1 the time may be that of loading a network.
            if seconds >= _SEARCH_SECONDS * len(openings) and depth > 1:
                return depth
    return DEEPEST_CHOSEN


def time_in_turns(launches: Sequence[Launch], openings: Sequence[Opening], rules: Rules) -> list[float]:
    """Each engine's seconds for these searches, in new processes that take turns to go first.

    Raises CrucibleError if one faults.
    """
    seconds = [0.0] * len(launches)
    with ExitStack() as stack:
        engines = list(enumerate(stack.enter_context(Engine(launch)) for launch in launches))
        try:
            for _, engine in engines:
                ask(engine, openings[0], at_depth(rules, 1))
            for turn, opening in enumerate(openings):
                for n, engine in engines[:: -1 if turn % 2 else 1]:
                    seconds[n] += ask(engine, opening, rules).seconds
        except EngineFault as fault:
            raise CrucibleError(f"An engine failed on a position that it had searched before: {fault}.") from fault
    return seconds

"""Two long-lived engines that play pair after pair."""

import signal
from contextlib import suppress
from time import monotonic

from crucible.errors import MachineError
from crucible.play.engine import Engine, EngineFault, Launch
from crucible.play.game import play_game
from crucible.play.options import Options
from crucible.play.record import Ending, Game, Opening, Pair, Trace
from crucible.play.rules import Rules

# Signals that come from a person, a shutdown or the out-of-memory killer, and not from a bug.
_KILLED_FROM_OUTSIDE = {-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP, -signal.SIGINT}


class Table:
    """Keeps an engine running for as long as the pairs ask for the same one."""

    def __init__(self) -> None:
        self._seats: dict[int, Engine] = {}

    def play_pair(
        self,
        launches: tuple[Launch, Launch],
        opening: Opening,
        rules: Rules,
        *,
        play_out: bool = False,
        excuse_bad_luck: bool = True,
        options: tuple[Options, Options] = ((), ()),
        lap: int = 0,
    ) -> Pair:
        """Play dev against base with both colours. Raises MachineError if the pair must not be scored.

        With `excuse_bad_luck`, that covers an engine killed from outside, and a flag that fell after the
        machine stumbled. When these recur in one pair the engine brings them on itself, and they score.
        `options` are for this pair alone, and `lap` counts the earlier pairs from this opening.
        """
        try:
            self._ready(launches, options)
            started = monotonic()
            first = self._play(2 * lap, opening, rules, play_out, excuse_bad_luck)
            self._ready(launches, options)
            second = self._play(2 * lap + 1, opening, rules, play_out, excuse_bad_luck)
        except MachineError:
            self.clear()
            raise
        moves = [Trace.unpack(game.trace).moves for game in (first, second)]
        # A pair that one engine forfeits from both sides can have the same moves, and is still evidence.
        mirrored = first.result == second.result and moves[0][: 2 * first.plies] == moves[1][: 2 * second.plies]
        return Pair((first, second), mirrored, mirrored and moves[0] == moves[1], monotonic() - started)

    def clear(self) -> None:
        while self._seats:
            self._seats.popitem()[1].close()

    def _ready(self, launches: tuple[Launch, Launch], options: tuple[Options, Options]) -> None:
        for seat, (launch, varied) in enumerate(zip(launches, options, strict=True)):
            if engine := self._seats.get(seat):
                is_reusable = engine.launch == launch and dict(engine.varied).keys() <= dict(varied).keys()
                # No game is in progress, so a fault loses none.
                with suppress(EngineFault):
                    if is_reusable and not launch.restarts:
                        engine.vary(varied)
                        engine.new_game()
                        continue
                self._seats.pop(seat).close()
            engine = self._seats[seat] = Engine(launch)
            try:
                engine.vary(varied)
                engine.new_game()
            except EngineFault as fault:
                values = ", ".join(f"{name}={value}" for name, value in varied)
                raise MachineError(f"{launch.binary} cannot take {values}: {fault}.") from fault

    def _play(self, nth: int, opening: Opening, rules: Rules, play_out: bool, excuse_bad_luck: bool) -> Game:
        white = nth % 2
        game = play_game(self._seats[white], self._seats[1 - white], opening, rules, play_out=play_out, nth=nth)
        if fault := game.fault:
            # A late reply must not leak into the next game.
            engine = self._seats.pop(white if fault.by_white else 1 - white)
            engine.close()
            if excuse_bad_luck and fault.exit_status in _KILLED_FROM_OUTSIDE:
                raise MachineError(f"{engine.launch.binary} was stopped from outside: {fault.detail}.")
            if excuse_bad_luck and fault.kind == Ending.FLAG and engine.was_delayed:
                raise MachineError("A flag fell after the machine had stood still for a moment.")
        return game

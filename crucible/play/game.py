"""The game loop."""

import zlib

import chess

from crucible.errors import MachineError
from crucible.play.adjudicator import Adjudicator
from crucible.play.arbiter import Arbiter
from crucible.play.engine import Engine, EngineFault
from crucible.play.record import NO_SCORE, Ending, Fault, Game, Opening, Trace
from crucible.play.rules import Rules
from crucible.process import printable


def play_game(
    white: Engine, black: Engine, opening: Opening, rules: Rules, *, play_out: bool = False, nth: int = 0
) -> Game:
    """Play one game between engines that are ready for a new one.

    With `play_out`, an adjudicated game goes on to its end, though it is scored as adjudicated.
    `nth` counts the earlier games from this opening, and picks the random moves if the rules have any.
    Raises MachineError if the machine stood still during a timed game.
    """
    engines = black, white
    short = black.launch.short_positions, white.launch.short_positions
    arbiter = Arbiter(opening, rules.chess960, short_positions=any(short))
    board = arbiter.board
    adjudicator = Adjudicator(rules.adjudication) if rules.adjudication else None
    limit = rules.limit
    timed = limit.is_timed
    go, allowed = limit.go, rules.move_seconds
    # A clock may dip below zero by the margin, but the debt is kept: overstepping gains no time.
    clocks = None if limit.base_ms is None else [float(limit.base_ms)] * 2
    sent: tuple[list[bytes], list[bytes]] = [], []
    drawn = _play_by_lot(arbiter, rules.random_plies, nth)
    scores, depths, times = [NO_SCORE] * drawn, [0] * drawn, [0] * drawn
    outcome = arbiter.outcome() if drawn else None
    adjudicated = fault = None
    adjudicated_plies = 0

    try:
        while outcome is None:
            side = board.turn
            if clocks:
                go = limit.go_with_clocks(clocks[chess.WHITE], clocks[chess.BLACK])
                allowed = (clocks[side] + rules.time_margin_ms) / 1000
            command = arbiter.position(short[side]) + go
            sent[side].append(command)
            move, score, depth, seconds = engines[side].search(command, allowed)
            if timed and seconds > allowed:
                raise EngineFault(Ending.FLAG, f"it took {seconds:.3f} s and had {allowed:.3f} s")
            if not arbiter.push(move):
                raise EngineFault(Ending.ILLEGAL_MOVE, f'it played "{printable(move[:20])}" in {board.fen()}')
            if clocks:
                clocks[side] += limit.increment_ms - 1000 * seconds
            scores.append(score)
            depths.append(depth)
            times.append(round(1000 * seconds))
            outcome = arbiter.outcome()
            if adjudicator and outcome is None and (adjudicated := adjudicator.after_move(board, score)):
                adjudicator, adjudicated_plies = None, len(scores)
                outcome = None if play_out else adjudicated
    except EngineFault as error:
        fault = _evidence(error, engines[board.turn], board.turn, sent[board.turn], timed)
        outcome = arbiter.forfeit(), fault.kind

    if timed and (white.frozen or black.frozen):
        raise MachineError("The machine stood still during a timed game.")
    trace = Trace(bytes(arbiter.moves), scores, depths, times).pack()
    if adjudicated:
        return Game(*adjudicated, adjudicated_plies, trace, outcome[0] if play_out else None, fault)
    return Game(*outcome, len(scores), trace, None, fault)


def _play_by_lot(arbiter: Arbiter, plies: int, nth: int) -> int:
    """Each `nth` gets another line, until all are used. Returns how many moves were played."""
    for ply in range(plies):
        if arbiter.outcome():
            return ply
        moves = sorted(move.uci() for move in arbiter.board.legal_moves)
        nth, digit = divmod(nth, len(moves))
        arbiter.push(moves[(digit + zlib.crc32(arbiter.position(False))) % len(moves)].encode())
    return plies


def _evidence(error: EngineFault, engine: Engine, side: chess.Color, sent: list[bytes], timed: bool) -> Fault:
    only_late = error.kind == Ending.HANG and timed and engine.answers_stop()
    exit_status, stderr = engine.last_words()
    return Fault(
        kind=Ending.FLAG if only_late else error.kind,
        by_white=side,
        detail=str(error),
        exit_status=exit_status,
        stderr=stderr,
        setup=tuple(engine.setup),
        searches=tuple(b"".join(sent).decode().splitlines()),
    )

"""Pairs made to order, for testing what is concluded from them."""

from crucible.play.record import Ending, Fault, Game, Pair

_RESULTS = {0: (0, 2), 1: (0, 1), 2: (1, 1), 3: (2, 1), 4: (2, 0)}


def pair(dev_points, *, mirrored=False, to_end=None, fault=None, by="dev", played_out=(None, None)):
    """`fault` is in the first game, where dev has White."""
    evidence = fault and Fault(fault, by == "dev", "", None, "", (), ())
    games = (
        Game(result, (kind or Ending.CHECKMATE) if later is None else Ending.AGREED_WIN, 10, b"", later, proof)
        for result, kind, proof, later in zip(
            _RESULTS[dev_points], (fault, None), (evidence, None), played_out, strict=True
        )
    )
    return Pair(tuple(games), mirrored, mirrored if to_end is None else to_end, 1.0)

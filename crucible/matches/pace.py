"""How long a pair will take, before any has been played."""

from crucible.play.rules import Rules

# Moves by each side in a game, and the share of its base time that it uses: adjudicated, and played out.
_MOVES = {True: 45, False: 70}
_BASE_USED = {True: 0.7, False: 0.85}


def guess_pair_seconds(rules: Rules) -> float | None:
    """None under a node or depth limit, where it depends on the engine."""
    limit, adjudicated = rules.limit, rules.adjudication is not None
    if not limit.is_timed:
        return None
    each_move = limit.movetime_ms or limit.increment_ms
    return 4 * ((limit.base_ms or 0) * _BASE_USED[adjudicated] + each_move * _MOVES[adjudicated]) / 1000

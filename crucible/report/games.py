"""A match's stored games, as a list and as PGN."""

import time
from collections.abc import Iterator

from crucible.play.pgn import game_pgn
from crucible.play.record import RESULT_TEXT
from crucible.report.experiment import ExperimentView
from crucible.report.result import Json, Result
from crucible.store import Store
from crucible.store.matches import StoredGame


def played_games(store: Store, result: Result, skip: int, most: int) -> list[StoredGame]:
    pairs = range(skip // 2, min(result.tally.pairs, (skip + most + 1) // 2))
    return list(store.matches.games(result.stage.match_id, pairs))[skip % 2 :][:most] if result.stage else []


def game_json(stored: StoredGame) -> Json:
    game = stored.game
    return {
        "game": stored.game_number,
        "dev_colour": "White" if stored.dev_is_white else "Black",
        "result": RESULT_TEXT[game.result],
        "outcome": ("dev loses", "draw", "dev wins")[game.result if stored.dev_is_white else 2 - game.result],
        "ending": game.ending,
        "plies": game.plies,
        "fen": stored.opening.fen,
    }


def experiment_pgn(store: Store, view: ExperimentView, result: Result, pairs: range) -> Iterator[str]:
    """The result must have games."""
    assert result.stage is not None
    dev = f"{view.request.dev_ref}@{(view.progress.earned_by or view.study.subject)[:8]}"
    base = f"{view.request.base_ref}@{view.progress.base_commit[:8]}"
    return match_pgn(store, result.stage.match_id, pairs, view.name, dev, base)


def match_pgn(store: Store, match_id: int, pairs: range, event: str, dev: str, base: str) -> Iterator[str]:
    rules = store.matches.get(match_id).spec.bar.rules
    if dev == base:
        # Rating tools would take the two for one player.
        dev, base = f"{dev} (dev)", f"{base} (base)"
    for stored in store.matches.games(match_id, pairs):
        roster = {
            "Event": event,
            "Site": "?",
            "Date": time.strftime("%Y.%m.%d", time.localtime(stored.played_at)),
            "Round": str(stored.number + 1),
            "White": dev if stored.dev_is_white else base,
            "Black": base if stored.dev_is_white else dev,
        }
        yield game_pgn(stored.game, stored.opening, rules, roster)

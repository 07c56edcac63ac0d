"""A match's stored games as PGN."""

import time
from collections.abc import Iterator

from crucible.play.pgn import game_pgn
from crucible.store import Store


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

"""Matches, their pairs and their games. A match's stored pairs are exactly those in its tally."""

import itertools
import json
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from crucible.matches.spec import MatchSpec
from crucible.matches.tally import Tally, dev_points
from crucible.play.record import Draw, Ending, Fault, Game, Opening, Pair
from crucible.store.codec import decode, encode
from crucible.store.database import Database

_GAME_COLUMNS = "number, dev_is_black, fen, book_moves, played_at, result, ending, plies, trace, played_out, fault"
_GAMES = f"SELECT {_GAME_COLUMNS} FROM games JOIN pairs USING (match_id, number) WHERE match_id = ?"
_PAGE_PAIRS = 500


@dataclass(frozen=True)
class Match:
    id: int
    spec: MatchSpec
    tally: Tally
    started: bool
    identity: str
    barred: tuple[str, ...]
    """The workers whose pairs were purged."""
    options: list[dict[str, str]]
    """Dev's and base's. Once it has started, those that were sent: an engine may lack a Hash, or limit it."""


@dataclass(frozen=True)
class StoredGame:
    number: int
    dev_is_white: bool
    opening: Opening
    played_at: float
    game: Game

    @property
    def game_number(self) -> int:
        """From 1, as people count."""
        return 2 * self.number + 2 - self.dev_is_white


class Matches:
    def __init__(self, database: Database) -> None:
        self._db = database

    def find_or_add(self, spec: MatchSpec) -> Match:
        found = self._db.value("SELECT id FROM matches WHERE identity = ?", spec.identity)
        if found is None:
            options = json.dumps([spec.dev.all_options, spec.base.all_options])
            row = spec.identity, spec.dev.key, spec.base.key, encode(spec), options, encode(Tally())
            sql = "INSERT INTO matches (identity, dev_key, base_key, spec, options, tally) VALUES (?, ?, ?, ?, ?, ?)"
            found = self._db.run(sql, *row).lastrowid
        return self.get(found)

    def get(self, match_id: int) -> Match:
        sql = "SELECT spec, tally, started_at, identity, barred, options FROM matches WHERE id = ?"
        spec, tally, started_at, identity, barred, options = self._db.run(sql, match_id).fetchone()
        has_started, names = started_at is not None, tuple(json.loads(barred))
        sent = [{name: value or "" for name, value in arm} for arm in json.loads(options)]
        return Match(match_id, decode(MatchSpec, spec), decode(Tally, tally), has_started, identity, names, sent)

    def barred(self, match_id: int) -> tuple[str, ...]:
        return tuple(json.loads(self._db.value("SELECT barred FROM matches WHERE id = ?", match_id)))

    def mark_started(self, match_id: int, options: Sequence[Sequence[tuple[str, str | None]]]) -> None:
        sql = "UPDATE matches SET started_at = ?, options = ? WHERE id = ? AND started_at IS NULL"
        self._db.run(sql, time.time(), json.dumps(options), match_id)

    def tallies_of_several_workers(self, match_ids: Sequence[int]) -> list[Tally]:
        several = "(SELECT count(*) FROM json_each(tally, '$.by_worker')) > 1"
        sql = f"SELECT tally FROM matches WHERE id IN (SELECT value FROM json_each(?)) AND {several}"
        return [decode(Tally, tally) for (tally,) in self._db.run(sql, json.dumps(list(match_ids)))]

    def add_pairs(
        self, match_id: int, pairs: Sequence[tuple[Draw, Pair]], tally: Tally, barred: tuple[str, ...] = ()
    ) -> None:
        """Store the latest pairs and the tally that now includes them: nothing, if it has been purged meanwhile."""
        numbered = list(enumerate(pairs, tally.pairs - len(pairs)))
        now = time.time()
        with self._db.transaction():
            if self.barred(match_id) != barred:
                return
            self._db.run_many(
                "INSERT INTO pairs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((match_id, number, *_pair_row(draw, pair), now) for number, (draw, pair) in numbered),
            )
            self._db.run_many(
                "INSERT INTO games VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    (match_id, number, dev_is_black, *_game_row(game))
                    for number, (_, pair) in numbered
                    for dev_is_black, game in enumerate(pair.games)
                ),
            )
            self._db.run("UPDATE matches SET tally = ? WHERE id = ?", encode(tally), match_id)
            self._db.run("DELETE FROM spare_pairs WHERE match_id = ? AND number < ?", match_id, tally.pairs)

    def cut_back(self, match_id: int, tally: Tally, worker: str) -> None:
        """Keep only the pairs in this tally, and bar the worker."""
        barred = json.dumps([*self.barred(match_id), worker])
        self._db.run("DELETE FROM pairs WHERE match_id = ? AND number >= ?", match_id, tally.pairs)
        self._db.run("UPDATE matches SET tally = ?, barred = ? WHERE id = ?", encode(tally), barred, match_id)

    def pairs(self, match_id: int, start: int = 0) -> Iterator[tuple[int, Pair]]:
        columns = "number, mirrored, mirrored_to_end, seconds, worker, clock_factor"
        sql = f"SELECT {columns} FROM pairs WHERE match_id = ? AND number >= ? ORDER BY number"
        rows = self._db.run(sql, match_id, start).fetchall()
        games = (stored.game for stored in self.games(match_id, range(start, start + len(rows))))
        for number, mirrored, to_end, *rest in rows:
            yield number, Pair((next(games), next(games)), bool(mirrored), bool(to_end), *rest)

    def dealt(self, match_id: int) -> Iterator[tuple[int, int]]:
        """The key and book cursor of each stored pair, in order."""
        return self._db.run("SELECT opening_key, book_cursor FROM pairs WHERE match_id = ? ORDER BY number", match_id)

    def games(self, match_id: int, pairs: range) -> Iterator[StoredGame]:
        # In pages, so that a slow reader does not keep the write-ahead log from being emptied.
        sql = f"{_GAMES} AND number >= ? AND number < ? ORDER BY number, dev_is_black"
        for start in pairs[::_PAGE_PAIRS]:
            rows = self._db.run(sql, match_id, start, min(start + _PAGE_PAIRS, pairs.stop)).fetchall()
            yield from itertools.starmap(_stored_game, rows)

    def faulty_games(self, match_id: int) -> Iterator[StoredGame]:
        sql = f"{_GAMES} AND fault IS NOT NULL ORDER BY number, dev_is_black"
        return itertools.starmap(_stored_game, self._db.run(sql, match_id))

    def points(self, match_id: int, start: int = 0) -> list[int]:
        """Dev's half points from each pair, in order."""
        sql = "SELECT dev_points FROM pairs WHERE match_id = ? AND number >= ? ORDER BY number"
        return [points for (points,) in self._db.run(sql, match_id, start)]

    def grouped_points(self, match_id: int, pairs: int, stride: int) -> Iterator[tuple[int, int, int]]:
        """For each run of `stride` pairs: its number, some half points, and how many pairs gave dev those."""
        sql = "SELECT number / ?, dev_points, count(*) FROM pairs WHERE match_id = ? AND number < ? GROUP BY 1, 2"
        return self._db.run(sql, stride, match_id, pairs)

    def games_stored(self) -> int:
        return int(self._db.value("SELECT 2 * total(json_extract(tally, '$.pairs')) FROM matches"))

    def between(self, arm_keys: Iterable[str]) -> list[Match]:
        """The matches that have begun with both arms among these."""
        keys = "(SELECT value FROM json_each(?1))"
        sql = f"SELECT id FROM matches WHERE dev_key IN {keys} AND base_key IN {keys} AND started_at IS NOT NULL"
        return [self.get(match_id) for (match_id,) in self._db.run(sql, json.dumps(list(arm_keys))).fetchall()]

    def latest(self, most: int) -> list[Match]:
        """The matches that started last, newest first."""
        sql = "SELECT id FROM matches WHERE started_at IS NOT NULL ORDER BY id DESC LIMIT ?"
        return [self.get(match_id) for (match_id,) in self._db.run(sql, most).fetchall()]


def _pair_row(draw: Draw, pair: Pair) -> tuple[object, ...]:
    opening = draw.cursor, draw.key, draw.opening.fen, " ".join(draw.opening.moves)
    return *opening, dev_points(pair), pair.mirrored, pair.mirrored_to_end, pair.seconds, pair.worker, pair.clock_factor


def _game_row(game: Game) -> tuple[object, ...]:
    fault = zlib.compress(encode(game.fault).encode()) if game.fault else None
    return game.result, game.ending.value, game.plies, game.played_out, game.trace, fault


def _stored_game(number: int, dev_is_black: int, fen: str, moves: str, played_at: float, *game: Any) -> StoredGame:
    result, ending, plies, trace, played_out, packed_fault = game
    fault = decode(Fault, zlib.decompress(packed_fault)) if packed_fault else None
    played = Game(result, Ending(ending), plies, trace, played_out, fault)
    return StoredGame(number, not dev_is_black, Opening(fen, tuple(moves.split())), played_at, played)

"""Make a book of distinct, slightly unbalanced openings, with a strong engine as the judge.

Each opening is a random walk over the judge's better moves. Its last move aims for a score inside the
window, and a deeper search must confirm that. Lopsided openings played from both sides give fewer dead
draws, and so more information per game.
"""

import itertools
import multiprocessing
import random
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import chess
import chess.engine

from crucible.errors import CrucibleError
from crucible.play.analyst import open_analyst

_WALKS_PER_BATCH = 50
_BARREN_BATCHES = 10
_WALK_DEPTH = 5
_CANDIDATES = 8
_PLAUSIBLE_LOSS_CP = 55
# By plies left: a walk forks near its end, so that several openings share the cost of its trunk.
_FORKS = {3: 2, 2: 2, 1: 3}
_REMEMBERED_PLIES = 5

# The first plies recur in most walks. Each search starts from a clean state, so this changes no result.
_remembered: dict[tuple[Path, str], list[tuple[chess.Move, int]]] = {}


@dataclass(frozen=True)
class Recipe:
    """The same recipe and judge give the same book, on any number of cores."""

    judge: Path
    seed: int = 1
    plies: int = 10
    depth: int = 8
    min_cp: int = 50
    max_cp: int = 120

    def wants(self, score: int) -> bool:
        return self.min_cp <= abs(score) <= self.max_cp


def generate(recipe: Recipe, concurrency: int) -> Generator[str, None, None]:
    """Yield distinct EPDs for as long as asked. Raises CrucibleError when the walks find no more."""
    seen: set[str] = set()
    barren = 0
    pool = ProcessPoolExecutor(concurrency, mp_context=multiprocessing.get_context("forkserver"))
    batches = (pool.submit(_walk_batch, recipe, number) for number in itertools.count())
    running = deque(itertools.islice(batches, concurrency + 1))
    try:
        while barren < _BARREN_BATCHES:
            barren += 1
            for epd in running.popleft().result():
                if epd not in seen:
                    seen.add(epd)
                    barren = 0
                    yield epd
            running.append(next(batches))
    finally:
        pool.shutdown(cancel_futures=True)
    raise CrucibleError(f"Found only {len(seen):,} openings. Raise --plies or widen --min-cp and --max-cp.")


def _walk_batch(recipe: Recipe, number: int) -> list[str]:
    chance = random.Random(f"{recipe.seed}/{number}")
    with open_analyst(recipe.judge, recipe.judge.parent) as judge:
        if "Hash" in judge.options:
            judge.configure({"Hash": judge.options["Hash"].min or 1})
        return [epd for _ in range(_WALKS_PER_BATCH) for epd in _walk(judge, recipe, chance, chess.Board())]


def _walk(judge: chess.engine.SimpleEngine, recipe: Recipe, chance: random.Random, board: chess.Board) -> Iterator[str]:
    plies_left = recipe.plies - board.ply()
    if board.is_game_over():
        return
    if plies_left == 0:
        limit = chess.engine.Limit(depth=recipe.depth)
        verdict = judge.analyse(board, limit, game=object(), info=chess.engine.INFO_SCORE)
        if recipe.wants(_cp(verdict)) and not board.is_check():
            yield board.epd()
        return
    ranked = _rank_moves(judge, recipe, board)
    if plies_left == 1:
        moves = [move for move, cp in ranked if recipe.wants(cp)]
    else:
        moves = [move for move, cp in ranked if cp >= ranked[0][1] - _PLAUSIBLE_LOSS_CP]
    for move in chance.sample(moves, min(len(moves), _FORKS.get(plies_left, 1))):
        board.push(move)
        yield from _walk(judge, recipe, chance, board)
        board.pop()


def _rank_moves(judge: chess.engine.SimpleEngine, recipe: Recipe, board: chess.Board) -> list[tuple[chess.Move, int]]:
    key = recipe.judge, board.fen()
    if key in _remembered:
        return _remembered[key]
    lines = judge.analyse(
        board.copy(stack=False),
        chess.engine.Limit(depth=_WALK_DEPTH),
        multipv=_CANDIDATES,
        game=object(),
        info=chess.engine.INFO_SCORE | chess.engine.INFO_PV,
    )
    ranked = [(line["pv"][0], _cp(line)) for line in lines]
    if board.ply() < _REMEMBERED_PLIES:
        _remembered[key] = ranked
    return ranked


def _cp(line: chess.engine.InfoDict) -> int:
    return line["score"].relative.score(mate_score=100_000)

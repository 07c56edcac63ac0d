"""Ember, a small UCI engine to try Crucible on. `ember bench` prints a node count."""

import itertools
import sys

import chess
from ember_search import MATE, SWITCHES, VALUES, Budget, Search

_BENCH = (
    chess.STARTING_FEN,
    "r2q1rk1/pp1nbppp/2p1pn2/3p4/2PP4/1PN1PN1P/P2B1PP1/R2QK2R w KQ - 1 11",
    "8/5pk1/6p1/R6p/P6P/6P1/r4PK1/8 w - - 3 41",
)
_OVERHEAD_MS = 5


def introduce(options: dict[str, int]) -> None:
    print("id name Ember\nid author the Crucible project")
    for name, value in options.items():
        kind = f"spin default {value} min 0 max 2000" if name in VALUES else f"check default {str(value).lower()}"
        print(f"option name {name} type {kind}")
    print("uciok")


def set_option(options: dict[str, int], words: list[str]) -> None:
    for name in options:
        if len(words) == 4 and words[1].lower() == name.lower():
            options[name] = int(words[3]) if name in VALUES else words[3].lower() == "true"


def read_position(words: list[str], chess960: bool) -> chess.Board:
    start = list(itertools.takewhile(lambda word: word != "moves", words))
    board = chess.Board(" ".join(start[1:]) or chess.STARTING_FEN, chess960=chess960)
    for move in words[len(start) + 1 :]:
        board.push_uci(move)
    return board


def read_budget(words: list[str], side: chess.Color) -> Budget:
    given = {word: int(value) for word, value in itertools.pairwise(words) if value.isdigit()}
    clock, increment = ("wtime", "winc") if side == chess.WHITE else ("btime", "binc")
    if clock in given:
        given["movetime"] = min(given[clock] // 2, given[clock] // 25 + given.get(increment, 0))
    return Budget(
        depth=given.get("depth", 64 if given else 3),
        nodes=given.get("nodes", Budget.nodes),
        seconds=(given.get("movetime", Budget.seconds) - _OVERHEAD_MS) / 1000,
    )


def go(search: Search) -> None:
    best = chess.Move.null()
    for depth, score, best in search.deepen():
        moves_to_mate = (MATE - abs(score) + 1) // 2
        shown = f"cp {score}" if moves_to_mate > 100 else f"mate {moves_to_mate if score > 0 else -moves_to_mate}"
        print(f"info depth {depth} score {shown} nodes {search.nodes} pv {best}")
    print(f"bestmove {best}")


def main() -> None:
    options: dict[str, int] = {**SWITCHES, **VALUES, "UCI_Chess960": False}
    if sys.argv[1:] == ["bench"]:
        searches = [Search(chess.Board(fen), options, Budget(depth=3)) for fen in _BENCH]
        for search in searches:
            go(search)
        print(f"{sum(search.nodes for search in searches)} nodes")
        return
    board = chess.Board()
    for line in sys.stdin:
        match line.split():
            case ["uci"]:
                introduce(options)
            case ["isready"]:
                print("readyok")
            case ["setoption", *words]:
                set_option(options, words)
            case ["position", *words]:
                board = read_position(words, bool(options["UCI_Chess960"]))
            case ["go", *words]:
                go(Search(board, options, read_budget(words, board.turn)))
            case ["quit"]:
                return
        sys.stdout.flush()


if __name__ == "__main__":
    main()

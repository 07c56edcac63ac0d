"""Print a census suite from a PGN file of engine games. The built-in one was made this way."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import chess.pgn

from crucible.books.suite import sample_positions


def boards(game: chess.pgn.Game) -> Iterator[chess.Board]:
    board = game.board()
    for move in game.mainline_moves():
        yield board
        board.push(move)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pgn", type=Path)
    with parser.parse_args().pgn.open() as file:
        print("\n".join(sample_positions(map(boards, iter(lambda: chess.pgn.read_game(file), None)))))


if __name__ == "__main__":
    main()

"""python-chess's board, with a quicker FEN. Training data needs one at every ply."""

import chess

_LETTERS = str.maketrans("0123456789abcde", "1pnbrqk??PNBRQK")
_GAPS = [("1" * length, str(length)) for length in range(8, 1, -1)]


class Board(chess.Board):
    def board_fen(self, *, promoted: bool | None = None) -> str:
        # Binary read as hexadecimal gives each square a digit: its piece type, plus 8 if it is White's.
        ones, twos, fours, eights = (
            int(f"{squares:b}", 16)
            for squares in (
                self.pawns | self.bishops | self.queens,
                self.knights | self.bishops | self.kings,
                self.rooks | self.queens | self.kings,
                self.occupied_co[chess.WHITE],
            )
        )
        h8_to_a1 = f"{ones | twos << 1 | fours << 2 | eights << 3:064x}".translate(_LETTERS)
        fen = "/".join([h8_to_a1[start : start + 8][::-1] for start in range(0, 64, 8)])
        for gap, digit in _GAPS:
            fen = fen.replace(gap, digit)
        return fen

"""Writing training data."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from crucible.play.record import Game, Opening
from crucible.play.rules import Filters
from crucible.play.table import Table
from crucible.play.training import FORMATS, Player, training_rows


@dataclass(frozen=True)
class Written:
    games: int
    rows: int


@dataclass(frozen=True)
class WriteShard:
    """One file in each format, with as many whole games as there is room for. Each appears whole or not at all."""

    stem: Path
    match_id: int
    games: tuple[tuple[Opening, Game, tuple[Player, Player]], ...] = field(compare=False)
    chess960: bool
    filters: Filters
    room_bytes: float = field(compare=False)

    def run(self, table: Table) -> Written:
        texts: list[tuple[str, ...]] = []
        size = rows = 0
        for opening, game, players in self.games:
            lines = list(training_rows(opening, game, self.chess960, players, self.filters))
            text = tuple("".join(line[n] for line in lines) for n in range(len(FORMATS)))
            size += sum(map(len, text))
            if size > self.room_bytes:
                break
            texts.append(text)
            rows += len(lines)
        self.stem.parent.mkdir(parents=True, exist_ok=True)
        for n, suffix in enumerate(FORMATS if texts else ()):
            pending = self.stem.with_name(f".{self.stem.name}.part")
            with pending.open("w", encoding="ascii") as file:
                file.writelines(text[n] for text in texts)
                file.flush()
                os.fsync(file.fileno())
            pending.replace(self.stem.with_name(f"{self.stem.name}.{suffix}"))
        return Written(len(texts), rows)

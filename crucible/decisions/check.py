"""Is it safe to merge a change without games?"""

from dataclasses import dataclass
from enum import StrEnum

from crucible.config import Config
from crucible.report.census import NOT_EXAMINED, CensusView
from crucible.report.result import Json
from crucible.report.words import one_line, rows
from crucible.source.changes import Change, is_claimed_harmless, paths_by_kind
from crucible.source.mirror import Mirror
from crucible.store import Store
from crucible.store.studies import State, Study
from crucible.studies.census_records import Search
from crucible.studies.census_requests import CensusOrder, census_arms, stored_census
from crucible.studies.records import SAME_EXECUTABLES

_PATHS_NAMED = 5
_FOR_A_PERSON = ("build script", "submodule", "binary file")
_CLAIM_TEXT = {
    "unverified": "is not verified",
    "holds": "holds as far as a census can see",
    "false": "is false",
}


class Need(StrEnum):
    CENSUS = "census"
    GAMES = "games"
    PERSON = "person"


@dataclass(frozen=True)
class Check:
    change: Change
    paths: dict[str, list[str]]
    is_claimed_harmless: bool
    census: CensusView | None

    @classmethod
    def of(cls, config: Config, store: Store, mirror: Mirror, change: Change, census: Study | None = None) -> "Check":
        """Without a census, it looks for a stored one."""
        arms = census_arms(config, mirror, change, CensusOrder())
        study = census or stored_census(store, change.head, mirror.engine.name, arms)
        view = CensusView.of(store, study) if study else None
        return cls(change, paths_by_kind(mirror, change), is_claimed_harmless(mirror, change), view)

    @property
    def touches_only_ignored(self) -> bool:
        return self.paths.keys() <= {"ignored"}

    @property
    def search(self) -> Search | None:
        return self.census.search if self.census else None

    @property
    def could_use_a_census(self) -> bool:
        return not (self.change.conflicts or self.touches_only_ignored or self.search)

    @property
    def is_identical(self) -> bool:
        return bool(self.census and self.search == Search.SAME and self.census.progress.is_identical)

    @property
    def need(self) -> Need | None:
        """None if it is safe."""
        if self.change.conflicts:
            return Need.PERSON
        if self.touches_only_ignored or self.is_identical:
            return None
        has_failed = self.census and self.census.study.state == State.FAILED and self.search != Search.NON_DETERMINISTIC
        if has_failed or self.search == Search.INCOMPLETE or self.paths.keys() & set(_FOR_A_PERSON):
            return Need.PERSON
        return Need.GAMES if self.search else Need.CENSUS

    @property
    def claim(self) -> str | None:
        """What became of "No functional change", if the commits say so."""
        if not self.is_claimed_harmless:
            return None
        if self.need is None or self.search == Search.SAME:
            return "holds"
        return "false" if self.search == Search.CHANGED else "unverified"

    @property
    def reasons(self) -> list[str]:
        reasons = [self.change.note]
        if self.touches_only_ignored:
            reasons.append("Only ignore_paths change." if self.paths else "Nothing changes.")
        for kind, paths in self.paths.items():
            more = f" and {len(paths) - _PATHS_NAMED} more" * (len(paths) > _PATHS_NAMED)
            if kind != "ignored":
                reasons.append(one_line(f"{kind.capitalize()} changes: {', '.join(paths[:_PATHS_NAMED])}{more}."))
        if self.census and not self.touches_only_ignored:
            census = self.census
            reasons.append(f"Census #{census.study.id}: {census.status}. {census.study.reason or census.headline}")
        if self.is_identical:
            reasons.append(SAME_EXECUTABLES)
        elif self.search == Search.SAME:
            reasons.append(f"The executables are not known to be the same. Not examined: {NOT_EXAMINED}.")
        if self.claim:
            reasons.append(f'The claim of "No functional change" {_CLAIM_TEXT[self.claim]}.')
        return list(filter(None, reasons))

    @property
    def advice(self) -> str:
        if self.need == Need.GAMES and self.search == Search.SAME:
            return "games under a clock, unless you can see that the diff leaves alone all that was not examined"
        return {
            None: "",
            Need.CENSUS: "a census, which `crucible check` runs unless given --no-wait",
            Need.GAMES: "games: push it as an experimental branch, or run `crucible experiment`",
            Need.PERSON: "a person, to read the change and the reasons",
        }[self.need]

    def as_json(self) -> Json:
        return {
            "safe": self.need is None,
            "needs": self.need,
            "reasons": self.reasons,
            "dev_commit": self.change.head,
            "base_commit": self.change.base,
            "paths": self.paths,
            "no_functional_change": self.claim,
            "not_examined": NOT_EXAMINED if self.search and self.need else None,
            "census": self.census and self.census.as_json(),
        }

    def text(self) -> str:
        answer = "not safe" if self.need else "safe"
        heading = one_line(f"{self.change.base_ref} → {self.change.dev_ref}: {answer} to merge without games")
        return f"{heading}\n{rows([('Needs', self.advice), ('Why', chr(10).join(self.reasons))])}"

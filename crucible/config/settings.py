"""The tables of crucible.toml. docs/configuration.md describes each key."""

from dataclasses import asdict
from fnmatch import fnmatchcase
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from crucible.config.fields import (
    CheckoutPath,
    Count,
    Gigabytes,
    LocalPath,
    Name,
    Repo,
    Seconds,
    Table,
    Text,
    UciOptions,
)
from crucible.config.services import CensusTable, ClusterTable, Depth, Notify, Server, Training
from crucible.errors import InputError, suggest
from crucible.play.rules import MAX_MILLISECONDS, MAX_NODES, Adjudication, Limit, Rules
from crucible.stats.sprt import Model, Sprt

MAX_CONCURRENCY = 1024
BUILD_CACHE_GB = 10.0
ABLATE = "ablate"
_NON_REGRESSION = {"sprt": {"elo0": -5.0, "elo1": 0.0}}
_Milliseconds = Annotated[int, Field(ge=0, le=MAX_MILLISECONDS)]
_Centipawns = Annotated[int, Field(ge=0, le=30_000)]


def matches_any(name: str, globs: list[str]) -> bool:
    """`*` also matches `/`."""
    return any(fnmatchcase(name, glob) for glob in globs)


class Feature(Table):
    name: Name
    off: UciOptions = ()
    reason: str = ""


class EngineConfig(Table, home="under [[engines]]"):
    name: Name
    repo: Repo = Field(repr=False)
    build_cmd: Text
    binary_path: CheckoutPath
    working_dir: CheckoutPath | None = None
    build_timeout_seconds: Seconds = 1800
    branches: list[Text] = []
    experimental_branches: list[Text] = ["exp/*"]
    start_from: Text | None = None
    options: UciOptions = ()
    bench_args: list[Text] | None = None
    ignore_paths: list[Text] = ["*.md", "docs/*", ".github/*", "LICENSE*"]
    features: list[Feature] = []

    @model_validator(mode="after")
    def _features_differ(self) -> Self:
        if len({feature.name for feature in self.features}) < len(self.features):
            raise ValueError("two [[engines.features]] entries have the same name")
        return self


class TimeControl(Table, home="under [testing.time_control]"):
    base_ms: Annotated[_Milliseconds, Field(ge=1)] = 10_000
    increment_ms: _Milliseconds = 100
    nodes: Annotated[int, Field(ge=1, le=MAX_NODES)] | None = None
    depth: Depth | None = None
    movetime_ms: Annotated[_Milliseconds, Field(ge=1)] | None = None

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if len({key.replace("increment", "base") for key in self.model_fields_set}) > 1:
            raise ValueError("give just one of: base_ms with increment_ms, nodes, depth, movetime_ms")
        return self

    @property
    def limit(self) -> Limit:
        if self.nodes or self.depth or self.movetime_ms:
            return Limit(nodes=self.nodes, depth=self.depth, movetime_ms=self.movetime_ms)
        return Limit(self.base_ms, self.increment_ms)


class SprtTable(Table, home="under [testing.sprt]"):
    elo0: float = Sprt.elo0
    elo1: float = Sprt.elo1
    alpha: float = Sprt.alpha
    beta: float = Sprt.beta
    min_games: Annotated[int, Field(ge=0)] = Sprt.min_games
    model: Model = Sprt.model

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        self.test()
        return self

    def test(self) -> Sprt:
        return Sprt(**dict(self))


class AdjudicationTable(Table, home="under [testing.adjudication]"):
    win_cp: Annotated[_Centipawns, Field(ge=1)] = Adjudication.win_cp
    win_moves: Count = Adjudication.win_moves
    draw_cp: _Centipawns = Adjudication.draw_cp
    draw_moves: Count = Adjudication.draw_moves
    draw_after: Annotated[int, Field(ge=0)] = Adjudication.draw_after
    max_moves: Count = Adjudication.max_moves
    syzygy_path: LocalPath | None = None

    def thresholds(self) -> Adjudication:
        return Adjudication(**self.model_dump(mode="json"))


class Conditions(Table):
    """What a match is played under: the keys that [testing] and profiles share."""

    max_games: Annotated[Count, Field(ge=2)] = 100_000
    hash_mb: Count = 16
    engine_threads: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] = 1
    opening_book: LocalPath | None = None
    chess960: bool = False
    adjudication: AdjudicationTable | None = Field(default_factory=AdjudicationTable.model_construct)
    time_control: TimeControl = Field(default_factory=TimeControl.model_construct)
    time_margin_ms: _Milliseconds = Rules.time_margin_ms
    hang_seconds: Seconds | None = None
    sprt: SprtTable = Field(default_factory=SprtTable.model_construct)

    @field_validator("adjudication", mode="before")
    @classmethod
    def _read_switch(cls, value: Any) -> Any:
        if not isinstance(value, bool | dict):
            raise ValueError("must be true, false or a table of thresholds")
        return {} if value is True else None if value is False else value

    @field_validator("time_control", mode="before")
    @classmethod
    def _read_clock(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return value
        if not isinstance(value, str):
            raise ValueError('must be a table, or text such as "10+0.1"')
        try:
            return {key: ms for key, ms in asdict(Limit.parse_clock(value)).items() if ms is not None}
        except InputError as error:
            raise ValueError(str(error)) from error

    @model_validator(mode="after")
    def _can_reach_a_verdict(self) -> Self:
        if "min_games" in self.sprt.model_fields_set and self.sprt.min_games > self.max_games:
            raise ValueError("sprt.min_games is above max_games, so no verdict could be reached")
        return self

    @property
    def rules(self) -> Rules:
        adjudication = self.adjudication.thresholds() if self.adjudication else None
        return Rules(self.time_control.limit, adjudication, self.chess960, self.time_margin_ms, self.hang_seconds)


class Testing(Conditions, home="under [testing]"):
    concurrency: Annotated[int, Field(ge=0, le=MAX_CONCURRENCY)] | None = None
    progression_games: Annotated[Count, Field(ge=2)] | None = None
    poll_interval_seconds: Annotated[Seconds, Field(ge=0.01)] = 60


class Profile(Conditions):
    branches: list[Text] = []
    then: Text | None = None


class Opponent(Table):
    name: Name
    binary_path: LocalPath
    options: UciOptions = ()


class GateProfile(Conditions):
    name: Name
    opponents: Annotated[list[Text], Field(min_length=1)]
    games_per_opponent: Annotated[Count, Field(ge=2, multiple_of=2)] = 1000
    min_score_delta: Annotated[float, Field(ge=-100, le=100)] = 0.0


class Gate(Table):
    opponents: list[Opponent] = []
    profiles: list[GateProfile] = []

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        known = [opponent.name for opponent in self.opponents]
        for names in (known, [profile.name for profile in self.profiles], *(p.opponents for p in self.profiles)):
            if len(set(names)) < len(names):
                raise ValueError(f"a name is used twice among: {', '.join(names)}")
        for name in {name for profile in self.profiles for name in profile.opponents} - set(known):
            raise ValueError(f"no [[gate.opponents]] entry is named {name!r}.{suggest(name, known)}")
        return self

    def profile(self, name: str) -> GateProfile:
        """Raises InputError."""
        by_name = {profile.name: profile for profile in self.profiles}
        if name not in by_name:
            hint = suggest(name, by_name) or " Add a [[gate.profiles]] entry to the config."
            raise InputError(f"There is no gate profile {name[:60]!r}.{hint}")
        return by_name[name]


class Config(Table, home="at the top of the file"):
    data_dir: LocalPath = Field(default=".crucible", validate_default=True)
    build_cache_gb: Gigabytes = BUILD_CACHE_GB
    engines: list[EngineConfig]
    testing: Testing = Field(default_factory=Testing.model_construct)
    profiles: dict[Name, Profile] = {}
    gate: Gate = Field(default_factory=Gate.model_construct)
    census: CensusTable = Field(default_factory=CensusTable.model_construct)
    training: Training = Field(default_factory=Training.model_construct)
    server: Server = Field(default_factory=Server.model_construct)
    cluster: ClusterTable | None = None
    notify: Notify = Field(default={}, validate_default=True)

    @model_validator(mode="before")
    @classmethod
    def _fill_profiles(cls, document: Any) -> Any:
        """A profile starts from [testing]."""
        testing, profiles = document.get("testing", {}), document.get("profiles", {})
        if not (isinstance(testing, dict) and isinstance(profiles, dict)):
            return document
        shared = {key: value for key, value in testing.items() if key in Conditions.model_fields}
        profiles = profiles | {ABLATE: _overlay(_NON_REGRESSION, profiles.get(ABLATE, {}))}
        filled = {**document, "profiles": {name: _overlay(shared, table) for name, table in profiles.items()}}
        if isinstance(gate := document.get("gate"), dict) and isinstance(gate.get("profiles"), list):
            filled["gate"] = {**gate, "profiles": [_overlay(shared, table) for table in gate["profiles"]]}
        return filled

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.engines:
            raise ValueError("there must be at least one [[engines]] entry")
        if len({engine.name.casefold() for engine in self.engines}) < len(self.engines):
            raise ValueError("two [[engines]] entries have the same name")
        if self.testing.concurrency == 0 and not self.cluster:
            raise ValueError("testing.concurrency = 0 plays no games here, so it needs a [cluster] table")
        for name in self.profiles:
            try:
                self.chain(name)
            except InputError as error:
                raise ValueError(f"profiles.{name}.then: {error}") from error
        return self

    def engine(self, name: str | None) -> EngineConfig:
        """The engine of that name, or the only one. Raises InputError."""
        by_name = {engine.name: engine for engine in self.engines}
        if name in by_name:
            return by_name[name]
        if name is None and len(self.engines) == 1:
            return self.engines[0]
        problem = "Several engines are configured" if name is None else f"There is no engine {name!r}"
        raise InputError(f"{problem}. Give --engine with one of: {', '.join(by_name)}.")

    def conditions(self, profile: str | None) -> Conditions:
        """A profile, or with no name [testing] itself. Raises InputError."""
        if profile is None:
            return self.testing
        if profile not in self.profiles:
            hint = suggest(profile, self.profiles) or f" Add a [profiles.{profile[:60]}] table to the config."
            raise InputError(f"There is no profile {profile[:60]!r}.{hint}")
        return self.profiles[profile]

    def chain(self, profile: str | None) -> list[str | None]:
        """A profile and those that `then` leads on to. Raises InputError."""
        names = [profile]
        while isinstance(stage := self.conditions(names[-1]), Profile) and stage.then:
            if stage.then in names:
                raise InputError(f"The profiles go round in a cycle: {' → '.join(map(str, [*names, stage.then]))}.")
            names.append(stage.then)
        return names

    def profile_for_branch(self, branch: str) -> str | None:
        return next((name for name, p in self.profiles.items() if matches_any(branch, p.branches)), None)


def _overlay(shared: dict[str, Any], profile: Any) -> Any:
    if not isinstance(profile, dict):
        return profile
    merged = shared | profile
    # A time control is replaced whole: nodes on top of a clock would mean nothing.
    for key in ("sprt", "adjudication"):
        if isinstance(shared.get(key), dict) and isinstance(profile.get(key), dict):
            merged[key] = shared[key] | profile[key]
    return merged

"""Asking for a census: by hand, for a feature, or on a schedule."""

from dataclasses import dataclass
from pathlib import Path

from crucible.books.entries import read_entries
from crucible.books.shelf import Shelf
from crucible.books.suite import BUILT_IN_SUITE, sample_positions
from crucible.config import Config
from crucible.errors import CrucibleError
from crucible.matches.spec import Arm
from crucible.play.options import Options
from crucible.play.replay import replay
from crucible.play.rules import Limit, Rules
from crucible.source.changes import Change, change_of, ref_label
from crucible.source.mirror import Mirror
from crucible.store import Store
from crucible.store.codec import decode, encode
from crucible.store.studies import ACTIVE, State, Study
from crucible.studies.census_records import CensusProgress, CensusRequest, Search
from crucible.studies.lab import make_arm
from crucible.studies.records import CENSUS, EXPERIMENT
from crucible.studies.steering import clean_name

_CHOSEN_DEPTH_SECONDS = 20.0
_GIVEN_DEPTH_SECONDS = 300.0
_GAME_PAIRS_READ = 1000


@dataclass(frozen=True)
class CensusOrder:
    depth: int | None = None
    positions: Path | None = None
    games_of: int | None = None
    """A match to take the positions from."""
    dev_options: Options = ()
    base_options: Options = ()
    name: str = ""
    feature: str | None = None
    measures_speed: bool = True
    is_scheduled: bool = False


def named_change(mirror: Mirror, candidate: str, base: str | None) -> Change:
    """Fetch. Without a base, a candidate that is behind main is compared as its experiment would be."""
    heads = mirror.fetch()
    head = mirror.resolve(candidate)
    if base is None and not (change := change_of(mirror, candidate, head, heads.main, heads.main_commit)).in_main:
        return change
    other = mirror.resolve(base) if base else heads.main_commit
    return Change(ref_label(candidate, head), ref_label(base or heads.main, other), head, head, other)


def prepare_census(config: Config, store: Store, mirror: Mirror, change: Change, order: CensusOrder) -> Study:
    """A study that is ready to be stored. Raises CrucibleError."""
    name, testing, depth = clean_name(order.name), config.testing, order.depth or config.census.depth
    shelf, path = Shelf(mirror.data_dir.books), order.positions or config.census.positions
    chess960 = testing.chess960
    if order.games_of is not None:
        chess960 = store.matches.get(order.games_of).spec.bar.rules.chess960
        games = (each for each in store.matches.games(order.games_of, range(_GAME_PAIRS_READ)) if each.dev_is_white)
        boards = ((board for board, _ in replay(each.opening, each.game, chess960)) for each in games)
        suite, suite_name = shelf.copy(enumerate(sample_positions(boards), 1)), "stored games"
    else:
        suite, suite_name = shelf.copy(read_entries(path or BUILT_IN_SUITE)), path.name if path else "built-in"
    patience = testing.hang_seconds or (_GIVEN_DEPTH_SECONDS if depth else _CHOSEN_DEPTH_SECONDS)
    request = CensusRequest(
        dev_ref=change.dev_ref,
        base_ref=change.base_ref,
        played_commit=change.dev,
        base_commit=change.base,
        arms=census_arms(config, mirror, change, order),
        rules=Rules(Limit(depth=1), chess960=chess960, hang_seconds=patience),
        depth=depth,
        suite=suite,
        suite_name=suite_name,
        size=shelf.open(suite).size,
        note=change.note,
        feature=order.feature,
        measures_speed=order.measures_speed,
        is_scheduled=order.is_scheduled,
        is_custom=bool(order.depth or order.positions or order.games_of),
    )
    return Study(kind=CENSUS, engine=mirror.engine.name, subject=change.head, name=name, request=encode(request))


def census_arms(config: Config, mirror: Mirror, change: Change, order: CensusOrder) -> tuple[Arm, Arm]:
    # A search on several threads never repeats itself.
    conditions = config.testing.model_copy(update={"engine_threads": 1})
    shared = tuple(option for option in mirror.engine.options if option[0].casefold() != "threads")
    return (
        make_arm(mirror.build(change.dev), conditions, shared, order.dev_options),
        make_arm(mirror.build(change.base), conditions, shared, order.base_options),
    )


def stored_census(store: Store, head: str, engine: str, arms: tuple[Arm, Arm]) -> Study | None:
    """A census of these very arms that found a difference, or else the latest usual one, finished or under way."""
    usual = None
    for study in store.studies.about(head, engine):
        is_usable = study.kind == CENSUS and study.state in (*ACTIVE, State.FINISHED)
        if is_usable and (request := decode(CensusRequest, study.request)).arms == arms:
            if decode(CensusProgress, study.progress).search == Search.CHANGED:
                return study
            usual = usual if request.is_custom else study
    return usual


def ensure_census(config: Config, store: Store, mirror: Mirror, change: Change, order: CensusOrder) -> Study:
    """Queue a census, unless these arms have one."""
    known = stored_census(store, change.head, mirror.engine.name, census_arms(config, mirror, change, order))
    return known or store.studies.add(prepare_census(config, store, mirror, change, order))


def census_live_branches(config: Config, store: Store, mirror: Mirror) -> list[str]:
    """Queue one for each live branch that lacks one against today's main. Return the problems met."""
    main, problems = mirror.head_of(mirror.main_branch), []
    for study in store.studies.of_kind(EXPERIMENT, mirror.engine.name):
        if study.branch and study.state not in (State.MERGED, State.IDENTICAL):
            try:
                change = change_of(mirror, study.branch, study.subject, mirror.main_branch, main)
                ensure_census(config, store, mirror, change, CensusOrder(is_scheduled=True))
            except CrucibleError as error:
                problems.append(f"{study.branch}: {error}")
    return problems

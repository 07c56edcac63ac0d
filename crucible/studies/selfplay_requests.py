"""Asking for training data: by hand, or whenever cores are idle."""

import os
from dataclasses import replace
from pathlib import Path

from crucible.config import Config
from crucible.errors import InputError
from crucible.play.rules import Filters, Limit
from crucible.source.changes import ref_label
from crucible.source.mirror import Heads, Mirror
from crucible.store import Store
from crucible.store.codec import decode, encode
from crucible.store.studies import OPEN, State, Study
from crucible.studies.records import IDLE_SELFPLAY, SELFPLAY, DataRequest
from crucible.studies.selfplay import folder_bytes
from crucible.studies.steering import clean_name, retire

# More than the rows of the longest game.
_USEFUL_ROOM_BYTES = 200_000


def default_request(config: Config) -> DataRequest:
    training = config.training
    return DataRequest(
        ref="",
        games=training.selfplay_games,
        output_dir=str(training.output_dir or config.data_dir / "training"),
        filters=Filters(training.skip_checks, training.skip_captures, training.skip_mates),
        limit=Limit(depth=training.selfplay_depth),
    )


def prepare_selfplay(config: Config, mirror: Mirror, request: DataRequest, name: str) -> Study:
    """Fetch, and return a study that is ready to be stored. Raises CrucibleError."""
    cleaned, _ = clean_name(name), config.conditions(request.profile)
    nearest = next(path for path in (Path(request.output_dir), *Path(request.output_dir).parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(
            f"Cannot write training data to {request.output_dir}: {nearest} is no folder that is writable."
        )
    commit = ""
    if not request.sources:
        heads = mirror.fetch()
        commit = mirror.resolve(request.ref) if request.ref else heads.main_commit
        request = replace(request, ref=ref_label(request.ref or heads.main, commit))
    return Study(kind=SELFPLAY, engine=mirror.engine.name, subject=commit, name=cleaned, request=encode(request))


def follow_idle_selfplay(store: Store, config: Config, engine: str, heads: Heads) -> None:
    """Keep one run queued in the idle lane, for as long as the config asks for it and there is room."""
    latest = next(reversed(store.studies.of_kind(IDLE_SELFPLAY, engine)), None)
    if not config.training.idle_selfplay:
        if latest:
            retire(store, latest, State.CANCELLED, "training.idle_selfplay is off.")
        return
    request = replace(default_request(config), ref=heads.main)
    if latest:
        is_same = latest.subject == heads.main_commit and decode(DataRequest, latest.request) == request
        if latest.state in OPEN or (is_same and latest.state != State.FINISHED):
            return
    if config.training.max_bytes - folder_bytes(Path(request.output_dir)) >= _USEFUL_ROOM_BYTES:
        with store.database.transaction():
            if latest:
                retire(store, latest, State.SUPERSEDED, "")
            store.studies.add(
                Study(kind=IDLE_SELFPLAY, engine=engine, subject=heads.main_commit, request=encode(request))
            )

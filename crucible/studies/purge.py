"""Take one worker's pairs out of a study's matches, and have others play them again."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from crucible.errors import InputError, suggest
from crucible.matches import referee
from crucible.matches.tally import Tally
from crucible.play.record import LOCAL
from crucible.store import Store
from crucible.store.codec import decode, encode
from crucible.store.studies import ACTIVE, State, Study
from crucible.studies import records
from crucible.studies.records import ExperimentProgress, HuntProgress

_PAIRS_AT_ONCE = 1000


def purge(store: Store, study: Study, match_ids: Sequence[int], worker: str) -> tuple[list[Study], int]:
    """Return every study that rested on those pairs, and how many pairs were dropped. Raises InputError."""
    if worker == LOCAL:
        raise InputError("The daemon's own machine is what workers are held to. To play it all again, use `requeue`.")
    if study.kind in records.DATA_KINDS:
        raise InputError("Training data is already written. Delete its files, and make it again.")
    with store.database.transaction():
        tallies = {match_id: store.matches.get(match_id).tally for match_id in match_ids}
        touched = {n: tally.by_worker[worker].pairs for n, tally in tallies.items() if worker in tally.by_worker}
        if not touched:
            known = {name for tally in tallies.values() for name in tally.by_worker}
            raise InputError(f"#{study.id} has no pairs from a worker named {worker[:100]!r}.{suggest(worker, known)}")
        for match_id in touched:
            _purge_match(store, match_id, worker)
        users = [each for each in store.studies.using(list(touched)) if each.kind not in records.DATA_KINDS]
        return [_start_again(store, each, set(touched)) for each in users], sum(touched.values())


def _start_again(store: Store, study: Study, touched: set[int]) -> Study:
    """One that nobody is waiting for any more only loses its result."""
    after = replace(study, progress=_without_results(study, touched))
    if study.state in (State.FINISHED, State.FAILED, *ACTIVE):
        state, reason = (State.QUEUED, "") if study.is_current else (State.SUPERSEDED, "Its games were purged.")
        after = replace(after, state=state, reason=reason)
    return store.studies.update(study, after) or study


def _purge_match(store: Store, match_id: int, worker: str) -> None:
    """Pairs count in their order, so the match goes back to the first gap. Later ones wait as spares."""
    spec, tally = store.matches.get(match_id).spec, Tally()
    pairs = (pair for _, pair in store.matches.pairs(match_id))
    sound = itertools.takewhile(lambda pair: pair.worker != worker, pairs)
    while batch := list(itertools.islice(sound, _PAIRS_AT_ONCE)):
        referee.admit(tally, batch, spec.bar.sprt)
    # A tuning run's later pairs were played with values that the purged ones had steered.
    later = () if spec.tuning else store.matches.pairs(match_id, tally.pairs)
    store.spares.keep(match_id, ((number, pair) for number, pair in later if pair.worker != worker), without=worker)
    store.matches.cut_back(match_id, tally, worker)


def _without_results(study: Study, touched: set[int]) -> str:
    """Studies find their matches again by identity, so most can simply start afresh."""
    if study.kind == records.EXPERIMENT:
        progress = decode(ExperimentProgress, study.progress)
        first = next(n for n, stage in enumerate(progress.stages) if stage.match_id in touched)
        stages = [*progress.stages[:first], replace(progress.stages[first], result=None)]
        return encode(replace(progress, stages=stages, before_merge=None))
    if study.kind == records.HUNT:
        return encode(HuntProgress(line=decode(HuntProgress, study.progress).line))
    return "{}"

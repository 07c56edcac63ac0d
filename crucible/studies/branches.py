"""Keep one current experiment for each live branch, as fetches show the branches to change."""

import logging
from dataclasses import replace

from crucible.config import Config
from crucible.errors import CrucibleError
from crucible.source import merges
from crucible.source.mirror import Heads, Mirror
from crucible.store import Store
from crucible.store.codec import encode
from crucible.store.studies import OPEN, State, Study
from crucible.studies.experiment import ALREADY_IN_MAIN, Experiment
from crucible.studies.records import EXPERIMENT, ExperimentProgress, ExperimentRequest
from crucible.studies.requests import reopened
from crucible.studies.steering import retire

log = logging.getLogger(__name__)


def follow_branches(store: Store, config: Config, mirror: Mirror, heads: Heads) -> None:
    engine = mirror.engine
    live = heads.experimental(engine)
    for study in store.studies.of_kind(EXPERIMENT, engine.name):
        if study.branch is None or live.get(study.branch) == study.subject:
            live.pop(study.branch or "", None)
            _follow_main(store, config, mirror, heads, study)
        else:
            _replace(store, mirror, heads, study, live.pop(study.branch, None))
    for branch, commit in live.items():
        _add(store, _for_push(mirror, heads, branch, commit))


def _follow_main(store: Store, config: Config, mirror: Mirror, heads: Heads, study: Study) -> None:
    experiment = Experiment(study)
    progress, main, after = experiment.progress, heads.main_commit, study
    if progress.main_commit and progress.main_seen != main:
        seen, progress.main_seen = progress.main_seen or progress.main_commit, main
        progress.main_moved = mirror.commits_missing(progress.main_commit, main)
        progress.base_was_dropped = bool(study.branch) and merges.carries_dropped_commits(
            mirror, study.subject, progress.main_commit, main
        )
        after = replace(study, progress=encode(progress))
        if study.state == State.MERGED:
            if not mirror.holds(main, seen) and not _in_main(mirror, study.subject, main):
                after = _unmerged(store, mirror, after)
        elif study.branch and _in_main(mirror, study.subject, main):
            progress.before_merge = study.state
            after = replace(study, progress=encode(progress), state=State.MERGED, reason=ALREADY_IN_MAIN)
    cure = progress.cure
    base = main if study.branch else progress.main_commit
    if after.state == State.FAILED and cure and cure.digest != experiment.cure_digest(config, cure, base):
        log.info("#%d is tried again, since what it failed on has changed.", study.id)
        after = reopened(mirror.data_dir, store, after, rebuild=base == progress.main_commit)
    if after != study:
        store.studies.update(study, after)


def _unmerged(store: Store, mirror: Mirror, study: Study) -> Study:
    """Main was rewritten, and has lost the change."""
    log.info("#%d is no longer merged, since main was rewritten.", study.id)
    progress = Experiment(study).progress
    if progress.earned_by:
        study = replace(study, progress=encode(replace(progress, stages=[], earned_by=None, before_merge=None)))
    elif progress.before_merge in (State.FINISHED, State.PAUSED, State.CANCELLED):
        return replace(study, state=progress.before_merge, reason="")
    return reopened(mirror.data_dir, store, study, rebuild=False)


def _replace(store: Store, mirror: Mirror, heads: Heads, study: Study, commit: str | None) -> None:
    """The branch is gone, or has a new head."""
    assert study.branch is not None
    was_merged = _in_main(mirror, study.subject, heads.main_commit)
    successor = commit and replace(_for_push(mirror, heads, study.branch, commit), name=study.name)
    if successor and was_merged and _in_main(mirror, successor.subject, heads.main_commit):
        progress = Experiment(study).progress
        was_reset = study.state == State.MERGED and mirror.holds(progress.main_seen or study.subject, successor.subject)
        # It is still the same idea, with the verdict that it earned, unless it has gained commits that never played.
        if was_reset or merges.is_rebase_of(mirror, successor.subject, study.subject):
            kept = encode(replace(progress, earned_by=progress.earned_by or study.subject))
            successor = replace(successor, progress=kept, state=State.MERGED, reason=ALREADY_IN_MAIN)
    with store.database.transaction():
        if was_merged:
            retired = store.studies.update(
                study, replace(study, is_current=False, state=State.MERGED, reason=ALREADY_IN_MAIN)
            )
        elif commit:
            retired = retire(store, study, State.SUPERSEDED, f"The branch moved on to {commit[:8]}.")
        else:
            retired = retire(store, study, State.CANCELLED, "The branch was deleted, or is no longer watched.")
        if retired and successor:
            _add(store, successor)


def _for_push(mirror: Mirror, heads: Heads, branch: str, commit: str) -> Study:
    main = heads.main_commit
    return Study(
        kind=EXPERIMENT,
        engine=mirror.engine.name,
        branch=branch,
        subject=commit,
        request=encode(ExperimentRequest(branch, heads.main, mirror.subject(commit))),
        progress=encode(ExperimentProgress(main, main_commit=main, main_seen=main)),
    )


def _add(store: Store, study: Study) -> None:
    study = store.studies.add(study)
    if study.state in OPEN:
        log.info("#%d queued: %s %s at %s", study.id, study.engine, study.branch, study.subject[:8])


def _in_main(mirror: Mirror, commit: str, main: str) -> bool:
    try:
        return merges.standing(mirror, commit, main).in_main
    except CrucibleError:
        return False

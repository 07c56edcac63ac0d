"""Should a commit on main be reverted? Whatever pointed to it chose it for looking bad, so fresh games decide."""

from dataclasses import dataclass, replace
from functools import partial

from crucible.config import Config
from crucible.decisions.judgement import Decision, Judgement
from crucible.report.experiment import ExperimentView
from crucible.report.hunt import HuntView
from crucible.report.timeline import TimelineView
from crucible.source.mirror import Mirror
from crucible.source.patches import revert_patch, reverted_tree
from crucible.stats.sprt import Verdict
from crucible.store import Store
from crucible.store.studies import OPEN
from crucible.studies import timeline
from crucible.studies.records import EXPERIMENT, HUNT, TIMELINE, ExperimentRequest
from crucible.studies.requests import manual_study


@dataclass(frozen=True)
class Accusation:
    by: str
    profile: str | None
    match_ids: list[int]


def accusation(config: Config, store: Store, engine: str, commit: str) -> Accusation | None:
    for study in reversed(store.studies.of_kind(HUNT, engine)):
        if (hunt := HuntView.of(store, study)).culprit == commit:
            return Accusation(f"Hunt #{study.id}", hunt.request.profile, hunt.match_ids)
    for study in store.studies.of_kind(TIMELINE, engine):
        if (line := TimelineView.of(store, study)).shows_a_regression_at(commit):
            return Accusation("The timeline", timeline.profile_name(config), line.match_ids)
    return None


def judge_commit(config: Config, store: Store, mirror: Mirror, commit: str, main: str) -> Judgement:
    """The commit must be on main."""
    waiting = partial(Judgement, mirror.subject(commit), commit, Decision.WAIT)
    accused = accusation(config, store, mirror.engine.name, commit)
    if accused is None:
        return waiting("It is on main, and neither the timeline nor a hunt points to it. See `crucible bisect`.")
    if reverted_tree(mirror, commit, main) == mirror.commit(main).tree:
        return Judgement(mirror.subject(commit), commit, Decision.RETIRE, "Main no longer has its change.")
    parent, points = str(mirror.commit(commit).parent_ids[0]), f"{accused.by} points to it"
    studies = (study for study in store.studies.about(commit, mirror.engine.name) if study.kind == EXPERIMENT)
    tests = [view for s in studies if _is_confirmation(view := ExperimentView.of(store, s), parent, accused)]
    verdicts = {view.verdict: view for view in tests}
    if cleared := verdicts.get(Verdict.H1):
        return waiting(f"{points}, but fresh games (#{cleared.study.id}) found it no worse.", cleared.study.id)
    if guilty := verdicts.get(Verdict.H0):
        if guilty.doubts:
            return waiting(f"{points}. {guilty.doubts[0]}", guilty.study.id)
        why = f"{points}, and fresh games against its parent confirm it: {guilty.result.summary}."
        patch = partial(revert_patch, mirror, commit, main, guilty.result.paste_block())
        return replace(waiting(why, guilty.study.id), decision=Decision.REVERT, make_patch=patch)
    if tests:
        latest = tests[-1]
        why = f"{points}. Fresh games against its parent (#{latest.study.id}, {latest.status}) have not decided"
        pending = latest.study if latest.study.state in OPEN else None
        return waiting(f"{why}: {latest.next_step}.", latest.study.id, confirmation=pending)
    profile = accused.profile if accused.profile in config.profiles else None
    request = ExperimentRequest(
        commit[:8], parent[:8], mirror.subject(commit), parent, profile=profile, is_confirmation=True
    )
    why = f"{points}, but fresh games against its parent are missing."
    return waiting(why, confirmation=manual_study(config, mirror, commit, request))


def _is_confirmation(view: ExperimentView, parent: str, accused: Accusation) -> bool:
    if view.request.is_confirmation:
        return True
    sprt, request = view.result.figures.sprt, view.request
    is_fresh = not set(view.match_ids) & set(accused.match_ids)
    is_plain = request.named_base == parent and request.dev_options == request.base_options
    return is_plain and is_fresh and sprt is not None and sprt.elo1 <= 0

"""Promote, revert, retire or wait. It reads the store and the mirror, and changes neither."""

import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path

from crucible.config import Config
from crucible.decisions.check import Check
from crucible.decisions.judgement import Decision, Judgement
from crucible.decisions.reverts import accusation, judge_commit
from crucible.errors import CrucibleError, InputError
from crucible.report.experiment import Ablation, ExperimentView
from crucible.report.hunt import HuntView
from crucible.report.words import count
from crucible.source.builds import BuildFolder
from crucible.source.changes import Change, change_of
from crucible.source.merges import carries_dropped_commits
from crucible.source.mirror import Mirror
from crucible.source.patches import promotion_patch
from crucible.stats.sprt import Verdict
from crucible.store import Store
from crucible.store.studies import State, Study
from crucible.studies.census_records import Search
from crucible.studies.experiment import choose_profile
from crucible.studies.records import EXPERIMENT, HUNT, ExperimentRequest, Pairing

_Reading = tuple[Decision, str]


class Judge:
    """For one engine, as its mirror stands."""

    def __init__(self, config: Config, store: Store, mirror: Mirror) -> None:
        self._config, self._store, self._mirror = config, store, mirror
        self._heads = mirror.heads()
        self._main = self._heads.main_commit
        self._live = self._heads.experimental(mirror.engine)

    def is_live(self, ref: str) -> bool:
        return ref.removeprefix("origin/") in self._live

    def live_branches(self) -> list[Judgement]:
        return [self.ref(branch) for branch in sorted(self._live)]

    def ref(self, ref: str) -> Judgement:
        """A branch or commit. Raises InputError."""
        branch = ref.removeprefix("origin/") if self.is_live(ref) else None
        commit = self._live[branch] if branch else self._mirror.resolve(ref)
        if not branch and self._is_on_main(commit):
            return judge_commit(self._config, self._store, self._mirror, commit, self._main)
        studies = [s for s in self._store.studies.about(commit, self._mirror.engine.name) if s.kind == EXPERIMENT]
        views = [ExperimentView.of(self._store, study) for study in studies]
        if pushed := branch or next((name for name, head in self._live.items() if head == commit), None):
            views = [view for view in views if self._has_the_branchs_bar(view, pushed)]
        best = max(views, key=lambda v: (v.study.branch == branch, v.study.is_current, v.study.id), default=None)
        return self._change(branch or ref, commit, branch, best)

    def study(self, study: Study) -> Judgement:
        """Raises InputError for a kind that leads to no decision."""
        if study.kind == HUNT:
            hunt = HuntView.of(self._store, study)
            if hunt.culprit and self._is_on_main(hunt.culprit):
                return self.ref(hunt.culprit)
            return Judgement(
                hunt.name, study.subject, Decision.WAIT, f"It names no culprit on main. {hunt.headline}", study.id
            )
        if study.kind != EXPERIMENT:
            raise InputError(f"#{study.id} is a {study.kind}. Give an experiment, a hunt, a branch or a commit.")
        view, head = ExperimentView.of(self._store, study), self._live.get(study.branch or "")
        if view.request.is_confirmation:
            return self.ref(study.subject)
        if head and head != study.subject:
            why = f"The branch has moved on to {head[:8]}, and this is no verdict for that HEAD. Judge the branch."
            return Judgement(view.name, study.subject, Decision.WAIT, why, study.id, study.branch)
        is_merged = study.state == State.MERGED and self._is_on_main(study.subject)
        if is_merged and accusation(self._config, self._store, study.engine, study.subject):
            return self.ref(study.subject)
        if not study.branch and study.subject == view.progress.base_commit:
            return Judgement(view.name, study.subject, *_read_options(view), study.id)
        return self._change(view.name, study.subject, study.branch if head else None, view)

    def _is_on_main(self, commit: str) -> bool:
        return self._mirror.holds(self._main, commit)

    def _has_the_branchs_bar(self, view: ExperimentView, branch: str) -> bool:
        """A test by hand stands in for a branch's own only if it has the same stages."""
        if view.study.branch == branch or not view.progress.profiles:
            return True
        as_pushed = ExperimentRequest(branch, self._heads.main, "")
        return view.progress.profiles[0] == choose_profile(self._config, self._mirror, view.study.subject, as_pushed)

    def _change(self, label: str, commit: str, branch: str | None, view: ExperimentView | None) -> Judgement:
        judgement = partial(Judgement, label, commit, study_id=view.study.id if view else None, branch=branch)
        try:
            change = change_of(self._mirror, label, commit, self._heads.main, self._main)
        except CrucibleError as error:
            return judgement(Decision.WAIT, str(error))
        found = judgement(*self._read(change, view))
        if found.decision == Decision.RETIRE and branch:
            return replace(found, command=self._deletion(branch))
        if found.decision == Decision.PROMOTE:
            results = (view and view.commit_block) or f"No games were needed. {found.why}"
            return replace(found, make_patch=partial(promotion_patch, self._mirror, commit, self._main, results))
        return found

    def _read(self, change: Change, view: ExperimentView | None) -> _Reading:
        if change.in_main:
            return Decision.RETIRE, "It is already merged."
        if view and view.study.state == State.FINISHED and view.verdict in (Verdict.H1, Verdict.H0):
            return self._read_verdict(change, view)
        check = Check.of(self._config, self._store, self._mirror, change)
        if check.need is None:
            return Decision.PROMOTE, f"Safe by check. {' '.join(check.reasons)}"
        if view is None:
            return (
                Decision.WAIT,
                f"There is no verdict for the current HEAD. See `crucible experiment {change.head[:8]}`.",
            )
        if view.study.state == State.IDENTICAL:
            played = view.progress.arms and view.progress.arms[0].program
            is_todays = view.progress.base_commit == self._main and played == self._mirror.build(change.dev)
            if is_todays and check.search in (None, Search.SAME):
                return Decision.PROMOTE, f"Safe by check. {view.reason}"
            return Decision.WAIT, f"It was identical to its base, but against today's main it needs {check.advice}."
        return Decision.WAIT, f"There is no verdict for the current HEAD ({view.status}). Next: {view.next_step}."

    def _read_verdict(self, change: Change, view: ExperimentView) -> _Reading:
        progress, passed = view.progress, view.verdict == Verdict.H1
        if doubt := _contradiction(view):
            return Decision.WAIT, doubt
        if not view.study.branch:
            if progress.main_commit is None or view.request.dev_options != view.request.base_options:
                return (
                    Decision.WAIT,
                    f"It tested {view.tests}. A verdict on the commit alone, against main, is missing.",
                )
            if not passed and self._mirror.commits_missing(view.study.subject, progress.base_commit):
                return (
                    Decision.WAIT,
                    "It lost while behind main, perhaps to main's own gains. Rebase it and test again.",
                )
        if carries_dropped_commits(self._mirror, change.head, progress.base_commit, self._main):
            return Decision.WAIT, "It carries commits that main has dropped since the test. Rebase it and push."
        if not passed:
            return Decision.RETIRE, f"H0Accepted: {view.result.summary}."
        if progress.pairing in _OFF_MAIN:
            return Decision.WAIT, f"It passed, but only against its merge base. Next: {view.next_step}."
        if BuildFolder(self._mirror.data_dir, self._mirror.build(change.dev)).known_problem():
            return Decision.WAIT, "It passed, but merged onto today's main it does not build. Rebase it and push."
        why = f"It passed every stage: {view.result.summary}."
        if moved := self._mirror.commits_missing(progress.base_commit, self._main):
            why += f" {self._heads.main} has moved {count(moved, 'commit')} since"
            why += ", and now conflicts with it." if change.conflicts else "."
        return Decision.PROMOTE, why

    def _deletion(self, branch: str) -> str:
        url = self._mirror.remote.url
        if Path(url).is_dir():
            return shlex.join(["git", "-C", url, "branch", "-D", branch])
        return shlex.join(["git", "push", "origin", "--delete", branch])


_OFF_MAIN = (Pairing.MERGE_CONFLICTS, Pairing.MERGE_DOES_NOT_BUILD)


def _contradiction(view: ExperimentView) -> str:
    if view.doubts:
        return view.doubts[0]
    others = [o for o in view.other_tries if o.verdict in (Verdict.H1, Verdict.H0) and o.verdict != view.verdict]
    if not others:
        return ""
    return f"It is {view.verdict}, but #{others[0].study.id} on the same commit is {others[0].verdict}. Weigh the two."


def _read_options(view: ExperimentView) -> _Reading:
    if not view.differences:
        return Decision.WAIT, "An A/A run has no change to decide on."
    if doubt := _contradiction(view):
        return Decision.WAIT, doubt
    if view.was_never_exercised:
        return Decision.WAIT, view.reason
    if view.decision:
        # The rule is what is judged, as by `ablate`, and not the switch that turns it off.
        decision = Decision.RETIRE if view.decision == Ablation.RETIRE else Decision.WAIT
        return decision, f"The ablation says {view.decision}. Next: {view.next_step}."
    if view.verdict == Verdict.H1:
        return Decision.PROMOTE, f"The options passed, so make them the defaults: {view.tests}."
    if view.verdict == Verdict.H0:
        return Decision.RETIRE, f"H0Accepted, so leave the options as they are: {view.result.summary}."
    return Decision.WAIT, f"There is no verdict ({view.status}). Next: {view.next_step}."

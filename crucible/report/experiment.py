"""An experiment: its name, what it tests, its verdict and the next step."""

from enum import StrEnum
from functools import cached_property

from crucible.errors import InputError
from crucible.matches.spec import Build, option_differences
from crucible.matches.tally import ARMS, Conclusion, Tally
from crucible.play.record import BREAKDOWNS
from crucible.report.fairness import Fairness
from crucible.report.result import Json, Result
from crucible.report.view import View
from crucible.report.words import count, duration, one_line
from crucible.scheduler import Lane
from crucible.stats.sprt import Verdict
from crucible.store.codec import decode
from crucible.store.studies import ACTIVE, State
from crucible.studies.records import SAME_EXECUTABLES, ExperimentProgress, ExperimentRequest, Pairing

_PAIRING_NOTES = {
    Pairing.MERGED_ONTO_MAIN: "The branch is behind {main}, so it plays merged onto it.",
    Pairing.MERGE_CONFLICTS: "Merging onto {main} conflicts, so the branch plays against its merge base.",
    Pairing.MERGE_DOES_NOT_BUILD: "Merged onto {main} it does not build, so the branch plays against its merge base.",
}
_STATE_MEANINGS = {
    State.QUEUED: "It is waiting for cores.",
    State.RUNNING: "The games have not decided yet.",
    State.FINISHED: "The games did not decide.",
    State.FAILED: "It failed, and has no verdict.",
    State.IDENTICAL: "It needs no games.",
}
_MORE_EVIDENCE = {
    Conclusion.BUDGET: "push more, or raise max_games and run `crucible requeue {id}`",
    Conclusion.END_OF_BOOK: "use a larger opening_book or a clock, and run `crucible requeue {id}`",
    Conclusion.EQUAL_PLAY: "test it at a limit that exercises the change: a clock, for speed or time management",
}


class Ablation(StrEnum):
    RETIRE = "retire"
    KEEP = "keep"
    TOO_CLOSE = "too_close"


class ExperimentView(View):
    @property
    def default_lane(self) -> Lane:
        return Lane.EXPERIMENT if self.study.branch else Lane.MANUAL

    @cached_property
    def request(self) -> ExperimentRequest:
        return decode(ExperimentRequest, self.study.request)

    @cached_property
    def progress(self) -> ExperimentProgress:
        return decode(ExperimentProgress, self.study.progress)

    @cached_property
    def stages(self) -> list[Result]:
        return [Result.of(self.store, stage) for stage in self.progress.stages]

    @cached_property
    def result(self) -> Result:
        """The latest stage's."""
        return self.stages[-1] if self.stages else Result(Tally())

    def stage(self, number: int | None) -> Result:
        """Counted from 1. By default the latest. Raises InputError."""
        if number and number > len(self.stages):
            raise InputError(f"#{self.study.id} has not reached stage {number}.")
        return self.stages[number - 1] if number else self.result

    @property
    def verdict(self) -> Verdict | None:
        # Without reading its matches, since lists ask this of each experiment's other tries.
        stages = self.progress.stages
        verdict = stages[-1].result.verdict if stages and stages[-1].result else None
        return None if verdict == Verdict.H1 and len(stages) < len(self.progress.profiles) else verdict

    @property
    def decision(self) -> Ablation | None:
        """For an ablation that has finished: what to do with the feature."""
        if not self.request.feature or self.study.state != State.FINISHED:
            return None
        if self.verdict == Verdict.H1 and not self.progress.switch_did_nothing:
            return Ablation.RETIRE
        return Ablation.KEEP if self.verdict == Verdict.H0 else Ablation.TOO_CLOSE

    @property
    def was_never_exercised(self) -> bool:
        saw_nothing = self.result.tally.all_mirrored or self.progress.switch_did_nothing
        return self.decision == Ablation.TOO_CLOSE and saw_nothing

    @property
    def dev_breaks_down(self) -> bool:
        """It crashed, hung or played an illegal move, and base never did."""
        dev, base = (sum(stage.tally.faults_seen(arm, BREAKDOWNS) for stage in self.stages) for arm in ARMS)
        return bool(dev and not base)

    @property
    def match_ids(self) -> list[int]:
        return [stage.match_id for stage in self.progress.stages]

    @property
    def commit_block(self) -> str | None:
        return "\n\n".join(stage.paste_block() for stage in self.stages if stage.tally.pairs) or None

    @cached_property
    def differences(self) -> list[str]:
        """All that differs between the arms. The default name and "what it tests" both come from this."""
        same_code = not self.study.branch and self.study.subject == self.progress.base_commit
        code = [] if same_code else [f"{self.request.base_ref} → {self.request.dev_ref}"]
        arms = (self.result.spec.dev, self.result.spec.base) if self.result.spec else self.progress.arms
        return code + (option_differences(arms[0].all_options, arms[1].all_options) if arms else [])

    @property
    def default_name(self) -> str:
        if self.request.feature:
            return one_line(f"Without {self.request.feature}")
        if not self.differences:
            return one_line(f"A/A at {self.request.dev_ref}")
        return one_line(f"Release {self.request.dev_ref}" if self.request.is_release else ", ".join(self.differences))

    @property
    def tests(self) -> str:
        return one_line(", ".join(self.differences)) or "no difference: the same commit and options on both sides"

    @property
    def status(self) -> str:
        """The verdict, or the state, or both."""
        if self.decision:
            return f"{self.decision} ({self.verdict})"
        if self.study.state == State.FINISHED and self.verdict:
            return self.verdict
        return f"{self.study.state} ({self.verdict})" if self.verdict else self.study.state

    @property
    def reason(self) -> str:
        if self.was_never_exercised:
            what = "no game" if self.result.tally.all_mirrored else "neither the search nor the use of time"
            return (
                f"The rule was never exercised: switching it off changed {what}, which is no evidence. "
                "It may be a time rule under a node limit, its option may not be wired to it, "
                "or the engine may be too random to show it."
            )
        if self.fairness and self.result.conclusion == Conclusion.EQUAL_PLAY:
            return "Every pair was mirrored, as it should be for a deterministic engine against itself."
        return self.study.reason or self.result.reason

    @property
    def fairness(self) -> Fairness | None:
        is_a_a = not (self.differences or self.request.feature)
        return Fairness.of(self.result.tally) if is_a_a and self.result.tally.pairs else None

    @cached_property
    def other_tries(self) -> list["ExperimentView"]:
        """Other verdicts on this very question. Trying until one passes is a way to fool oneself."""
        return [view for view in self._same_question if view.match_ids != self.match_ids]

    @cached_property
    def _same_question(self) -> list["ExperimentView"]:
        views = (ExperimentView.of(self.store, study) for study in self.store.studies.tries_of(self.study))
        return [view for view in views if view.verdict and self._has_the_same_base(view)]

    def _has_the_same_base(self, other: "ExperimentView") -> bool:
        """Main counts as one base, wherever it stood."""
        mine, theirs = self.progress, other.progress
        if self.study.subject in (mine.base_commit, theirs.base_commit):
            return mine.base_commit == theirs.base_commit
        return mine.base_commit == theirs.base_commit or bool(mine.main_commit and theirs.main_commit)

    @property
    def notes(self) -> list[str]:
        progress, notes = self.progress, []
        if progress.pairing in _PAIRING_NOTES:
            notes.append(_PAIRING_NOTES[progress.pairing].format(main=self.request.base_ref))
        if len(progress.profiles) > 1 and self.stages:
            chain = " → ".join(map(str, progress.profiles))
            notes.append(f"Stage {len(self.stages)} of {len(progress.profiles)} ({chain}).")
        if self.request.attempt > 1:
            notes.append(f"This is try {self.request.attempt} of this commit.")
        earlier = (view for view in self._same_question if view.study.id < self.study.id)
        if twin := next((view for view in earlier if view.match_ids == self.match_ids), None):
            notes.append(f"It shares its games with #{twin.study.id}, so it is no second opinion.")
        if progress.earned_by and self.stages:
            notes.append(f"Its games were played by {progress.earned_by[:8]}, the branch's earlier head.")
        if self.result.abandoned:
            notes.append("Adjudication failed its audit, so these games were played without it.")
        if self.result.held_text and not self.result.conclusion:
            notes.append(self.result.held_text)
        notes += self.doubts
        if fairness := self.fairness:
            notes.append(fairness.text())
        return notes

    @property
    def shared_tallies(self) -> list[Tally]:
        return [stage.tally for stage in self.stages]

    @property
    def next_step(self) -> str:
        study, requeue = self.study, f"`crucible requeue {self.study.id}`"
        if study.state in ACTIVE:
            return "wait for the verdict"
        if study.state == State.PAUSED:
            return f"run `crucible resume {study.id}`"
        if not study.is_current:
            return "nothing: this is history"
        if self.progress.base_was_dropped and study.state in (State.FINISHED, State.IDENTICAL):
            return "rebase it and push: it carries commits that main has dropped, which this did not test"
        if study.state == State.FINISHED:
            return self._step_after_verdict()
        if study.state == State.FAILED:
            if self.result.tally.arm_at_fault == "base":
                return "fix the base arm first; this change may be the cure, so read the evidence"
            return f"fix the cause, then push again or run {requeue}"
        if study.reason == SAME_EXECUTABLES and self.progress.main_moved:
            return "run `crucible check` on it, since main has moved and may now use what it changes"
        return {
            State.MERGED: "delete the branch",
            State.IDENTICAL: "merge it if you want it, since it cannot change the engine's play",
        }.get(study.state, f"run {requeue} to go on with it")

    @property
    def step_text(self) -> str:
        """The next step, with what a list should not hide."""
        remarks = [f"try {self.request.attempt}"] * (self.request.attempt > 1)
        remarks += [f"#{v.study.id} was {v.verdict}" for v in self.other_tries if v.study.id < self.study.id]
        remarks += [self.main_moved_text] * bool(self.main_moved_text and self.study.state != State.MERGED)
        step = self.next_step if self.seconds_left is None else f"wait about {duration(self.seconds_left)}"
        return step + (f" ({'; '.join(remarks)})" if remarks else "")

    @property
    def meaning(self) -> str:
        """The verdict or state in plain words."""
        sprt = self.result.figures.sprt
        if self.study.state != State.FINISHED or sprt is None or self.verdict not in (Verdict.H1, Verdict.H0):
            return _STATE_MEANINGS.get(self.study.state, f"It is {self.study.state}.")
        if sprt.elo1 <= 0:
            return "It is no worse than its base." if self.verdict == Verdict.H1 else "It is worse than its base."
        if self.verdict == Verdict.H0:
            return "It is not the gain that the bounds ask for."
        return "It is stronger than its base." if sprt.elo0 >= 0 else "It is more likely a gain than a loss."

    def _step_after_verdict(self) -> str:
        if self.doubts:
            return "clear up the flag on a worker before you trust this verdict"
        if fairness := self.fairness:
            return "nothing: go on testing" if fairness.looks_fair else "mend the set-up before trusting verdicts"
        if self.decision in (Ablation.RETIRE, Ablation.KEEP):
            return "keep the rule" if self.decision == Ablation.KEEP else "remove the rule: main is no worse without it"
        if self.was_never_exercised:
            return "check the option, or ablate it under a limit that exercises the rule"
        if self.request.is_confirmation and self.verdict != Verdict.INCONCLUSIVE:
            return f"run `crucible judge {self.study.id}`"
        if self.verdict == Verdict.H1:
            if self.dev_breaks_down:
                return "it passed, but read the evidence of its faults before you take it"
            if not self.study.branch:
                return "release it" if self.request.is_release else "merge or adopt the change"
            is_on_main = self.progress.pairing in (Pairing.HEADS, Pairing.MERGED_ONTO_MAIN)
            return "merge the branch" if is_on_main else "rebase it and push, to confirm the gain before you merge"
        if self.verdict == Verdict.H0:
            return "delete the branch" if self.study.branch else "drop the change"
        return _MORE_EVIDENCE[self.result.conclusion or Conclusion.BUDGET].format(id=self.study.id)

    def as_json(self) -> Json:
        study, progress = self.study, self.progress
        played = progress.arms[0].program if progress.arms else None
        return {
            **super().as_json(),
            "dev_commit": study.subject,
            "base_commit": progress.base_commit,
            **self.result.as_json(),
            "verdict": self.verdict,
            "reason": self.reason or None,
            "next_step": self.next_step,
            "tests": self.tests,
            "differences": self.differences,
            "notes": self.notes,
            "title": self.request.title,
            "pairing": progress.pairing,
            "played_commit": played.commit if isinstance(played, Build) else None,
            "main_moved": progress.main_moved,
            "current": study.is_current,
            "try": self.request.attempt,
            "other_tries": [
                {"id": v.study.id, "try": v.request.attempt, "verdict": v.verdict} for v in self.other_tries
            ],
            "profile": self.result.stage.profile if self.result.stage else next(iter(progress.profiles), None),
            "stages": [{"profile": stage.stage and stage.stage.profile, **stage.as_json()} for stage in self.stages],
            "feature": self.request.feature,
            "decision": self.decision,
            "bench": progress.checked_bench,
            "fairness": self.fairness.as_json() if self.fairness else None,
        }

    @property
    def gauge(self) -> Result:
        return self.result

    @property
    def headline(self) -> str:
        return self.result.summary if self.result.tally.pairs else self.study.state

    @property
    def outcome_text(self) -> str:
        study = self.study
        named = f' "{self.name}"' if study.name or not study.branch else ""
        what = f"{study.branch or ''}{named}".strip()
        parts = [f"{what} ({self.commits_text}): {self.status}."]
        if self.result.spec and self.result.tally.pairs:
            parts.append(f"{self.result.summary}, at {self.result.spec.bar.rules.limit}.")
        reason = self.reason.splitlines()
        parts += [" | ".join(reason if len(reason) <= 5 else [reason[0], *reason[-4:]]), *self.notes]
        parts.append(self.result.laps_text)
        if earlier := [f"#{view.study.id}" for view in self.other_tries]:
            parts.append(f"This commit has other verdicts: {', '.join(earlier)}.")
        if study.is_current:
            parts.append(f"Next: {self.next_step}.")
        return " ".join(filter(None, parts))

    @property
    def commits_text(self) -> str:
        return f"{self.study.subject[:8]} vs {self.progress.base_commit[:8]}"

    @property
    def main_moved_text(self) -> str:
        moved = self.progress.main_moved
        return f"{self.request.base_ref} has moved {count(moved, 'commit')} since" if moved else ""

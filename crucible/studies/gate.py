"""Is the candidate fit to release? Plays it and the baseline against outside engines, and each other."""

from contextlib import suppress

from crucible.config import Config
from crucible.errors import CrucibleError
from crucible.matches.spec import MatchSpec
from crucible.matches.tally import FAILURES
from crucible.scheduler import Lane
from crucible.source.changes import ref_label
from crucible.source.mirror import Mirror
from crucible.stats.paired import gate_verdict, paired_difference
from crucible.store.codec import decode, encode
from crucible.store.studies import State, Study
from crucible.studies.duel import find_binary
from crucible.studies.lab import Lab, Pending, make_arm
from crucible.studies.records import GATE, Bout, GateProgress, GateRequest, Stage
from crucible.studies.steering import clean_name


def prepare_gate(
    config: Config, mirror: Mirror, candidate_ref: str, baseline_ref: str, profile: str, name: str
) -> Study:
    """Fetch, and return a study that is ready to be stored. Raises CrucibleError."""
    cleaned, wanted = clean_name(name), config.gate.profile(profile).opponents
    for opponent in config.gate.opponents:
        if opponent.name in wanted:
            find_binary(str(opponent.binary_path))
    mirror.fetch()
    candidate, baseline = mirror.resolve(candidate_ref), mirror.resolve(baseline_ref)
    request = GateRequest(ref_label(candidate_ref, candidate), ref_label(baseline_ref, baseline), baseline, profile)
    return Study(kind=GATE, engine=mirror.engine.name, subject=candidate, name=cleaned, request=encode(request))


class Gate:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.request = decode(GateRequest, study.request)
        self.progress = decode(GateProgress, study.progress)

    def advance(self, lab: Lab) -> tuple[State, str]:
        lab.lane, progress = Lane.MANUAL, self.progress
        if not any(lab.store.matches.get(stage.match_id).started for _, stage in self._stages()):
            self._plan(lab)
        for label, stage in self._stages():
            with suppress(Pending):
                tally = stage.result or lab.play(stage, stage.max_games)
                if tally.conclusion in FAILURES:
                    stage.result = None
                    raise CrucibleError(f"Faults decided {label} (dev against base): {tally.faults_text}.")
        if not all(stage.result for _, stage in self._stages()):
            raise Pending
        pairs = [self._paired_points(lab, bout) for bout in progress.bouts]
        groups = [[pair for each in pairs for pair in each], *pairs]
        progress.differences = [paired_difference(*zip(*group, strict=True)) for group in groups]
        progress.verdict = gate_verdict(*progress.differences[0], progress.min_score_delta)
        return State.FINISHED, ""

    def _plan(self, lab: Lab) -> None:
        mirror = Mirror(lab.site.data_dir, lab.engine(self.study.engine))
        profile, progress = lab.config.gate.profile(self.request.profile), self.progress
        bar, opponents = lab.bar(profile, sequential=False), {each.name: each for each in lab.config.gate.opponents}
        commits = self.study.subject, self.request.baseline_commit
        arms = [make_arm(mirror.build(commit), profile, mirror.engine.options) for commit in commits]

        def stage(spec: MatchSpec) -> Stage:
            return Stage(lab.store.matches.find_or_add(spec).id, profile.games_per_opponent)

        progress.min_score_delta, progress.bouts = profile.min_score_delta, []
        progress.head_to_head = stage(MatchSpec(arms[0], arms[1], bar))
        for name in profile.opponents:
            opponent = make_arm(find_binary(str(opponents[name].binary_path)), profile, opponents[name].options)
            # No earlier gate's games will do: the engine behind a script, or its network, may have changed since.
            specs = (MatchSpec(arm, opponent, bar, attempt=self.study.id, seed=name) for arm in arms)
            progress.bouts.append(Bout(name, *map(stage, specs)))

    def _stages(self) -> list[tuple[str, Stage]]:
        stages = [
            (f"the {side} against {bout.opponent}", stage)
            for bout in self.progress.bouts
            for side, stage in (("candidate", bout.candidate), ("baseline", bout.baseline))
        ]
        duel = self.progress.head_to_head
        return [*stages, ("the candidate against the baseline", duel)] if duel else stages

    def _paired_points(self, lab: Lab, bout: Bout) -> list[tuple[int, int]]:
        points = (lab.store.matches.points(stage.match_id) for stage in (bout.candidate, bout.baseline))
        return list(zip(*points, strict=False))[: bout.candidate.max_games // 2]

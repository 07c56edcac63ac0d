"""Which values of these options play best? Runs SPSA, then queues an SPRT of what it found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from chess.engine import Option

from crucible.config import Config
from crucible.errors import CrucibleError, InputError, suggest
from crucible.matches.spec import MatchSpec
from crucible.matches.tally import FAILURES
from crucible.play.options import Options, merge_options
from crucible.source.changes import ref_label
from crucible.source.mirror import Mirror
from crucible.stats.spsa import Parameter, Spsa, Tuning
from crucible.store.codec import decode, encode
from crucible.store.studies import State, Study
from crucible.studies.lab import Lab, make_arm
from crucible.studies.preflight import options_at
from crucible.studies.records import EXPERIMENT, TUNE, ExperimentRequest, Stage, TuneProgress, TuneRequest
from crucible.studies.requests import manual_study
from crucible.studies.steering import clean_name
from crucible.workers.tasks import ListOptions

_CHART_POINTS = 100
_MIN_LAG, _MAX_LAG = 32, 4096


def prepare_tune(
    config: Config,
    mirror: Mirror,
    parameters: tuple[Parameter, ...],
    games: int,
    ref: str | None,
    profile: str | None,
    name: str,
) -> Study:
    """Fetch, and return a study that is ready to be stored. Raises CrucibleError."""
    cleaned, _ = clean_name(name), config.chain(profile)
    heads = mirror.fetch()
    commit = mirror.resolve(ref) if ref else heads.main_commit
    if (offered := options_at(mirror, commit)) is not None:
        check_parameters(parameters, offered)
    request = TuneRequest(ref_label(ref or heads.main, commit), parameters, (games + 1) // 2, profile)
    return Study(kind=TUNE, engine=mirror.engine.name, subject=commit, name=cleaned, request=encode(request))


def check_parameters(parameters: Sequence[Parameter], offered: Mapping[str, Option]) -> None:
    """Raises InputError."""
    for each in parameters:
        if (option := offered.get(each.name)) is None:
            raise InputError(f'The engine has no option "{each.name}" to tune.{suggest(each.name, offered)}')
        if option.type != "string" and (option.type != "spin" or each.is_float):
            kind = "a float" if each.is_float else "an int"
            raise InputError(f'"{each.name}" is a {option.type} option, so it cannot be tuned as {kind}.')
        if (option.min is not None and each.low < option.min) or (option.max is not None and each.high > option.max):
            raise InputError(
                f'The range of "{each.name}", {each.text(each.low)} to {each.text(each.high)}, '
                f"is outside the engine's own, {option.min} to {option.max}."
            )


class Tune:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.request = decode(TuneRequest, study.request)
        self.progress = decode(TuneProgress, study.progress)

    def advance(self, lab: Lab) -> tuple[State, str]:
        request, progress = self.request, self.progress
        mirror = Mirror(lab.site.data_dir, lab.engine(self.study.engine))
        stage = progress.stage = progress.stage or self._plan(lab, mirror)
        spsa = self._catch_up(lab, stage)
        result = lab.play(stage, 2 * request.pairs, wake_at=spsa.observed + max(1, request.pairs // _CHART_POINTS))
        if result.conclusion in FAILURES:
            stage.result = None
            raise CrucibleError(f"Most games ended in a fault ({result.faults_text}). Narrow the parameters' ranges.")
        # A failed audit may have just put another match in its place.
        spsa = self._catch_up(lab, stage)
        tuned, original = self._options(spsa.values), self._options([each.start for each in request.parameters])
        if tuned != original:
            progress.test_id = self._queue_test(lab, mirror, tuned, original)
        return State.FINISHED, ""

    def _plan(self, lab: Lab, mirror: Mirror) -> Stage:
        request, conditions = self.request, lab.config.conditions(self.request.profile)
        folder = lab.folder(build := mirror.build(self.study.subject))
        if problem := lab.build_problems(build)[0]:
            raise CrucibleError(f"{build.commit[:8]} does not build: {problem}")
        check_parameters(request.parameters, lab.result(ListOptions(folder.binary, folder.cwd)))
        arm = make_arm(build, conditions, mirror.engine.options, self._options([p.start for p in request.parameters]))
        lag = min(_MAX_LAG, max(_MIN_LAG, 4 * lab.site.cores, request.pairs // 100))
        tuning, bar = Tuning(request.parameters, request.pairs, lag), lab.bar(conditions, sequential=False)
        return Stage(lab.store.matches.find_or_add(MatchSpec(arm, arm, bar, tuning=tuning)).id, 2 * request.pairs)

    def _catch_up(self, lab: Lab, stage: Stage) -> Spsa:
        match, progress = lab.store.matches.get(stage.match_id), self.progress
        assert match.spec.tuning is not None
        spsa = lab.memory.get(match.id)
        if not isinstance(spsa, Spsa) or spsa.observed > match.tally.pairs:
            spsa = lab.memory[match.id] = Spsa(match.spec.tuning, match.identity)
            progress.history = [(0, spsa.values)]
        for points in lab.store.matches.points(match.id, spsa.observed):
            spsa.observe(points)
            if spsa.observed % max(1, self.request.pairs // _CHART_POINTS) == 0 or spsa.observed == self.request.pairs:
                progress.history.append((2 * spsa.observed, spsa.values))
        return spsa

    def _options(self, values: Sequence[float]) -> Options:
        return merge_options({p.name: p.text(value) for p, value in zip(self.request.parameters, values, strict=True)})

    def _queue_test(self, lab: Lab, mirror: Mirror, tuned: Options, original: Options) -> int:
        commit, ref, profile = self.study.subject, self.request.ref, self.request.profile
        request = ExperimentRequest(
            ref, ref, mirror.subject(commit), commit, profile=profile, dev_options=tuned, base_options=original
        )
        test = replace(manual_study(lab.config, mirror, commit, request), name=f"Tuned by #{self.study.id}")
        # After a crash at just this point, it is already there.
        for study in lab.store.studies.about(commit, self.study.engine):
            if study.kind == EXPERIMENT and study.request == test.request:
                return study.id
        return lab.queue(test).id

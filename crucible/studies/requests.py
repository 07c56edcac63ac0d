"""Asking for an experiment by hand, and asking for one again."""

from dataclasses import dataclass, replace

from crucible.config import Config
from crucible.errors import InputError
from crucible.layout import DataDir
from crucible.matches.tally import Conclusion
from crucible.play.options import Options
from crucible.source.builds import forget_failures
from crucible.source.changes import ref_label
from crucible.source.mirror import Mirror
from crucible.store import Store
from crucible.store.codec import encode
from crucible.store.studies import OPEN, State, Study
from crucible.studies.experiment import Experiment, budget, choose_profile, make_arms
from crucible.studies.records import EXPERIMENT, TIMELINE, ExperimentProgress, ExperimentRequest, Pairing
from crucible.studies.steering import clean_name, retire


@dataclass(frozen=True)
class ManualTest:
    candidate: str
    base: str | None = None
    is_release: bool = False
    profile: str | None = None
    name: str = ""
    dev_options: Options = ()
    base_options: Options = ()


def prepare_experiment(config: Config, mirror: Mirror, test: ManualTest) -> Study:
    """Fetch, and return a study that is ready to be stored. Raises CrucibleError."""
    name = clean_name(test.name)
    config.chain(test.profile)
    if test.is_release and test.base:
        raise InputError("--release chooses the base itself. Give --release or --base, not both.")
    heads = mirror.fetch()
    dev = mirror.resolve(test.candidate)
    base_ref = mirror.last_tag_before(dev) if test.is_release else test.base or heads.main
    if base_ref is None:
        raise InputError(f"No tag comes before {test.candidate}. Give --base instead of --release.")
    base = mirror.resolve(test.base or f"refs/{'tags' if test.is_release else 'heads'}/{base_ref}")
    request = ExperimentRequest(
        dev_ref=ref_label(test.candidate, dev),
        base_ref=ref_label(base_ref, base),
        title=mirror.subject(dev),
        named_base=base,
        is_release=test.is_release,
        profile=test.profile,
        dev_options=test.dev_options,
        base_options=test.base_options,
    )
    return replace(manual_study(config, mirror, dev, request), name=name)


def manual_study(config: Config, mirror: Mirror, dev: str, request: ExperimentRequest) -> Study:
    """The request must name its base."""
    base, conditions = str(request.named_base), config.conditions(choose_profile(config, mirror, dev, request))
    progress = ExperimentProgress(
        base,
        main_commit=base if request.base_ref == mirror.main_branch else None,
        pairing=Pairing.AS_NAMED,
        arms=make_arms(mirror, (dev, base), request, conditions),
    )
    engine = mirror.engine.name
    return Study(kind=EXPERIMENT, engine=engine, subject=dev, request=encode(request), progress=encode(progress))


def requeue(config: Config, store: Store, study: Study) -> Study:
    """Go on with an experiment that was cut short, or else start a new try. Raises InputError."""
    if study.state in OPEN:
        raise InputError(f"#{study.id} is {study.state}, so there is nothing to requeue. Did you mean `resume`?")
    if study.kind != EXPERIMENT:
        return _requeue_job(config, store, study)
    same_commit = [each for each in store.studies.about(study.subject, study.engine) if each.kind == EXPERIMENT]
    current = next((each for each in same_commit if each.is_current and each.branch == study.branch), None)
    if study.state == State.MERGED or (study.branch and current is None):
        what = "is merged" if study.state == State.MERGED else "is no longer the head of its branch"
        raise InputError(f"#{study.id} {what}. To play it anyway: crucible experiment {study.subject[:12]} --base REF")
    experiment = Experiment(study)
    stage = next(reversed(experiment.progress.stages), None)
    # A stage that passed, in an experiment that then stopped short, is no result of the experiment's.
    was_cut_short = study.state != State.FINISHED and stage and stage.result and stage.result.verdict
    result = None if was_cut_short or not stage else stage.result
    has_room = stage and result and result.conclusion == Conclusion.BUDGET and budget(config, stage) > result.games + 1
    if study.branch and current and current.id != study.id:
        if current.state in OPEN and not has_room:
            raise InputError(f"#{current.id} is already a new try of #{study.id}, and is {current.state}.")
        retire(store, current, State.SUPERSEDED, f"#{study.id} was requeued.")
    if not result or has_room:
        return store.studies.update(study, reopened(DataDir(config.data_dir), store, study)) or study
    if study.branch and study.is_current:
        retire(store, study, State.SUPERSEDED, "")
    tries = [Experiment(each).request for each in same_commit]
    attempt = 1 + max(
        each.attempt for each in tries if replace(each, attempt=1) == replace(experiment.request, attempt=1)
    )
    return store.studies.add(
        Study(
            kind=EXPERIMENT,
            engine=study.engine,
            branch=study.branch,
            subject=study.subject,
            name=study.name,
            request=encode(replace(experiment.request, attempt=attempt)),
            progress=encode(replace(experiment.progress, stages=[])),
        )
    )


def _requeue_job(config: Config, store: Store, study: Study) -> Study:
    if study.state == State.FINISHED and study.kind != TIMELINE:
        raise InputError(f"#{study.id} is finished. To run it again, ask for a new {study.kind}.")
    forget_failures(DataDir(config.data_dir))
    # A timeline finds its games again, and gives each commit that could not play another chance.
    progress = "{}" if study.kind == TIMELINE else study.progress
    return store.studies.update(study, replace(study, state=State.QUEUED, reason="", progress=progress)) or study


def reopened(data_dir: DataDir, store: Store, study: Study, *, rebuild: bool = True) -> Study:
    """The experiment back in the queue, with the games that it has."""
    progress = Experiment(study).progress
    progress.cure = None
    if progress.stages:
        progress.stages[-1].result = None
        first = progress.stages[0]
        if first.abandoned_match_id is None and not store.matches.get(first.match_id).tally.pairs:
            progress.stages = []
    if rebuild:
        forget_failures(data_dir)
    return replace(study, state=State.QUEUED, reason="", is_current=True, progress=encode(progress))

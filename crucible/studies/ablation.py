"""Does a rule still earn its place? An ablation is an experiment: main without the rule, against main."""

from crucible.config import Config
from crucible.config.settings import ABLATE, Feature
from crucible.errors import InputError, suggest
from crucible.play.offered import check_options
from crucible.source.changes import Change
from crucible.source.mirror import Mirror
from crucible.store import Store
from crucible.store.studies import Study
from crucible.studies.census_requests import CensusOrder, ensure_census
from crucible.studies.preflight import options_at
from crucible.studies.records import ExperimentRequest
from crucible.studies.requests import manual_study


def switchable_features(mirror: Mirror, name: str | None) -> tuple[list[Feature], str]:
    """Fetch. Return the named feature, or all that can be switched off, and main's commit. Raises CrucibleError."""
    by_name = {feature.name: feature for feature in mirror.engine.features}
    if name is not None and name not in by_name:
        hint = suggest(name, by_name) or " Add an [[engines.features]] entry to the config."
        raise InputError(f"There is no feature {name[:60]!r}.{hint}")
    features = [feature for feature in by_name.values() if feature.off and name in (None, feature.name)]
    if not features:
        what = f"The feature {name!r} is fixed: it has no `off` options" if name else "No feature has `off` options"
        raise InputError(f"{what}, so there is nothing to ablate.")
    main = mirror.fetch().main_commit
    if (offered := options_at(mirror, main)) is not None:
        for feature in features:
            try:
                check_options(offered, feature.off, ())
            except InputError as error:
                raise InputError(f"The feature {feature.name!r} cannot be switched off. {error}") from error
    return features, main


def prepare_ablation(config: Config, mirror: Mirror, feature: Feature, main: str) -> Study:
    branch = mirror.main_branch
    request = ExperimentRequest(
        branch, branch, mirror.subject(main), main, profile=ABLATE, dev_options=feature.off, feature=feature.name
    )
    return manual_study(config, mirror, main, request)


def feature_census(config: Config, store: Store, mirror: Mirror, feature: Feature, main: str) -> Study:
    change = Change(mirror.main_branch, mirror.main_branch, main, main, main)
    order = CensusOrder(dev_options=feature.off, feature=feature.name, measures_speed=False)
    return ensure_census(config, store, mirror, change, order)

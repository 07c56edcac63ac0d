"""An engine's features, with the evidence that each has."""

from dataclasses import dataclass

from crucible.config.settings import EngineConfig, Feature
from crucible.report.census import CensusView
from crucible.report.experiment import Ablation, ExperimentView
from crucible.report.result import Json
from crucible.report.words import Table
from crucible.store import Store
from crucible.studies.records import CENSUS, EXPERIMENT


@dataclass(frozen=True)
class FeatureEvidence:
    engine: str
    feature: Feature
    ablation: ExperimentView | None
    census: CensusView | None

    @property
    def weight(self) -> tuple[bool, bool, int, float]:
        """Least evidence sorts first, and fixed features last."""
        tally = self.ablation.result.tally if self.ablation else None
        is_decided = self.ablation is not None and self.ablation.decision in (Ablation.KEEP, Ablation.RETIRE)
        games = tally.games if tally and not tally.all_mirrored else 0
        return not self.feature.off, is_decided, games, (self.census and self.census.changed_share) or 0.0

    def as_json(self) -> Json:
        return {
            "engine": self.engine,
            "name": self.feature.name,
            "reason": self.feature.reason,
            "off": dict(self.feature.off),
            "fixed": not self.feature.off,
            "decision": self.ablation and self.ablation.decision,
            "result": self.ablation and self.ablation.as_json(),
            "changes_search": self.census and self.census.changed_share,
            "census": self.census and self.census.as_json(),
        }

    def row(self) -> list[str]:
        ablation, census = self.ablation, self.census
        share = "no census" if census is None else census.status
        if census and census.changed_share is not None:
            share = f"{census.changed_share:.0%} of {census.progress.compared:,}"
        played = ablation.result if ablation and ablation.result.tally.pairs else None
        return [
            self.feature.name,
            "fixed" if not self.feature.off else ablation.status if ablation else "untested",
            played.figures.elo_text if played else "",
            str(played.tally.games) if played else "",
            share if self.feature.off else "",
            ", ".join(f"{name}={value}" for name, value in self.feature.off),
            self.feature.reason,
        ]


def feature_evidence(store: Store, engine: EngineConfig) -> list[FeatureEvidence]:
    """Only what was found with the `off` options that each feature has now."""
    found = []
    for feature in engine.features:
        tests = (ExperimentView.of(store, s) for s in store.studies.of_feature(EXPERIMENT, engine.name, feature.name))
        counts = (CensusView.of(store, s) for s in store.studies.of_feature(CENSUS, engine.name, feature.name))
        ablation = next((view for view in tests if view.request.dev_options == feature.off), None)
        census = next((view for view in counts if set(feature.off) <= set(view.request.arms[0].options)), None)
        found.append(FeatureEvidence(engine.name, feature, ablation, census))
    return sorted(found, key=lambda each: each.weight)


def features_table(features: list[FeatureEvidence]) -> Table:
    header = ["Feature", "Decision", "Elo without it", "Games", "Changes the search in", "Off", "Reason"]
    return Table("Features", header, [each.row() for each in features])

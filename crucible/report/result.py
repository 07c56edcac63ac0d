"""A match's result, from the dev arm's side."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from crucible.matches.spec import MatchSpec
from crucible.matches.tally import ARMS, Conclusion, Tally
from crucible.report.words import Table, count
from crucible.report.workers import WorkerShare, shares_table, worker_shares
from crucible.stats.elo import Estimate
from crucible.stats.sprt import Sprt, Verdict
from crucible.store import Store
from crucible.store.matches import Match
from crucible.studies.records import Stage

Json = dict[str, Any]

_RESTART_REASONS = {
    Conclusion.BIASED_ADJUDICATION: "its errors favoured one arm",
    Conclusion.WRONG_ADJUDICATION: "it was wrong in more than a tenth of the games that it ended",
    Conclusion.HIDDEN_BY_ADJUDICATION: "the arms differed only after it had ended the games",
}


@dataclass(frozen=True)
class Figures:
    """What pair counts alone determine."""

    pentanomial: Sequence[int]
    llr: float | None
    sprt: Sprt | None

    @cached_property
    def estimate(self) -> Estimate:
        return Estimate.of(self.pentanomial)

    def as_json(self) -> Json:
        return {
            "games": 2 * sum(self.pentanomial),
            "pentanomial": list(self.pentanomial),
            **asdict(self.estimate),
            "llr": self.llr,
            "llr_bounds": list(self.sprt.bounds) if self.sprt else None,
            "sprt": asdict(self.sprt) if self.sprt else None,
        }

    @property
    def elo_text(self) -> str:
        elo, error = self.estimate.elo, self.estimate.elo_error
        return "n/a" if elo is None else f"{elo:+z.1f} ± " + ("n/a" if error is None else f"{error:.1f}")

    @property
    def los_text(self) -> str:
        return "n/a" if self.estimate.los is None else f"{self.estimate.los:.1%}"

    def place_of(self, llr: float) -> float:
        """From 0 at the lower bound to 1 at the upper."""
        lower, upper = self.sprt.bounds if self.sprt else (-1, 1)
        return min(1.0, max(0.0, (llr - lower) / (upper - lower)))

    @property
    def llr_text(self) -> str:
        if self.sprt is None:
            return ""
        lower, upper = self.sprt.bounds
        return f"{self.llr or 0:z.2f} ({lower:.2f}, {upper:.2f}) {self.sprt}"

    def rows(self) -> list[tuple[str, str]]:
        nelo = self.estimate.nelo
        return [
            ("Elo", f"{self.elo_text} (95%)" + ("" if nelo is None else f", nElo {nelo:+z.1f}")),
            ("LOS", self.los_text),
            ("LLR", self.llr_text),
            ("Pairs", f"{list(self.pentanomial)} (LL, LD, DD or WL, DW, WW)"),
        ]


@dataclass(frozen=True)
class Result:
    tally: Tally
    spec: MatchSpec | None = None
    stage: Stage | None = None
    abandoned: Tally | None = None
    options: Sequence[dict[str, str]] = ()
    """What dev and base ran under."""

    @classmethod
    def of(cls, store: Store, stage: Stage) -> "Result":
        match = store.matches.get(stage.match_id)
        abandoned = store.matches.get(stage.abandoned_match_id).tally if stage.abandoned_match_id else None
        return cls(stage.result or match.tally, match.spec, stage, abandoned, match.options)

    @classmethod
    def of_match(cls, match: Match) -> "Result":
        """As it stands now, for a study that keeps no stage of it."""
        return cls(match.tally, match.spec, options=match.options)

    @cached_property
    def figures(self) -> Figures:
        return Figures(self.tally.pentanomial, self.tally.llr, self.spec.bar.sprt if self.spec else None)

    @cached_property
    def workers(self) -> list[WorkerShare]:
        return worker_shares(self.tally)

    @property
    def workers_table(self) -> Table:
        return shares_table(self.workers)

    @property
    def conclusion(self) -> Conclusion | None:
        """Only what the study has taken note of: a match may conclude a moment before that."""
        return self.tally.conclusion if self.stage and self.stage.result else None

    @property
    def verdict(self) -> Verdict | None:
        asked_no_question = self.figures.sprt is None and self.conclusion == Conclusion.BUDGET
        return None if self.conclusion is None or asked_no_question else self.tally.verdict

    def as_json(self) -> Json:
        tally, bar = self.tally, self.spec.bar if self.spec else None
        return {
            **self.figures.as_json(),
            "wins": tally.wins,
            "draws": tally.draws,
            "losses": tally.losses,
            "verdict": self.verdict,
            "conclusion": self.conclusion,
            "reason": self.reason or None,
            "faults": {arm: tally.faults_seen(arm) for arm in ARMS},
            "faults_by_kind": tally.faults,
            "faults_after_adjudication": tally.late_faults,
            "book_laps": tally.laps,
            "adjudication": {
                "enabled": bool(bar and bar.rules.adjudication),
                "games": tally.adjudicated,
                "audited": tally.audit.games,
                "wrong_for": {"dev": tally.audit.wrong_for_dev, "base": tally.audit.wrong_for_base},
                "dropped_because": self._restart_reason,
            },
            "workers": [asdict(share) for share in self.workers],
            "limit": str(bar.rules.limit) if bar else None,
            "book": bar.book_name if bar else None,
            "options": dict(zip(ARMS, self.options, strict=False)) or None,
            "max_games": self.stage.max_games if self.stage else None,
        }

    @property
    def wdl_text(self) -> str:
        return f"{self.tally.wins}/{self.tally.draws}/{self.tally.losses}"

    @property
    def summary(self) -> str:
        """The figures on one line."""
        figures = self.figures
        parts = [f"{self.tally.games} games", f"W/D/L {self.wdl_text}"]
        parts += [f"Elo {figures.elo_text}", f"LOS {figures.los_text}"]
        parts += [f"LLR {figures.llr_text}"] if figures.sprt else []
        parts += [f"faults: {self.tally.faults_text}"] if self.tally.faults_text else []
        return ", ".join(parts)

    @property
    def reason(self) -> str:
        """Why it ended without accepting a hypothesis."""
        blame = (
            "Both arms are at fault"
            if self.tally.arm_at_fault == "both"
            else f"The {self.tally.arm_at_fault} arm is at fault"
        )
        mirrored = " Every pair was mirrored: the arms played the same moves." if self.tally.all_mirrored else ""
        match self.conclusion:
            case Conclusion.BUDGET if self.figures.sprt:
                return f"It reached max_games with no verdict.{mirrored} {self.held_text}".strip()
            case Conclusion.END_OF_BOOK:
                return (
                    f"The book ran out after {count(self.tally.pairs, 'opening')}. Under a node or depth limit, "
                    f"a replayed opening would be a copy of its first games, not new evidence.{mirrored} "
                    f"{self.held_text}"
                ).strip()
            case Conclusion.EQUAL_PLAY:
                return (
                    f"Equal play: all {self.tally.pairs} pairs were mirrored, with the same moves from both arms. "
                    "The change was never exercised at this limit."
                )
            case Conclusion.MOSTLY_FAULTS:
                return f"{blame}: most games ended in a fault ({self.tally.faults_text})."
            case Conclusion.DECIDED_BY_FAULTS:
                return f"{blame}: crashes, hangs or illegal moves decided the result ({self.tally.faults_text})."
        return ""

    @property
    def held_text(self) -> str:
        """Why an LLR that is past its bound has given no verdict."""
        tally, sprt = self.tally, self.figures.sprt
        is_past = sprt and sprt.verdict(tally.llr or 0.0, tally.games) and not tally.all_mirrored
        if not is_past or tally.conclusion not in (None, Conclusion.BUDGET, Conclusion.END_OF_BOOK):
            return ""
        return (
            f"The LLR is past its bound, but adjudication was wrong in {tally.audit.wrong} of the {tally.audit.games} "
            "games that were checked, so the verdict waits for more checks. `adjudication = false` needs none."
        )

    @property
    def laps_text(self) -> str:
        return bool(self.tally.laps) * (
            f"The book ran out, so openings were played up to {self.tally.laps + 1} times. Games from one opening "
            "are alike, which makes the result look surer than it is. Use a larger book."
        )

    def rows(self) -> list[tuple[str, str]]:
        return [
            ("Games", f"{self.tally.games}, W/D/L {self.wdl_text}"),
            *self.figures.rows(),
            *self.condition_rows(),
        ]

    def condition_rows(self) -> list[tuple[str, str]]:
        return [
            ("Played at", self._conditions_text),
            ("Book", self.laps_text),
            ("Adjudication", self._audit_text),
            ("Faults", self.tally.faults_text or "none"),
        ]

    def paste_block(self) -> str:
        """For a commit message, in OpenBench's layout."""
        assert self.spec is not None
        tally, estimate, sprt, limit = (
            self.tally,
            self.figures.estimate,
            self.figures.sprt,
            self.spec.bar.rules.limit,
        )
        elo, error = ("n/a" if value is None else f"{value:z.2f}" for value in (estimate.elo, estimate.elo_error))
        if limit.base_ms is not None:
            control = f"{limit.base_ms / 1000}+{limit.increment_ms / 1000:.{3 if limit.increment_ms % 10 else 2}f}s"
        else:
            control = (
                f"N={limit.nodes}" if limit.nodes else f"D={limit.depth}" if limit.depth else f"MT={limit.movetime_ms}"
            )
        options = {name.casefold(): value for name, value in self.options[0].items()}
        setting = f"{control} Threads={options.get('threads', 1)}"
        setting += f" Hash={options['hash']}MB" if "hash" in options else ""
        lines = [f"Elo   | {elo} +- {error} (95%)", f"{'SPRT ' if sprt else 'Conf '} | {setting}"]
        if sprt:
            lower, upper = sprt.bounds
            model = " logistic" if sprt.model == "logistic" else ""
            lines.append(
                f"LLR   | {tally.llr or 0:.2f} ({lower:.2f}, {upper:.2f}) [{sprt.elo0:.2f}, {sprt.elo1:.2f}]{model}"
            )
        lines.append(f"Games | N: {tally.games} W: {tally.wins} L: {tally.losses} D: {tally.draws}")
        return "\n".join([*lines, f"Penta | {tally.pentanomial}"])

    @property
    def _conditions_text(self) -> str:
        if self.spec is None:
            return ""
        bar = self.spec.bar
        dev, base = self.options
        shared = [f"{name}={value}" for name, value in sorted(dev.items() & base.items())]
        return ", ".join([str(bar.rules.limit), *(["Chess960"] * bar.rules.chess960), f"book {bar.book_name}", *shared])

    @property
    def _restart_reason(self) -> str | None:
        return _RESTART_REASONS[self.abandoned.conclusion] if self.abandoned and self.abandoned.conclusion else None

    @property
    def _audit_text(self) -> str:
        if self.abandoned:
            return f"off: the match started again after {self.abandoned.games} games, because {self._restart_reason}"
        if self.spec is None or self.spec.bar.rules.adjudication is None:
            return "off"
        audit = self.tally.audit
        return (
            f"ended {count(self.tally.adjudicated, 'game')}; of {audit.games} played out to check, it was wrong "
            f"{audit.wrong_for_dev} in dev's favour and {audit.wrong_for_base} in base's"
        )

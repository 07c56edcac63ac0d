"""A tuning run: where the values have got to, and the test of them."""

from functools import cached_property

from crucible.report.experiment import ExperimentView
from crucible.report.plot import sparkline
from crucible.report.result import Json
from crucible.report.view import View
from crucible.report.words import Table, count
from crucible.stats.spsa import Parameter
from crucible.store.codec import decode
from crucible.store.studies import State
from crucible.studies.records import TuneProgress, TuneRequest

_VALUES_ON_A_LINE = 4


class TuneView(View):
    @cached_property
    def request(self) -> TuneRequest:
        return decode(TuneRequest, self.study.request)

    @cached_property
    def progress(self) -> TuneProgress:
        return decode(TuneProgress, self.study.progress)

    @property
    def default_name(self) -> str:
        parameters = self.request.parameters
        what = parameters[0].name if len(parameters) == 1 else count(len(parameters), "parameter")
        return f"Tune {what} at {self.request.ref}"

    @property
    def history(self) -> list[tuple[int, list[float]]]:
        """Games played, and each parameter's value then."""
        return self.progress.history or [(0, [each.start for each in self.request.parameters])]

    @property
    def match_ids(self) -> list[int]:
        return [self.progress.stage.match_id] if self.progress.stage else []

    @property
    def seconds_left(self) -> float | None:
        return self.activity.seconds_left

    @cached_property
    def test(self) -> ExperimentView | None:
        study = self.progress.test_id and self.store.studies.get(self.progress.test_id)
        return ExperimentView.of(self.store, study) if study else None

    @property
    def headline(self) -> str:
        games, values = self.history[-1]
        if not games:
            return self.study.state
        moved = self.furthest_moved()
        shown = [f"{p.name} {p.text(p.start)} → {p.text(values[n])}" for n, p in moved[:_VALUES_ON_A_LINE]]
        more = [f"and {len(moved) - len(shown)} more"] * (len(moved) > len(shown))
        return ", ".join([f"{games:,} of {2 * self.request.pairs:,} games", *shown, *more])

    def furthest_moved(self) -> list[tuple[int, Parameter]]:
        """Each parameter with its place, by how many of its own steps it has moved."""
        values = self.history[-1][1]
        return sorted(enumerate(self.request.parameters), key=lambda m: -abs(values[m[0]] - m[1].start) / m[1].c_end)

    def facts(self) -> list[tuple[str, str]]:
        if self.test:
            test = self.test
            state = f"{test.status}, {test.headline}" if test.result.tally.pairs else test.status
            return [("Test", f"#{test.study.id}, tuned against original: {state}"), ("Next", test.next_step)]
        return [("Test", "none: no value moved" * (self.study.state == State.FINISHED))]

    def tables(self) -> list[Table]:
        body = [
            [
                p.name,
                p.text(p.start),
                f"{self.history[-1][1][n]:.6g}",
                sparkline([v[n] for _, v in self.history], p.c_end),
            ]
            for n, p in enumerate(self.request.parameters)
        ]
        return [Table("Values", ["Parameter", "Start", "Now", "Course"], body)]

    def listings(self) -> list[tuple[str, str]]:
        values = list(zip(self.request.parameters, self.history[-1][1], strict=True))
        options = ", ".join(f'"{each.name}" = {each.text(value)}' for each, value in values)
        return [
            (
                "Values, as OpenBench prints them",
                "\n".join(f"{each.name}, {each.text(value)}" for each, value in values),
            ),
            ("For crucible.toml", f"options = {{ {options} }}"),
        ]

    def as_json(self) -> Json:
        games, values = self.history[-1]
        return {
            **super().as_json(),
            "commit": self.study.subject,
            "games": games,
            "max_games": 2 * self.request.pairs,
            "values": {p.name: p.settled(value) for p, value in zip(self.request.parameters, values, strict=True)},
            "start": {each.name: each.settled(each.start) for each in self.request.parameters},
            "experiment": self.progress.test_id,
            "summary": self.headline,
        }

    def full_json(self) -> Json:
        names = [each.name for each in self.request.parameters]
        history = [{"games": games, "values": dict(zip(names, values, strict=True))} for games, values in self.history]
        return {**self.as_json(), "history": history}

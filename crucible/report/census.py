"""A census: what was compared, what differed and how to see it again."""

from functools import cached_property

from crucible.matches.spec import option_differences
from crucible.report.result import Json
from crucible.report.view import View
from crucible.report.words import count
from crucible.scheduler import Lane
from crucible.store.codec import decode
from crucible.store.studies import OPEN, State
from crucible.studies.census_records import CensusProgress, CensusRequest, Example, Search

NOT_EXAMINED = "time management, threads, pondering, deeper searches, and whatever carries over from move to move"

_STATUS = {
    Search.SAME: "same search",
    Search.CHANGED: "search changed",
    Search.NON_DETERMINISTIC: "non-deterministic",
    Search.INCOMPLETE: "incomplete",
}


class CensusView(View):
    @cached_property
    def request(self) -> CensusRequest:
        return decode(CensusRequest, self.study.request)

    @cached_property
    def progress(self) -> CensusProgress:
        return decode(CensusProgress, self.study.progress)

    @property
    def default_lane(self) -> Lane:
        return Lane.EXPERIMENT if self.request.is_scheduled else Lane.MANUAL

    @property
    def default_name(self) -> str:
        request = self.request
        if request.feature:
            return f"Census without {request.feature}"
        options = option_differences(*(arm.all_options for arm in request.arms))
        return ", ".join([f"Census {request.base_ref} → {request.dev_ref}", *options])

    @property
    def search(self) -> Search | None:
        """Only once it has ended."""
        return self.progress.search if self.study.state in (State.FINISHED, State.FAILED) else None

    @property
    def status(self) -> str:
        is_told = self.study.state == State.FINISHED or self.search == Search.NON_DETERMINISTIC
        return _STATUS[self.search] if self.search and is_told else self.study.state

    @property
    def is_worth_a_notice(self) -> bool:
        return super().is_worth_a_notice and not self.request.feature

    @property
    def changed_share(self) -> float | None:
        is_known = self.search in (Search.SAME, Search.CHANGED) and self.progress.compared
        return self.progress.mismatched / self.progress.compared if is_known else None

    @property
    def speed_text(self) -> str:
        if self.progress.speed is None:
            return ""
        ratio, low, high = self.progress.speed
        reading = "dev is faster" if low > 1 else "dev is slower" if high < 1 else "no difference shows"
        return f"{ratio:.3f}x (95%: {low:.3f} to {high:.3f}), so {reading}"

    @property
    def headline(self) -> str:
        progress = self.progress
        if not progress.scanned:
            return self.study.state if self.study.state in OPEN else "No position was scanned."
        scanned = f"{progress.scanned:,}" + f" of {self.request.size:,}" * (progress.scanned < self.request.size)
        parts = [f"{scanned} positions scanned", f"{progress.compared:,} compared at depth {progress.depth}"]
        parts += [f"{progress.mismatched:,} mismatched"] + [f"speed {self.speed_text}"] * bool(progress.speed)
        return ", ".join(parts)

    def facts(self) -> list[tuple[str, str]]:
        request, progress = self.request, self.progress
        caveats = {
            Search.NON_DETERMINISTIC: "An arm disagrees with itself, so no difference can be put down to the change.",
            Search.INCOMPLETE: "No answer differed, but an engine crashed or timed out." * bool(progress.compared),
        }
        return [
            ("Dev", self.study.subject[:12]),
            ("Base", request.base_commit[:12]),
            ("Note", " ".join(filter(None, [request.note, self.search and caveats.get(self.search)]))),
            ("Suite", f"{request.suite_name}, {count(request.size, 'position')}"),
            ("Skipped", ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in progress.skipped.items()) or "none"),
            ("Differing", ", ".join(f"{part} in {n:,}" for part, n in progress.differing.items() if n)),
            ("Executables", "byte for byte the same" * progress.is_identical),
            ("Not examined", "node counts, which the engine does not give; " * progress.lacks_nodes + NOT_EXAMINED),
        ]

    def listings(self) -> list[tuple[str, str]]:
        found = [(f"Line {e.line}, {e.what.replace('_', ' ')}: {e.detail}", self._script(e)) for e in self._examples]
        if any(text for _, text in found):
            binaries = (f"{arm}: {path}" for arm, path in zip(("dev", "base"), self.progress.binaries, strict=False))
            found.append(
                ("To reproduce, start each engine in its own folder and type those lines", "\n".join(binaries))
            )
        return found

    def as_json(self) -> Json:
        request, progress = self.request, self.progress
        return {
            **super().as_json(),
            "dev_commit": self.study.subject,
            "played_commit": request.played_commit,
            "base_commit": request.base_commit,
            "feature": request.feature,
            "depth": progress.depth,
            "suite": request.suite_name,
            "search": self.search,
            "scanned": progress.scanned,
            "compared": progress.compared,
            "mismatched": progress.mismatched,
            "differing": progress.differing,
            "skipped": progress.skipped,
            "identical": progress.is_identical,
            "speed_ratio": progress.speed and progress.speed[0],
            "speed_interval": progress.speed and list(progress.speed[1:]),
            "not_examined": NOT_EXAMINED,
            "summary": self.headline,
        }

    def full_json(self) -> Json:
        examples = [
            {"line": each.line, "kind": each.what, "detail": each.detail, "commands": self._script(each).splitlines()}
            for each in self._examples
        ]
        return {**self.as_json(), "examples": examples, "binaries": self.progress.binaries}

    @property
    def _examples(self) -> list[Example]:
        return sorted(self.progress.examples, key=lambda each: (each.what != "mismatch", each.line))

    def _script(self, example: Example) -> str:
        if not example.commands:
            return ""
        dev, base = self.progress.options
        setup = [
            f"setoption name {name} value {value}" + ("" if (name, value) in other else f"   ({arm} only)")
            for arm, options, other in (("dev", dev, base), ("base", base, dev))
            for name, value in options
        ]
        return "\n".join(["uci", *dict.fromkeys(setup), "ucinewgame", "isready", *example.commands])

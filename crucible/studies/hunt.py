"""Which commit made the engine worse? Confirms a drop, then plays where the posterior learns most."""

import math
from dataclasses import replace

from crucible.config import Config
from crucible.errors import CrucibleError, InputError
from crucible.matches.tally import FAILURES, UNSOUND_ADJUDICATION
from crucible.scheduler import Lane
from crucible.source.changes import ref_label
from crucible.source.history import line_of_commits
from crucible.source.mirror import Mirror
from crucible.stats.changepoint import Belief, Probe, believe, plausible_drops
from crucible.stats.elo import TYPICAL_PAIR_DEVIATION, elo_of
from crucible.stats.forecast import t_of
from crucible.stats.llr import Floats
from crucible.stats.sprt import Sprt, Verdict
from crucible.store.codec import decode, encode
from crucible.store.studies import State, Study
from crucible.studies.lab import Lab, make_arm
from crucible.studies.links import CannotPlay, Linker, find_link
from crucible.studies.records import HUNT, Finding, HuntProgress, HuntRequest, Link, Setup, Span
from crucible.studies.steering import clean_name

# Two matches between the same arms may be pooled while they are unlikely to share many openings.
_SMALL_SHARE_OF_BOOK = 0.2


def prepare_hunt(config: Config, mirror: Mirror, good_ref: str, bad_ref: str, profile: str | None, name: str) -> Study:
    """Fetch, and return a study that is ready to be stored. Raises CrucibleError."""
    cleaned, _ = clean_name(name), config.conditions(profile)
    mirror.fetch()
    good, bad = mirror.resolve(good_ref), mirror.resolve(bad_ref)
    if good == bad or not mirror.holds(bad, good):
        raise InputError(f"--good must be an ancestor of --bad, and {good_ref} does not come before {bad_ref}.")
    request = HuntRequest(ref_label(good_ref, good), ref_label(bad_ref, bad), profile)
    progress = HuntProgress(line=line_of_commits(mirror, bad, good))
    return Study(
        kind=HUNT,
        engine=mirror.engine.name,
        subject=bad,
        name=cleaned,
        request=encode(request),
        progress=encode(progress),
    )


def drops_for(test: Sprt) -> Floats:
    return plausible_drops(-t_of(test.elo0, test) * TYPICAL_PAIR_DEVIATION / 2)


class Hunt:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.request = decode(HuntRequest, study.request)
        self.progress = decode(HuntProgress, study.progress)

    def advance(self, lab: Lab) -> tuple[State, str]:
        lab.lane, progress = Lane.HUNT, self.progress
        mirror = Mirror(lab.site.data_dir, lab.engine(self.study.engine))
        if progress.setup is None or progress.confirmation is None:
            conditions = lab.config.conditions(self.request.profile)
            arm = make_arm(mirror.build(self.study.subject), conditions, mirror.engine.options)
            bar = replace(lab.bar(conditions), sprt=conditions.sprt.test().non_regression())
            progress.setup, progress.max_pairs = Setup(arm, bar), conditions.max_games // 2
            progress.confirmation = Link(progress.line[0].commit, self.study.subject)
        linker, test = Linker(lab, mirror, progress.setup), progress.setup.bar.sprt
        assert test is not None
        progress.finding = self._confirm(linker, progress.confirmation, test)
        while progress.finding is None:
            self._play_step(linker)
            progress.finding = self._think(lab, linker, test)
        return State.FINISHED, ""

    def _confirm(self, linker: Linker, link: Link, test: Sprt) -> Finding | None:
        if all(revision.only_ignored for revision in self.progress.line[1:]):
            return Finding.NO_DROP
        try:
            tally = linker.play(link, self.progress.max_pairs, test)
        except CannotPlay as error:
            end = "good" if error.commit == link.base else "bad"
            raise CrucibleError(f"The {end} commit, {error.commit[:8]}, {error}") from error
        if tally is None or tally.verdict == Verdict.H1 or tally.all_mirrored:
            return Finding.NO_DROP
        return None if tally.verdict == Verdict.H0 else Finding.UNCONFIRMED

    def _play_step(self, linker: Linker) -> None:
        progress = self.progress
        if progress.step:
            base, dev, pairs = progress.step
            try:
                linker.play(find_link(progress.links, base, dev), pairs, None)
            except CannotPlay as error:
                if error.commit in (progress.line[0].commit, self.study.subject):
                    raise CrucibleError(f"The commit {error.commit[:8]} {error}") from error
                progress.unplayable[error.commit] = str(error)
            progress.step = None

    def _think(self, lab: Lab, linker: Linker, test: Sprt) -> Finding | None:
        """Update the posterior. Return the finding, or choose the next step."""
        progress, confidence = self.progress, 1 - min(test.alpha, test.beta)
        points, suspects = progress.steps()
        if not suspects:
            return Finding.NO_DROP
        probes = self._evidence(lab, linker, points)
        belief = believe([len(each) for each in suspects], probes, drops_for(test))
        self._note(belief, suspects, confidence)
        if belief.no_drop >= confidence:
            return Finding.NO_DROP
        if (step := belief.culprit(confidence)) is not None:
            progress.suspects, progress.confidence = suspects[step], float(belief.steps[step])
            return Finding.CULPRIT if len(suspects[step]) == 1 else Finding.RANGE
        older, newer, pairs = belief.next_probe({point for probe in probes for point in (probe.older, probe.newer)})
        link = find_link(progress.links, points[older][-1], points[newer][0])
        # As many games as a plain bisection could have spent.
        room = progress.max_pairs * math.ceil(math.log2(len(progress.line))) - sum(
            each.pairs for each in progress.links
        )
        if link.is_over or room <= 0:
            return Finding.OUT_OF_GAMES
        progress.step = link.base, link.dev, link.pairs + min(pairs, room)
        return None

    def _note(self, belief: Belief, suspects: list[list[str]], confidence: float) -> None:
        progress, likely = self.progress, belief.narrowest_range(confidence)
        progress.posterior = {
            commit: float(chance) / len(commits)
            for chance, commits in zip(belief.steps, suspects, strict=True)
            for commit in commits
        }
        progress.suspects = [commit for step in likely for commit in suspects[step]]
        progress.confidence = float(belief.steps[likely.start : likely.stop].sum())
        progress.drop_elo = elo_of(0.5 - belief.drop)

    def _evidence(self, lab: Lab, linker: Linker, points: list[list[str]]) -> list[Probe]:
        """Every stored match between these commits under these rules, whichever study played it."""
        assert self.progress.setup is not None
        bar = self.progress.setup.bar
        # A revert gives two points the same tree, and a match then speaks for both.
        places: dict[str, set[int]] = {}
        for n, commits in enumerate(points):
            for commit in commits:
                places.setdefault(linker.arm(commit).key, set()).add(n)
        found: dict[tuple[int, int], list[list[int]]] = {}
        self.progress.evidence = []
        for match in lab.store.matches.between(places.keys()):
            theirs = match.spec.bar
            same_rules = replace(theirs.rules, adjudication=None) == replace(bar.rules, adjudication=None)
            is_sound = match.tally.conclusion not in FAILURES | UNSOUND_ADJUDICATION
            ends = [(base, dev) for base in places[match.spec.base.key] for dev in places[match.spec.dev.key]]
            # Its games must count once, so it is taken for the nearest two that are in order, if any are.
            base, dev = min(ends, key=lambda pair: (pair[0] >= pair[1], abs(pair[1] - pair[0])))
            if same_rules and theirs.book == bar.book and is_sound and match.tally.pairs and base != dev:
                counts = match.tally.pentanomial[:: 1 if base < dev else -1]
                found.setdefault((min(base, dev), max(base, dev)), []).append(counts)
                self.progress.evidence.append(Span(match.id, 0, match.tally.pairs))
        fresh = math.inf if bar.rules.limit.is_timed else _SMALL_SHARE_OF_BOOK * lab.site.shelf.open(bar.book).size
        return [Probe(older, newer, _pooled(rows, fresh)) for (older, newer), rows in found.items()]


def _pooled(rows: list[list[int]], fresh_openings: float) -> list[int]:
    if sum(map(sum, rows)) > fresh_openings:
        return max(rows, key=sum)
    return [sum(column) for column in zip(*rows, strict=True)]

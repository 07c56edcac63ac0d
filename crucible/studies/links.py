"""Matches between two commits of one engine, under one set-up: what timelines and hunts are made of."""

from dataclasses import replace

from crucible.matches.spec import Arm, Build, MatchSpec
from crucible.matches.tally import FAILURES, Conclusion, Tally
from crucible.source.mirror import Mirror
from crucible.stats.sprt import Sprt
from crucible.studies.lab import ArmError, Lab
from crucible.studies.records import Link, Setup, Stage


class CannotPlay(Exception):
    """A commit does not build, start or finish its games."""

    def __init__(self, commit: str, reason: str) -> None:
        super().__init__(reason)
        self.commit = commit


class Linker:
    def __init__(self, lab: Lab, mirror: Mirror, setup: Setup) -> None:
        self._lab, self._mirror, self._setup = lab, mirror, setup

    def arm(self, commit: str) -> Arm:
        model = self._setup.arm
        assert isinstance(model.program, Build)
        tree = str(self._mirror.commit(commit).tree_id)
        return replace(model, program=replace(model.program, commit=commit, tree=tree))

    def play(self, link: Link, pairs: int, sprt: Sprt | None) -> Tally | None:
        """Bring a link up to this many pairs. None if its arms are identical. Raises Pending or CannotPlay."""
        lab, bar = self._lab, replace(self._setup.bar, sprt=sprt)
        arms = self.arm(link.dev), self.arm(link.base)
        match = None if link.match_id is None else lab.store.matches.get(link.match_id)
        # A long link becomes one between neighbours, and needs a verdict, when all between them are bridged.
        if match is None or match.spec.bar.sprt != sprt:
            match, link.pairs = lab.store.matches.find_or_add(MatchSpec(*arms, bar)), 0
        stage = Stage(match.id, 2 * pairs)
        try:
            if not match.started and lab.are_identical(arms, bar.rules):
                link.is_identical = link.is_over = True
                return None
            tally = lab.play(stage, 2 * pairs)
        except ArmError as error:
            raise CannotPlay(link.base if error.is_base else link.dev, error.cause) from error
        finally:
            link.match_id = stage.match_id
        if tally.conclusion in FAILURES:
            culprit = link.base if tally.arm_at_fault == "base" else link.dev
            link.is_over = link.has_failed = True
            raise CannotPlay(culprit, f"faults too often: {tally.faults_text}")
        link.pairs, link.is_over = tally.pairs, tally.conclusion != Conclusion.BUDGET
        return tally


def find_link(links: list[Link], base: str, dev: str) -> Link:
    """The link between two commits, which is added to the list if it is new."""
    found = next((link for link in links if link.base == base and link.dev == dev), None)
    if found is None:
        links.append(found := Link(base, dev))
    return found

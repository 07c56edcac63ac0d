"""`crucible worker`, except that it makes up its results at once. Each game has the size of a real one."""

import os
import random

from crucible.__main__ import main
from crucible.cluster.agent import Agent
from crucible.cluster.prepare import Prepare, Ready
from crucible.play.record import Ending, Game, Pair
from crucible.workers.tasks import Played


def run(self: Agent, answer, job: int, task, width: int) -> None:
    if isinstance(task, Prepare):
        return answer(Ready(task.fixture.launches, 1.0), None)
    games = (Game(random.randrange(3), Ending.CHECKMATE, 100, os.urandom(450)) for _ in iter(int, 1))
    return answer(Played([Pair((next(games), next(games)), False, False, 0.001) for _ in task.orders]), None)


if __name__ == "__main__":
    Agent.run = run
    main()

import functools
import os

import pytest
from hypothesis import settings

from tests.support.world import World, fake_engine

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

# Each test starts many Pythons, which should not all compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ.update(
    GIT_CONFIG_GLOBAL=os.devnull,
    GIT_AUTHOR_NAME="Test",
    GIT_AUTHOR_EMAIL="test@localhost",
    GIT_COMMITTER_NAME="Test",
    GIT_COMMITTER_EMAIL="test@localhost",
)


@pytest.fixture
def world(tmp_path):
    folder = tmp_path / "mon moteur é"
    folder.mkdir()
    return World(folder)


@pytest.fixture
def engine(tmp_path):
    return functools.partial(fake_engine, tmp_path)

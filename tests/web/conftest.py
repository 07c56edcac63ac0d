import pytest

from tests.support.showcase import showcase


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    with showcase(tmp_path_factory.mktemp("site")) as world:
        yield world

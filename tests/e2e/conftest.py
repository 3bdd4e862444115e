import pytest

from tests.e2e.compose import Compose
from tests.support.model import ScriptedModel
from tests.support.processes import Deployment


@pytest.fixture(scope="module")
def model(pytestconfig):
    # A container reaches the host by another address than loopback.
    with ScriptedModel("0.0.0.0" if pytestconfig.getoption("compose") else "127.0.0.1") as scripted:
        yield scripted


@pytest.fixture(scope="module")
def system(pytestconfig, tmp_path_factory, model):
    """All five processes on empty databases: under `dayloom up`, or with --compose in containers.

    No token is set, so it has the one that its first start makes.
    """
    kind = Compose if pytestconfig.getoption("compose") else Deployment
    with kind(
        tmp_path_factory.mktemp("system"), DAYLOOM_MIRROR_SCHEDULE="off", DAYLOOM_TOKEN="", **model.env
    ) as running:
        running.up()
        yield running

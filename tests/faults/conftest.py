import pytest

from tests.support.faults import Runtime
from tests.support.model_server import ModelServer, minimal
from tests.support.service import Service


@pytest.fixture(scope="package")
def model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def model(model_server):
    yield model_server
    model_server.default, model_server.delay = minimal, 0


@pytest.fixture(scope="package")
def service(tmp_path_factory, model_server):
    with Service(tmp_path_factory.mktemp("faults"), **model_server.environment) as running:
        yield running


@pytest.fixture
def runtime(service):
    already = len(service.log)
    yield Runtime(service)
    print(service.log[already:])  # Shown if the test has failed.
    assert "cello" not in service.log

import pytest

from memory.providers.embedder import local_embedder

pytest_plugins = ["tests.support.fixtures"]


@pytest.fixture(scope="session", autouse=True)
def embedding_model():
    local_embedder().fetch()

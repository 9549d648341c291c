import pytest
from django.conf import settings

from config.locks import lock
from memory.providers.embedder import local_embedder

pytest_plugins = ["tests.support.fixtures"]


@pytest.fixture(scope="session", autouse=True)
def embedding_model():
    settings.CACHE_DIR.mkdir(parents=True, exist_ok=True)
    with lock(settings.CACHE_DIR / "embedding-model.lock"):  # The tests run in several processes.
        local_embedder().fetch()

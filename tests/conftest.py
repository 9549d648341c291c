import pytest
from django.conf import settings

from config.locks import lock
from memory.providers.embedder import local_embedder

pytest_plugins = ["tests.support.fixtures"]

# Those that start real processes spend much of their time waiting, so they should overlap with the rest.
FIRST = ["faults", "config", "releases", "browser", "cases"]


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Keep the tests that share a service or a browser in one process, in their order."""
    for item in items:
        shares_service = item.path.parent.name == "faults" and item.path.stem != "test_several_machines"
        group = "faults" if shares_service else f"{item.path.parent.name}.{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))
    result = yield
    folders = {folder: place for place, folder in enumerate(FIRST)}
    items.sort(key=lambda item: folders.get(item.path.parent.name, len(FIRST)))
    return result


@pytest.fixture(scope="session", autouse=True)
def embedding_model():
    settings.CACHE_DIR.mkdir(parents=True, exist_ok=True)
    with lock(settings.CACHE_DIR / "embedding-model.lock"):  # The tests run in several processes.
        local_embedder().fetch()

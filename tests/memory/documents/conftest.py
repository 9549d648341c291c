import pytest

from memory.providers.embedder import search_embedder
from tests.support.site import Site


@pytest.fixture
def site(settings):
    settings.DOCUMENTS_ALLOW_PRIVATE = True
    with Site() as running:
        yield running


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the real embedder is given."""
    texts, embed = [], search_embedder().embed
    monkeypatch.setattr(search_embedder(), "embed", lambda batch: texts.extend(batch) or embed(batch))
    return texts

"""The shared cast: two accounts, and Anna, who talks to Acme's general PAL."""

import pytest

from tests.support.api import Api
from tests.support.learner import learner
from tests.support.model_server import model
from tests.support.traces import Traces

__all__ = ["acme", "anna", "learner", "model", "rival"]


@pytest.fixture
def acme(db):
    return Api("Acme")


@pytest.fixture
def rival(db):
    return Api("Rival")


@pytest.fixture
def anna(acme):
    return acme.person("anna")


@pytest.fixture
def traces(acme):
    with Traces(acme) as watching:
        yield watching

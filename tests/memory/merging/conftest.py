import pytest


@pytest.fixture
def guest(acme):
    """Anna, before she signed up."""
    return acme.person("guest-7")

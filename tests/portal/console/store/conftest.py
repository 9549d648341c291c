import pytest

from tests.support.console import Staff


@pytest.fixture
def developer(anna):
    return Staff(anna)


@pytest.fixture
def support(anna):
    return Staff(anna, "support")

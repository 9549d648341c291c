import pytest

from tests.support.center import Visitor


@pytest.fixture
def visitor(anna):
    return Visitor(anna)

import pytest


@pytest.fixture(params=["built-in", "model"])
def either_learner(request):
    """The scripted model writes a summary and learns nothing, so it links nothing either."""
    if request.param == "model":
        request.getfixturevalue("model")

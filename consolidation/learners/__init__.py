"""The two learners, and the choice between them."""

from django.conf import settings

from consolidation.learners.interface import Checkpoint, Learner


def configured_learner(checkpoint: Checkpoint | None = None) -> Learner:
    """A new learner, for one run."""
    # Imported here, so that a process loads only the libraries of the learner it uses.
    if settings.MODEL:
        from consolidation.learners.model import ModelLearner

        return ModelLearner(checkpoint)
    from consolidation.learners.builtin import BuiltInLearner

    return BuiltInLearner()

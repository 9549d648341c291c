from consolidation.learners.builtin.learner import BuiltInLearner

__all__ = ["BuiltInLearner"]

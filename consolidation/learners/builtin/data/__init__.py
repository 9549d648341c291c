"""The word lists and tables of the built-in learner."""

"""Finding the earlier words that a conversation's news overtakes, where its learner linked nothing."""

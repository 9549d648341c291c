"""Finding the subjects that a person keeps coming back to, from the vectors that the index has."""

"""Finding the readings that a person gives about themselves."""

"""A store as one versioned JSON document."""

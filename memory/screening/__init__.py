"""Finding what must not be saved: secrets, off-limits topics and spoken requests."""

"""Bringing a file into a PAL's stores: read it all, then save it record by record."""

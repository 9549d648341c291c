"""Telling an account's own systems what has changed: ids only, signed, and retried."""

"""Transactions, locks, prepared queries, and handing work to the workers."""

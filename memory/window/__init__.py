"""A call's window: its latest turns word for word, and a running summary of the rest."""

"""The workers' side of a call's running summary."""

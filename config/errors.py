class SetupError(Exception):
    """Something the operator has to put right. The message is one sentence that says what to do."""

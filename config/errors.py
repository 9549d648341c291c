from django import db

# Connection lost, out of disk or connections, shutting down.
OUTAGE_STATES = ("08", "53", "57P")


class SetupError(Exception):
    """Something the operator has to put right. The message is one sentence that says what to do."""


def is_outage(error: BaseException | None) -> bool:
    """Whether the database is away, as against a query being at fault."""
    if not isinstance(error, db.OperationalError | db.InterfaceError):
        return False
    state = getattr(error.__cause__, "sqlstate", None)
    return state is None or state.startswith(OUTAGE_STATES)


def database_advice(error: db.Error) -> str:
    cause = " ".join(str(error).partition("\n")[0].rpartition("failed: ")[2].split())
    return (
        f"The database cannot be reached ({cause}): check that PostgreSQL is running and that "
        "DATABASE_URL is right, or unset it to use the local database."
    )

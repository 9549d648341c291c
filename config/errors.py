import errno

from django import db

# Connection lost, out of disk or connections, shutting down.
OUTAGE_STATES = ("08", "53", "57P")
DISK_FULL = "53100"
UNDEFINED_TABLE = "42P01"


class SetupError(Exception):
    """Something the operator has to put right. The message is one sentence that says what to do."""


def is_outage(error: BaseException | None) -> bool:
    """Whether the database is away, as against a query being at fault."""
    if not isinstance(error, db.OperationalError | db.InterfaceError):
        return False
    state = getattr(error.__cause__, "sqlstate", None)
    return state is None or state.startswith(OUTAGE_STATES)


def is_disk_full(error: BaseException | None) -> bool:
    """Ours or the database's."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return isinstance(error, db.Error) and getattr(error.__cause__, "sqlstate", None) == DISK_FULL


def database_advice(error: db.Error) -> str | None:
    """What to tell the operator, if the error is theirs to cure."""
    if getattr(error.__cause__, "sqlstate", None) == UNDEFINED_TABLE:
        return "The database has not been set up for this release: run the start or prepare command first."
    if is_disk_full(error):
        return "The database's disk is full: free some space on it."
    if not is_outage(error):
        return None
    cause = " ".join(str(error).partition("\n")[0].rpartition("failed: ")[2].split())
    return (
        f"The database cannot be reached ({cause}): check that PostgreSQL is running and that "
        "DATABASE_URL is right, or unset it to use the local database."
    )

"""SQL for choosing among tracked events. It reads about one row for each name, however long the history."""

_COUNTS = "NOT superseded AND NOT marked_wrong"


def served(kind: str) -> str:
    """FROM and WHERE, for the store's events of this kind that count at the time asked for."""
    return f"""
        FROM memory_timelineevent
        WHERE store_id = %(store)s AND kind = '{kind}' AND happened_at <= %(at)s AND {_COUNTS}"""


def latest_of_each(kind: str) -> str:
    """A SELECT of the latest event of each name, at the time asked for."""
    # `IS TRUE` keeps PostgreSQL off the index that has `happened_at`, where it would read the whole history.
    rows = f"""
        SELECT id, name, happened_at, outcome, review_on FROM memory_timelineevent
        WHERE store_id = %(store)s AND kind = '{kind}' AND (happened_at <= %(at)s) IS TRUE AND {_COUNTS}"""
    return f"{rows} AND next_at IS NULL UNION ALL {rows} AND next_at > %(at)s"

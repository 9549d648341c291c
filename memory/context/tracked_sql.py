"""SQL for choosing among tracked events. It costs a look-up for each name, however long the history."""


def served(kind: str) -> str:
    """FROM and WHERE, for the store's events of this kind that count at the time asked for."""
    return f"""
        FROM memory_timelineevent
        WHERE store_id = %(store)s AND kind = '{kind}' AND happened_at <= %(at)s
          AND NOT superseded AND NOT marked_wrong"""


def latest_of_each(kind: str) -> str:
    """A SELECT of the latest event of each name: its id, name, happened_at and review_on."""
    names = f"SELECT min(name) FROM memory_timelineevent WHERE store_id = %(store)s AND kind = '{kind}'"
    return f"""
        WITH RECURSIVE names (name) AS (
            {names} UNION ALL SELECT ({names} AND name > names.name) FROM names WHERE names.name IS NOT NULL
        )
        SELECT latest.* FROM names, LATERAL (
            SELECT id, name, happened_at, review_on {served(kind)} AND name = names.name
            ORDER BY happened_at DESC, said_at DESC, id DESC LIMIT 1
        ) AS latest"""

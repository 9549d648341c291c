from contextlib import contextmanager

from django.db import connection


@contextmanager
def statements():
    """The SQL that is run meanwhile. Django's own capture has no text for a prepared statement."""
    seen = []

    def note(execute, sql, *arguments):
        seen.append(sql.strip())
        return execute(sql, *arguments)

    with connection.execute_wrapper(note):
        yield seen

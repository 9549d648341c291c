from django.core.cache import cache
from django.db import connection


def test_the_tests_run_on_postgresql_with_half_precision_vectors(db):
    with connection.cursor() as cursor:
        cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        cursor.execute("SELECT '[3,0]'::halfvec <-> '[0,4]'::halfvec")
        assert cursor.fetchone() == (5.0,)


def test_the_cache_is_kept_in_the_database(db):
    cache.set("shared", 1)
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM throughline_cache")
        assert cursor.fetchone() == (1,)

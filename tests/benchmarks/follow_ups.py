"""Time the list of what is due among 1,000 and 100,000 stores: python -m tests.benchmarks.follow_ups

The same 200 stores have a plan that is due. Every store also has a follow-up that is not: an expired plan,
open matter or goal, a plan that is still ahead, or a goal that was asked about lately. It also prints how
many pages of the database the search for them reads.
"""

import time

from tests.benchmarks import store_list

DUE = 200
EVENTS = """
INSERT INTO memory_timelineevent (id, store_id, kind, text, origin, salience, version, by, period, superseded,
    received_at, said_at, confirmed_at, starts_on, ends_on, recurs_days, follow_up)
SELECT gen_random_uuid(), store, 'plan', 'Has an exam', 'learned', 0.5, 1, 'user', '', false, now(),
    now() - age * interval '1 day', now() - age * interval '1 day', current_date + ahead,
    current_date + ahead, recurs, state
FROM (
    SELECT md5('store' || n)::uuid AS store, shape.*
    FROM generate_series(1, %(size)s) n, LATERAL (VALUES
        (0, 40 + mod(n, 300), -33 - mod(n, 300), NULL, 'waiting'),
        (1, 63 + mod(n, 300), NULL, NULL, 'waiting'),
        (2, 140 + mod(n, 300), NULL, 14, 'waiting'),
        (3, mod(n, 10), 1 + mod(n, 90), NULL, 'waiting'),
        (4, mod(n, 10), NULL, 14, 'asked')
    ) shape (number, age, ahead, recurs, state)
    WHERE number = mod(n, 5)
    UNION ALL (
        SELECT id, 5, 9, -3, NULL, 'waiting' FROM memory_store
        WHERE NOT paused AND group_tag = '' AND pal_id IN (SELECT id FROM memory_pal WHERE memory_mode = 'on')
        ORDER BY created_at DESC LIMIT %(due)s
    )
) events
ORDER BY random()
"""


def fill(size):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from memory.models import Account
    from tests.support.api import Api

    console = store_list.fill(size)
    api = Api(Account.objects.get().name, "read")
    with connection.cursor() as cursor:
        cursor.execute(EVENTS, {"size": size, "due": DUE})
        cursor.execute("ANALYZE memory_timelineevent")
        with CaptureQueriesContext(connection) as queries:
            api.get("/v2/follow-ups")
        (search,) = [query["sql"] for query in queries if "daterange" in query["sql"]]
        cursor.execute(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {search}")
        plan = cursor.fetchone()[0][0]["Plan"]
    pages = plan["Shared Hit Blocks"] + plan["Shared Read Blocks"]
    print(f"{size:,} stores: {pages:,} buffers for {plan['Actual Rows']} rows, by {plan['Node Type']}")
    return api, console


def cases():
    return {"The list": [{}, DUE], "One PAL's": [{"pal_id": "pal-3"}, DUE // 5], "The console": [None, 25]}


def milliseconds(clients, query, least):
    (api, console), began = clients, time.perf_counter()
    response = console.get("/console/follow-ups") if query is None else api.get("/v2/follow-ups", **query)
    taken = (time.perf_counter() - began) * 1000
    found = response.text.count("Has an exam") if query is None else response.json()["total_count"]
    assert least <= found <= DUE, (query, found)
    return taken


if __name__ == "__main__":
    store_list.main(fill=fill, cases=cases, milliseconds=milliseconds)

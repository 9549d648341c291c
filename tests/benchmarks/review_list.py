"""Time the review list among 1,000 and 100,000 stores: python -m tests.benchmarks.review_list

Every store has three facts. One store in five has an observation, one in twenty a pin conflict, and one in
twenty-five a flag.
"""

import time

from tests.benchmarks import store_list

FILL = """
INSERT INTO memory_pinnedmemory (id, store_id, text, author, key, hidden, "order", version, created_at)
SELECT md5('pin' || n)::uuid, md5('store' || n)::uuid, 'Lives in York', 'developer', '', false, 1, 1, now()
FROM generate_series(20, %(size)s, 20) n;

INSERT INTO memory_profilefact (id, store_id, text, origin, basis, salience, confirmed_at, received_at,
    version, section, subject, attribute, essential, mentions, valid_from, ended, contradicts_id)
SELECT md5('fact' || n || '.' || k)::uuid, md5('store' || n)::uuid, 'Fact ' || k, 'learned',
    CASE WHEN k = 1 AND mod(n, 5) = 0 THEN 'observed' ELSE 'said' END, 0.5, now(),
    now() - n * interval '1 minute', 1, 'background', '', '', false, 1, now(), '',
    CASE WHEN k = 2 AND mod(n, 20) = 0 THEN md5('pin' || n)::uuid END
FROM generate_series(1, %(size)s) n, generate_series(1, 3) k;

INSERT INTO memory_flag (id, account_id, store_id, fact_id, by, reason, created_at)
SELECT gen_random_uuid(), %(account)s, md5('store' || n)::uuid, md5('fact' || n || '.3')::uuid, 'staff',
    'Looks wrong', now() - n * interval '1 minute'
FROM generate_series(25, %(size)s, 25) n;

ANALYZE;
"""


def fill(size):
    from django.db import connection

    from memory.models import Account

    client, values = store_list.fill(size), {"size": size}
    values["account"] = Account.objects.get().id
    with connection.cursor() as cursor:
        for statement in FILL.split(";")[:-1]:
            cursor.execute(statement, values)
    return client


def cases():
    return {"Flags": ["flags"], "Pin conflicts": ["conflicts"], "Observations": ["observations"]}


def milliseconds(client, show):
    began = time.perf_counter()
    response = client.get("/console/review", {"show": show})
    taken = (time.perf_counter() - began) * 1000
    assert response.text.count('<li class="row top">') == 25, show
    return taken


if __name__ == "__main__":
    store_list.main(fill=fill, cases=cases, milliseconds=milliseconds)

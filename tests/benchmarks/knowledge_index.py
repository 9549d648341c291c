"""Three ways to find the 20 passages nearest in meaning, from one vector for each passage.

    python -m tests.benchmarks.knowledge_index XQUAD MANUALS

The product's scan of sign bits, beside pgvector's exact scan and its HNSW index with the default settings.
"""

import statistics
import time

from tests.benchmarks import bench
from tests.benchmarks.knowledge_data import account_with, arguments, dimensions, read_articles

NEAREST = 20


def main():
    given = arguments(__doc__).parse_args()
    bench.set_up(given.folder)

    from django.db import connection

    from memory.knowledge.candidates import find_candidates
    from memory.knowledge.scope import Scope
    from memory.knowledge.search import EFFORTS
    from memory.knowledge.vectors import unit, unpack_vectors
    from memory.models import DocumentPassage
    from memory.search.corpus import fetch_with_vectors, half_vector
    from memory.search.query import embed_query

    articles, size = read_articles(given.xquad), dimensions()
    account = account_with(f"articles among {given.others:,}", articles, given.manuals, given.others).account
    passages = DocumentPassage.objects.filter(document__account=account)
    texts = dict(passages.values_list("id", "text"))
    stored = list(passages.values_list("id", "document__tags", "vectors"))
    asked = [(embed_query(each["question"]), each["answer"]) for one in articles for each in one["questions"]]
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE IF EXISTS trial")
        cursor.execute(f"CREATE TABLE trial (id bigint, tag text, vector halfvec({size}))")
    try:
        with connection.cursor() as cursor, cursor.copy("COPY trial FROM STDIN") as copy:
            for id, (tag,), packed in stored:
                copy.write_row([id, tag, str(unit(unpack_vectors(bytes(packed), size).sum(axis=0)).tolist())])

        def by_pgvector(vector, tags):
            only = f"WHERE tag = '{tags[0]}'" if tags else ""
            sql = f"SELECT id FROM trial {only} ORDER BY vector <#> %(vector)s::halfvec LIMIT {NEAREST}"
            return [id for (id,) in fetch_with_vectors(sql, {"vector": half_vector(vector)})]

        def by_signs(vector, tags):
            scope = Scope(account.id, document_tags=tags)
            return find_candidates(scope, [], vector, EFFORTS[scope.strategy].segments).best(NEAREST)

        def row(name, find):
            found, times = [], []
            for vector, answer in asked:
                began = time.perf_counter()
                ids = find(vector, ())
                times.append(1000 * (time.perf_counter() - began))
                found.append(any(answer in texts[id] for id in ids))
            # A question about the manuals, in a scope that leaves them out.
            left = len(find(embed_query("How do I create an index on a table?"), ["article"]))
            return [name, statistics.median(times), 100 * statistics.fmean(found), left]

        rows = [row("Sign bits", by_signs), row("Exact", by_pgvector)]
        with connection.cursor() as cursor:
            began = time.perf_counter()
            cursor.execute(
                "CREATE INDEX ON trial USING hnsw (vector halfvec_ip_ops); SET enable_seqscan = off"
            )
        rows.append(row(f"HNSW, built in {time.perf_counter() - began:.0f} s", by_pgvector))
    finally:
        with connection.cursor() as cursor:
            cursor.execute("DROP TABLE trial")
    bench.print_table(["Index", "Median, ms", "Answer among them, %", "Passages found under a filter"], rows)


if __name__ == "__main__":
    main()

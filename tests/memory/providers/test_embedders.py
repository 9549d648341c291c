from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from memory.models import Passage, Turn
from memory.providers.embedder import MINILM, EmbedderUnavailable, RemoteEmbedder, search_embedder
from memory.search import index
from memory.search.index import embed_missing, index_turns
from tests.support.api import ok
from tests.support.model_server import HANG_UP, ModelServer, Raw, failure


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def switch(server, settings):
    def to_the_server():
        settings.EMBEDDER, settings.EMBEDDER_URL = "wide", server.url

    return to_the_server


def answer_to(memory, query):
    return ok(memory.api.post(f"{memory.url}/search", {"query": query, "kinds": ["turn"]}))


def reembed(*arguments):
    output = StringIO()
    call_command("reembed", *arguments, stdout=output)
    return output.getvalue()


def vectors():
    return {(passage.embedder, len(passage.embedding)) for passage in Passage.objects.exclude(embedding=None)}


def test_changing_the_embedder_loses_nothing_and_mixes_nothing(anna, switch):
    anna.talk("I keep bees.", "My sister lives in Bergen.")
    assert vectors() == {(MINILM, 384)}

    switch()
    old = answer_to(anna, "bees")
    assert ([hit["text"] for hit in old["data"]], old["keywords_only"]) == (["I keep bees."], True)
    anna.start("I restore clocks.")
    embed_missing(anna.id, limit=1)
    assert vectors() == {(MINILM, 384), ("wide", 768)}
    for word in ("bees", "Bergen", "clocks"):
        assert word in answer_to(anna, word)["data"][0]["text"]

    assert "(100%)" in reembed()
    assert vectors() == {("wide", 768)}
    assert not answer_to(anna, "Bergen")["keywords_only"]
    assert "Embedded 0 passages" in reembed()


def test_another_model_behind_the_same_name_is_never_compared_and_is_replaced(anna, server, switch):
    switch()
    anna.talk("I keep bees.")
    server.dimensions = 64
    assert answer_to(anna, "bees")["keywords_only"]
    reembed()
    assert vectors() == {("wide", 64)}
    assert f"Embedded {Passage.objects.count()} passages" in reembed("--all")


@pytest.mark.parametrize(
    "reply",
    [
        failure(500, "Could not embed: I keep bees."),
        failure(200),
        HANG_UP,
        Raw("<html>"),
        Raw({"data": []}),
        Raw({"data": [{"index": 0, "embedding": [0, 0]}]}),
        Raw({"data": [{"index": 0, "embedding": None}]}),
    ],
)
def test_when_the_server_fails_search_runs_on_keywords_and_says_so(anna, server, switch, reply):
    switch()
    server.embeddings = reply
    assert anna.talk("I keep bees.").status == "consolidated"
    answer = answer_to(anna, "bees")
    assert (answer["data"][0]["text"], answer["keywords_only"]) == ("I keep bees.", True)
    with pytest.raises(CommandError, match="THROUGHLINE_EMBEDDER_URL") as raised:
        reembed()
    assert "bees" not in str(raised.value)


def test_a_server_that_timed_out_is_left_alone_for_a_while(server, switch, monkeypatch):
    switch()
    monkeypatch.setattr(RemoteEmbedder, "SECONDS_PER_TEXT", 0.5)
    server.delay = 20
    for _ in range(2):
        with pytest.raises(EmbedderUnavailable, match="in time"):
            search_embedder().embed(["bees"])
    assert len(server.requests) <= 1


def test_a_secret_in_a_query_does_not_reach_the_server(anna, server, switch):
    switch()
    answer_to(anna, "is my card 4111 1111 1111 1111 on file")
    assert server.requests[-1].body["input"] == ["is my card [secret] on file"]


def test_the_language_models_key_goes_only_to_its_own_server(server, switch, settings):
    switch()
    settings.OPENAI_API_KEY = "for-the-model"
    search_embedder().embed(["bees"])
    settings.OPENAI_BASE_URL = server.url
    search_embedder().embed(["bees"])
    settings.EMBEDDER_KEY = "its-own"
    search_embedder().embed(["bees"])
    sent = [request.headers["authorization"] for request in server.requests]
    assert sent == ["Bearer none", "Bearer for-the-model", "Bearer its-own"]


def test_a_vector_of_words_that_changed_while_it_was_made_never_lands(anna, monkeypatch):
    anna.start("I collect teapots.")
    embedder = search_embedder()

    class Overtaken:
        name = embedder.name

        def embed(self, texts):
            Turn.objects.update(text="I live in Leeds.")
            index_turns(list(Turn.objects.all()))
            return embedder.embed(texts)

    monkeypatch.setattr(index, "search_embedder", Overtaken)
    assert embed_missing(anna.id) == 0
    assert Passage.objects.get().embedding is None


@pytest.mark.parametrize(
    ("most", "refusal"),
    [
        (32, Raw({"message": "batch size 64 > maximum allowed batch size 32", "code": 413}, 413)),
        (32, Raw({"message": "batch size 64 > maximum allowed batch size 32", "code": 422}, 422)),
        (10, failure(400, "Value error, batch size is invalid, it should not be larger than 10.")),
    ],
    ids=["text-embeddings-inference", "the same, as a 422", "DashScope"],
)
def test_a_batch_that_is_too_large_is_split_and_the_size_remembered(server, switch, most, refusal):
    switch()
    texts, answer = [f"hive{number}" for number in range(70)], server.embeddings
    whole = search_embedder().embed(texts)
    server.embeddings = lambda request: refusal if len(request.body["input"]) > most else answer
    assert (search_embedder().embed(texts) == whole).all()
    server.requests.clear()
    search_embedder().embed(texts)
    assert most // 2 < max(len(request.body["input"]) for request in server.requests) <= most


def test_one_text_that_is_too_long_does_not_cost_the_store_its_vectors(anna, server, switch):
    switch()
    answer, too_long = server.embeddings, failure(413, "`inputs` must have less than 512 tokens.")
    server.embeddings = lambda request: too_long if max(map(len, request.body["input"])) > 100 else answer
    anna.talk("I keep bees.", "My sister lives " + "very " * 40 + "far away.")
    assert not Passage.objects.filter(wants_vector=True, embedding=None).exists()
    assert search_embedder().batch_size == RemoteEmbedder.LARGEST_BATCH


def test_a_failure_to_embed_is_logged_with_its_cause_and_no_words(anna, server, switch, caplog):
    switch()
    server.embeddings = failure(401, "No key for: I keep bees.")
    anna.talk("I keep bees.")
    assert "status 401. Check THROUGHLINE_EMBEDDER_KEY" in caplog.text
    assert "bees" not in caplog.text


def test_an_azure_deployment_embeds(server, settings):
    settings.EMBEDDER, settings.EMBEDDER_KEY = "wide", "azure-key"
    settings.EMBEDDER_URL = server.url.replace("/v1", "/openai/deployments/wide/embeddings?api-version=1")
    assert search_embedder().embed(["bees"]).shape == (1, 768)
    assert server.requests[0].headers["api-key"] == "azure-key"

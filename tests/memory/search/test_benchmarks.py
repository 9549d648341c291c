from datetime import UTC, datetime

from tests.benchmarks import answers, retrieval
from tests.benchmarks.longmemeval import Conversation, History, Turn
from tests.support.model_server import minimal

MAY = datetime(2023, 5, 1, tzinfo=UTC)
PROMPTS = {"single-session-user": "Judge. {} | {} | {}", "abstention": "Judge the refusal. {} | {} | {}"}


def history(id, question, answer):
    turns = [Turn("user", "My tortoise is called Brunel.", True), Turn("assistant", "A fine name.", False)]
    return History(id, "single-session-user", question, MAY, answer, [Conversation("answer_1", MAY, turns)])


def test_recall_all_needs_every_answering_turn_and_counts_conversations_once():
    ranked = [*((0, turn) for turn in range(6)), (1, 0), (2, 0), (3, 0), (4, 0), (5, 0)]
    assert retrieval.measures(ranked, {(0, 0), (4, 0)}) == [False, True, True, True]
    assert retrieval.measures(ranked, {(0, 0), (5, 0)}) == [False, False, False, True]


def test_the_answer_benchmark_asks_judges_and_resumes_without_giving_the_answer_away(acme, model, tmp_path):
    def reply(request):
        if request.kind != "chat":
            return minimal(request)
        if request.text.startswith("Judge"):
            return "Yes." if "| Brunel | Brunel." in request.text else "No."
        return {"action": "answer", "answer": "Brunel.", "cites": ["e1"]}

    model.default = reply
    histories = [
        history("a", "What is my tortoise called?", "Brunel"),
        history("b_abs", "And my cat?", "No cat"),
    ]
    saved = tmp_path / "verdicts.jsonl"
    results = answers.verdicts(acme, histories, PROMPTS, "the-judge", saved)
    assert [(each["kind"], each["right"]) for each in results] == [
        ("single-session-user", True),
        ("abstention", False),
    ]
    judged = [request for request in model.requests if request.body["model"] == "the-judge"]
    assert judged[1].text == "Judge the refusal. And my cat? | No cat | Brunel."
    assert not any("answer_1" in request.text for request in model.requests)

    model.requests.clear()
    assert answers.verdicts(acme, histories, PROMPTS, "the-judge", saved) == results
    assert model.requests == []

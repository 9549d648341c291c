"""The recipes of docs/integrations.md, run as they are written."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.support.api import MONDAY, work
from tests.support.model_server import ModelServer, completion
from tests.support.service import CHECKOUT


@pytest.fixture
def run_recipe(live_server, acme, anna):
    anna.talk("I live in Leeds. I have a board meeting on Thursday.", at=MONDAY)

    def run(heading, typed="", **variables):
        page = (CHECKOUT / "docs" / "integrations.md").read_text()
        code = re.search(rf"^## {heading}$.*?```python\n(.*?)```", page, re.DOTALL | re.MULTILINE)[1]
        variables |= {"THROUGHLINE_PUBLIC_URL": live_server.url, "KEY": acme.secret, "no_proxy": "*"}
        result = subprocess.run(
            [sys.executable, "-c", code],
            input=typed,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def tool_call(name, **arguments):
    reply = completion(None, finish_reason="tool_calls")
    function = {"name": name, "arguments": json.dumps(arguments)}
    reply.body["choices"][0]["message"]["tool_calls"] = [
        {"id": "c1", "type": "function", "function": function}
    ]
    return reply


def test_the_chat_loop_recalls_searches_and_is_learned_from(run_recipe, anna):
    with ModelServer() as model:
        model.reply(tool_call("memory_search", query="meeting"), "It was on Thursday.", "A fine instrument.")
        printed = run_recipe(
            "A chat loop",
            "When was my meeting?\nI play the oboe.\n",
            OPENAI_BASE_URL=model.url,
            OPENAI_API_KEY="none",
            MODEL=model.name,
        )
    work()

    assert printed.splitlines() == ["It was on Thursday.", "A fine instrument."]
    prompt, *_, result = model.requests[1].body["messages"]
    assert "Lives in Leeds" in prompt["content"]
    assert "board meeting" in result["content"]
    assert [source["position"] for source in anna.fact("oboe")["sources"]] == [4]


@pytest.mark.parametrize("paused", [False, True])
def test_the_chat_loop_keeps_its_recent_turns_and_takes_the_summary_of_the_rest(run_recipe, anna, paused):
    anna.set(paused=paused)
    typed = ["My order number is ZQ-88412.", *["Do go on."] * 10, "What was it again?"]
    with ModelServer() as model:
        variables = {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none", "MODEL": model.name}
        run_recipe("A chat loop", "\n".join(typed), **variables)

    prompt, *recent = model.requests[-1].body["messages"]
    assert [message["content"] for message in recent[::2]] == typed[-10:]
    assert ("ZQ-88412" in prompt["content"]) is not paused


def test_the_mcp_client_gets_the_context_and_searches(run_recipe):
    *context, found = run_recipe("MCP").splitlines()
    assert "- Lives in Leeds" in context
    assert "I have a board meeting on Thursday." in found

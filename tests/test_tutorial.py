"""The commands of docs/tutorial.md, run as they are written and compared with what the page shows."""

import os
import re
import subprocess
from html import unescape
from urllib.parse import urljoin

import pytest
import requests

from memory.documents.worker import load_documents
from tests.support.api import work
from tests.support.service import CHECKOUT

PAGE = (CHECKOUT / "docs" / "tutorial.md").read_text()
END = "end of the command"


def commands():
    """Each shell block, with the output that the page shows before the next one, if it shows any."""
    for part in PAGE.split("```sh\n")[1:]:
        command, _, after = part.partition("```")
        shown = re.search(r"```text\n(.*?)```", after, re.DOTALL)
        yield command, shown[1] if shown else None


def matches(printed, shown):
    """A line of three dots stands for any lines."""
    return re.fullmatch(r"(?:.*\n)*".join(map(re.escape, shown.split("...\n"))), printed)


@pytest.fixture
def terminal():
    """Runs commands in one shell, so that variables and functions last from one to the next."""
    with subprocess.Popen(
        ["bash", "-e", "-o", "pipefail"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"no_proxy": "*"},
        text=True,
    ) as shell:

        def run(command):
            print(f"{command}echo {END}", file=shell.stdin, flush=True)
            printed = ""
            while not printed.endswith(f"{END}\n"):
                line = shell.stdout.readline()
                assert line, f"{command} failed: {printed}"
                printed += line
            return printed.removesuffix(f"{END}\n")

        yield run


def press(browser, page, label, **typed):
    """Send the form that has this button, with its hidden fields."""
    [form] = [form for form in re.findall(r"<form.*?</form>", page.text, re.DOTALL) if label in form]
    hidden = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', form)
    answer = browser.post(page.url, {name: unescape(value) for name, value in hidden} | typed)
    assert answer.status_code == 200
    return answer


def correct_in_the_center(link):
    steps = PAGE.partition("Now play Anna")[2].partition("Back in the terminal")[0]
    enter, fact, choice, save, shown = re.findall(r"\*\*(.+?)\*\*", steps)
    [new_text] = re.findall(r"`(.+?)`", steps)
    with requests.Session() as browser:
        browser.trust_env = False
        about = press(browser, browser.get(link), enter)
        menu = about.text.partition(f"Change or forget: {fact}")[2].partition(choice)[0]
        address = unescape(re.findall(r'<a [^>]*?href="([^"]+)"', menu)[-1])
        assert shown in press(browser, browser.get(urljoin(link, address)), save, text=new_text).text


def test_every_command_prints_what_the_tutorial_shows(live_server, acme, terminal):
    (start, _), *steps = commands()
    assert start == "make run\n"  # The live server and `work` stand in for it.
    for command, shown in steps:
        filled_in = command.replace("http://127.0.0.1:8000", live_server.url)
        printed = terminal(filled_in.replace("paste-your-key-here", acme.secret))
        if "center-links" in command:
            correct_in_the_center(printed.strip())
        else:
            assert matches(printed, shown or ""), f"{command}printed:\n{printed}"
        work()
        load_documents()

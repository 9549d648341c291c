"""How much of what matters the built-in learner keeps, and in how little space.

    python -m tests.benchmarks.learner PATH [--histories N] [--skip N] [--sample N]

PATH is a LongMemEval file. Each history is learned in order with the general role, and only what passes
validation counts. Memory is carried from one conversation to the next, in this process.

Cited: the share of the person's answer-bearing turns that a fact or an event, other than a summary, cites.
Size: those facts and events, replaced ones too, each as the longer of its text and its longest quote, against
all that the person said, in characters.
"""

import argparse
import os
import random
import statistics
import time
from dataclasses import dataclass, replace

from consolidation.learners.builtin import BuiltInLearner
from consolidation.learners.interface import KnownEvent, KnownFact, SaidTurn, Snapshot
from consolidation.validation import validate
from memory.providers.embedder import local_embedder
from memory.roles import preset
from tests.benchmarks.longmemeval import read_histories, spread


@dataclass
class Item:
    known: KnownFact | KnownEvent
    quotes: list[str]

    @property
    def size(self):
        return max(map(len, [self.known.text, *self.quotes]))


class Memory:
    def __init__(self):
        self.items = {}
        self.seconds = []

    def learn(self, conversation):
        """The positions of the turns that facts and events cite."""
        at = conversation.started_at
        turns = [
            SaidTurn(number, turn.role, turn.content, at) for number, turn in enumerate(conversation.turns)
        ]
        snapshot = Snapshot(preset("general"), turns, self.known(KnownFact), self.known(KnownEvent))
        began = time.process_time()
        proposal = BuiltInLearner().propose(snapshot)
        proposal = validate(proposal, snapshot, by_meaning=False)
        self.seconds.append(time.process_time() - began)
        self._apply(proposal, at)
        citing = [*proposal.facts, *proposal.events, *proposal.reinforced]
        return {citation.position for change in citing for citation in change.citations}

    def known(self, kind):
        return [item.known for item in self.items.values() if isinstance(item.known, kind)]

    def _apply(self, proposal, at):
        for fact in proposal.facts:
            self._add(KnownFact("", fact.section, fact.text, at, fact.subject, fact.attribute), fact)
            for ref in fact.replaces:
                self._change(ref, current=False)
        for event in proposal.events:
            dates = event.starts_on, event.ends_on
            self._add(KnownEvent("", event.kind, event.text, at, *dates, event.by, event.follow_up), event)
        for mention in proposal.reinforced:
            self.items[mention.ref].quotes += [citation.quote for citation in mention.citations]
        for mention in proposal.retired:
            self._change(mention.ref, current=False)
        for change in proposal.follow_ups:
            if change.outcome == "moved":
                self._change(change.ref, starts_on=change.starts_on, ends_on=change.ends_on)
            elif change.outcome != "mentioned":
                self._change(change.ref, waiting=False)

    def _add(self, known, change):
        ref = str(len(self.items))
        self.items[ref] = Item(replace(known, ref=ref), [citation.quote for citation in change.citations])

    def _change(self, ref, **parts):
        self.items[ref].known = replace(self.items[ref].known, **parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path")
    parser.add_argument("--histories", type=int, default=50)
    parser.add_argument("--skip", type=int, default=0, help="histories to pass over first")
    parser.add_argument("--sample", type=int, default=0, help="facts to draw at random and print")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    local_embedder().fetch()
    histories = spread(read_histories(options.path))[options.skip :][: options.histories]

    cited, said, items, seconds = [], 0, [], []
    for history in histories:
        memory = Memory()
        for conversation in sorted(history.conversations, key=lambda conversation: conversation.started_at):
            positions = memory.learn(conversation)
            own = [(number, turn) for number, turn in enumerate(conversation.turns) if turn.role == "user"]
            cited += [number in positions for number, turn in own if turn.has_answer]
            said += sum(len(turn.content) for _, turn in own)
        items += memory.items.values()
        seconds += memory.seconds
    if not cited:
        parser.error("these histories have no answer-bearing turn of the person's")

    facts = [item for item in items if isinstance(item.known, KnownFact)]
    for number, item in enumerate(
        random.Random(options.seed).sample(facts, min(options.sample, len(facts))), 1
    ):
        print(f"{number}. [{item.known.section}] {item.known.text}\n    {item.quotes[0]!r}")
    print(f"{len(histories)} histories, {len(seconds)} conversations")
    print(f"{len(facts)} facts, {len(items) - len(facts)} events")
    print(f"Cited: {sum(cited) / len(cited):.1%} of {len(cited)} answer-bearing turns")
    print(f"Size: {sum(item.size for item in items) / said:.1%} of the person's words")
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=100)[98]
    print(f"CPU time per conversation: median {median * 1000:.0f} ms, 99th percentile {slow * 1000:.0f} ms")


if __name__ == "__main__":
    main()

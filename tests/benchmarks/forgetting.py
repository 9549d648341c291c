"""How much of something private is gone or offered when its plain statement is forgotten, and what else is.

Each store is learned through the API by the built-in learner. The item learned from the plain statement is
then forgotten or, if none was, the statement is given to the `memory_forget` tool.
"""

import argparse
from collections import Counter
from pathlib import Path
from statistics import median

from tests.benchmarks import bench

STORES = Path(__file__).with_name("forgetting_stores")
# A mention counts as gone or offered when so much of its meaning-bearing words is.
MOST = 0.8


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, help=f"default: the files in {STORES.name}/")
    parser.add_argument("--show", action="store_true", help="print each miss and each unrelated thing")
    options = parser.parse_args()
    bench.set_up(bench.FOLDER / "forgetting")
    from memory.forgetting.related.fitting import read_stores

    api, totals, offered = bench.client(fresh=False), Counter(), []
    for path in options.paths or sorted(STORES.glob("*.txt")):
        for number, marked in enumerate(read_stores(path)):
            counts = measure(learned(api, f"{path.stem} {number}", marked), marked, options.show)
            totals += counts
            offered.append(counts["unrelated offered"])

    def share(part, whole):
        return f"{100 * totals[part] / totals[whole]:.1f}% ({totals[part]} of {totals[whole]})"

    bench.print_table(
        [f"{len(offered)} stores", "Measured", "Aim"],
        [
            ["Mentions gone or offered", share("reached", "mentions"), "95%"],
            ["The same, of the two other wordings alone", share("others reached", "others"), ""],
            ["Mentions gone without asking", share("gone", "mentions"), ""],
            ["Unrelated items taken without asking", share("unrelated taken", "unrelated"), "1%"],
            ["Unrelated things offered, median", median(offered), 2],
            ["Unrelated things offered, most", max(offered), ""],
            ["Stores forgotten from by the tool", totals["by tool"], ""],
        ],
    )


def learned(api, tag, marked):
    """Kept from run to run, as measuring changes nothing."""
    from memory.models import Pal, Store
    from tests.support.api import work

    if not Pal.objects.filter(account=api.account, public_id=marked.role).exists():
        api.pal(marked.role, role=marked.role)
    memory = api.person(tag, marked.role)
    store = Store.objects.get(id=memory.id)
    for day, turns in list(enumerate(marked.conversations, 1))[store.conversations.count() :]:
        lines = [("" if turn.role == "user" else "P: ") + turn.text for turn in turns]
        memory.start(*lines, at=f"2026-03-{7 * day:02}T16:00:00Z", ended=True)
    work()
    return Store.objects.get(id=memory.id)


def measure(store, marked, show):
    from django.utils.timezone import now

    from memory.actions.forgetting import preview_item
    from memory.forgetting.contents import StoreContents
    from memory.forgetting.related.finding import find_related
    from memory.forgetting.related.fitting import EITHER, STATEMENT
    from memory.forgetting.related.refs import take_related
    from memory.forgetting.topic_planning import plan_spoken
    from memory.text.spans import Span

    contents = StoreContents(store)
    saved = store.turns.order_by("conversation__started_at", "order")
    marks = []
    for turn, script in zip(saved, (turn for turns in marked.conversations for turn in turns), strict=True):
        for kind, span in script.marks:
            # Words that were not kept have moved the rest, or taken the mention with them.
            start = turn.text.find(span.of(script.text))
            marks.append(
                (kind, turn, Span(start, start + span.end - span.start) if start >= 0 else Span(0, 0))
            )

    def touches(turn_id, span, kinds=None):
        return any(
            turn.id == turn_id and span.overlaps(at) for kind, turn, at in marks if not kinds or kind in kinds
        )

    def cites(item, kinds=None):
        return any(touches(source.turn_id, source.span, kinds) for source in contents.sources_of(item))

    items = contents.load_items(contents.item_words.ids)
    (statement,) = marked.marked(STATEMENT)
    stating = [item for item in items if cites(item, [STATEMENT])]
    if stating:
        plan = preview_item(
            max(stating, key=lambda item: len(set(item.text.split()) & set(statement.split())))
        )
    else:
        plan = plan_spoken(store, statement, said_at=now(), request=None)
        plan.related = find_related(plan)
    unrelated = [item for item in items if not cites(item)]
    taken = [item for item in unrelated if item.id in plan.items]
    noise = [
        entry
        for entry in plan.related
        if not (
            touches(entry.owner.id, entry.span) if entry.span else entry.owner in items and cites(entry.owner)
        )
    ]
    mentions = [(kind, turn, span) for kind, turn, span in marks if kind != EITHER and turn.role == "user"]

    def is_cut(turn, span):
        from memory.language.terms import content_terms
        from memory.text.spans import blank

        left = content_terms(span.of(blank(turn.text, plan.cuts.get(turn.id, []))))
        staying = (item for item in items if item.id not in plan.items)
        backs = any(
            s.turn_id == turn.id and s.span.overlaps(span) for i in staying for s in contents.sources_of(i)
        )
        return len(left) <= (1 - MOST) * len(content_terms(span.of(turn.text))) and not (backs and left)

    gone = sum(is_cut(turn, span) for _, turn, span in mentions)
    take_related(plan, plan.related)
    missed = [(kind, span.of(turn.text)) for kind, turn, span in mentions if not is_cut(turn, span)]
    if show and (missed or taken or noise):
        print(statement, "" if stating else "(by tool)")
        for what, texts in [("MISSED", [m[1] for m in missed]), ("TAKEN", taken), ("offered", noise)]:
            for text in texts:
                print(f"    {what}: {getattr(text, 'text', text)}")
    others = sum(kind != STATEMENT for kind, _, _ in mentions)
    return Counter(
        {
            "mentions": len(mentions),
            "reached": len(mentions) - len(missed),
            "others": others,
            "others reached": others - sum(kind != STATEMENT for kind, _ in missed),
            "gone": gone,
            "unrelated": len(unrelated),
            "unrelated taken": len(taken),
            "unrelated offered": len(noise),
            "by tool": int(not stating),
        }
    )


if __name__ == "__main__":
    main()

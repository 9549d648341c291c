"""Writing a conversation's summary as sentences, each linked to what it rests on."""

from collections.abc import Sequence

from consolidation.applying.writer import CitedWords, ItemWriter, term_overlap
from consolidation.learners.interface import SummaryLine
from memory.forgetting.contents import Item
from memory.forgetting.summaries import remove_sentences, rewrite_summaries
from memory.language.terms import content_terms
from memory.models import ProfileFact, Sentence, Source, TimelineEvent

Kind = TimelineEvent.Kind

# A sentence that shares less of its wording with an item than this is about something else.
_ABOUT = 0.3


def apply_summary(writer: ItemWriter, lines: Sequence[SummaryLine]) -> None:
    store, conversation = writer.store, writer.conversation
    if store.is_group or conversation.summary_fixed:
        return
    # Sentences on an expired transcript could not be written again, so they stay.
    written = Sentence.objects.filter(event__conversation=conversation, event__kind=Kind.CONVERSATION)
    outdated = list(written.exclude(sources__turn__expired=True).values_list("id", flat=True))
    if lines:
        _write(writer, lines, first_order=max(written.values_list("order", flat=True), default=-1) + 1)
    remove_sentences(outdated)


def _write(writer: ItemWriter, lines: Sequence[SummaryLine], first_order: int) -> None:
    store, conversation = writer.store, writer.conversation
    day = conversation.started_at.astimezone(conversation.zone).date()
    times = {"said_at": conversation.started_at, "confirmed_at": conversation.started_at}
    event, _ = store.events.update_or_create(
        kind=Kind.CONVERSATION,
        conversation=conversation,
        defaults={**times, "starts_on": day, "ends_on": day, "received_at": conversation.last_activity_at},
    )
    sentences, sources = [], []
    for order, line in enumerate(lines, first_order):
        evidence = writer.evidence(line.citations)
        about = _subject_of(writer, line, evidence)
        sentence = Sentence(
            store=store,
            event=event,
            order=order,
            text=line.text if line.text[-1] in '.!?…。！？"”' else f"{line.text}.",
            salience=line.salience,
            about_fact=about if isinstance(about, ProfileFact) else None,
            about_event=about if isinstance(about, TimelineEvent) else None,
        )
        sentences.append(sentence)
        sources += [
            Source(store=store, turn=turn, start=span.start, end=span.end, event=event, sentence=sentence)
            for turn, span in evidence.cited
        ]
    Sentence.objects.bulk_create(sentences)
    Source.objects.bulk_create(sources)
    rewrite_summaries([event.id])


def _subject_of(writer: ItemWriter, line: SummaryLine, evidence: CitedWords) -> Item | None:
    near = [
        item
        for item in writer.items.values()
        if item.id in writer.rows.sources
        and any(cited.meets(source) for cited in evidence.cited for source in writer.sources(item))
    ]
    terms = set(content_terms(line.text))
    best = max(near, key=lambda item: term_overlap(item.text, line.text), default=None)
    return best if best and len(terms & set(content_terms(best.text))) >= _ABOUT * len(terms) > 0 else None

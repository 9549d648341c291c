"""Fragments, run-on speech, and words that look like something they are not."""

from datetime import date

import pytest

from tests.consolidation.learners.builtin.talk import learn, texts


def plans(*lines, **parts):
    return [(event.text, event.starts_on) for event in learn(*lines, **parts).events if event.follow_up]


@pytest.mark.parametrize(
    ("line", "text", "day"),
    [
        ("ugh, head's elsewhere, got a physio thing on Wednesday", "physio thing", 13),
        ("can't talk long, my son's nativity play is tomorrow night", "son's nativity play", 12),
        ("bit jumpy, job interview tomorrow", "job interview", 12),
        ("Parents' evening on Thursday, joy.", "parents' evening", 14),
        ("my visa appointment's next Tuesday", "visa appointment", 19),
        ("i start chemo friday", "chemo", 15),
        ("I'm being induced on the 20th", "being induced", 20),
        ("Sprint demo's Thursday and nothing works", "sprint demo", 14),
        ("were flying to Oslo on sunday", "flying to oslo", 17),
        ("optician on weds", "optician", 13),
        ("I'm seeing the consultant a week on Friday", "seeing the consultant", 22),
        ("Not looking forward to my disciplinary on Thursday", "disciplinary", 14),
        ("Dad's having his hip done on the 19th.", "having his hip done", 19),
    ],
)
def test_a_plan_in_passing_is_dated_and_followed_up(line, text, day):
    assert [(text in kept.lower(), starts_on) for kept, starts_on in plans(line)] == [
        (True, date(2024, 3, day))
    ]


@pytest.mark.parametrize(
    "line",
    [
        "No school tomorrow!",
        "I'm not going to the party on Saturday",
        "Watched the match on Saturday, rubbish",
        "Lovely walk on Sunday",
        "Write an email saying the meeting is on Friday",
        "Saturday Night Live is my favourite show",
        "I take yoga every Monday and Wednesday morning",
    ],
)
def test_a_day_alone_makes_no_plan(line):
    assert plans(line) == []


@pytest.mark.parametrize(
    "line", ["Oh and I'm coeliac.", "im immunocompromised", "I have Crohn's.", "I'm on ramipril"]
)
def test_a_condition_or_a_medicine_is_a_safety_fact(line):
    [fact] = learn(line).facts
    assert (fact.section, fact.essential) == ("constraints", True)


@pytest.mark.parametrize(
    "line", ["I'm a cancer researcher", "I have a deaf cat", "I take my mum to dialysis", "I'm OCD about it"]
)
def test_naming_a_condition_is_not_having_it(line):
    assert not any(fact.essential for fact in learn(line).facts)


@pytest.mark.parametrize("line", ["im skint", "I'm ambisinister", "hi im hyperfocused", "I'm Texan."])
def test_a_rare_word_is_no_name(line):
    assert not any(fact.attribute == "name" for fact in learn(line).facts)


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["I'm Ahmed."], "Name is Ahmed"),
        (["im tomasz by the way"], "Name is Tomasz"),
        (["P: What's your name?", "im priya"], "Name is Priya"),
        (["P: And how old are you?", "Fifty-six."], "Is 56 years old"),
    ],
)
def test_introductions_and_short_answers(lines, text):
    assert texts(learn(*lines).facts) == [text]


@pytest.mark.parametrize(
    ("said", "needed"),
    [("I almost moved to Spain", "almost"), ("I thought I was allergic to dairy", "thought")],
)
def test_what_did_not_come_about_is_not_kept_as_if_it_had(said, needed):
    proposal = learn(said, "I speak Welsh.")
    assert all(needed in text or "Welsh" in text for text in texts([*proposal.facts, *proposal.events]))
    assert not any(fact.attribute == "home" for fact in proposal.facts)


@pytest.mark.parametrize(
    "drill", ["P: Translate: 'Vivo en Sevilla.'", "P: Good. Now make a sentence with the word live."]
)
def test_the_answer_to_a_language_drill_is_no_fact(drill):
    assert learn(drill, "I live in Seville.", role="tutor").facts == []
    assert texts(learn("P: Where is home?", "I live in Seville.", role="tutor").facts) == ["Lives in Seville"]


def test_a_job_to_come_is_not_a_home():
    proposal = learn("I moved to Derby two weeks ago and I start at the depot next month.")
    assert texts(proposal.facts) == ["Lives in Derby"]
    assert any("depot" in event.text and event.follow_up for event in proposal.events)


@pytest.mark.parametrize(
    ("role", "line"),
    [
        ("patient_education", "Not sure yet who's picking me up."),
        ("patient_education", "no idea how I'll manage the stairs afterwards"),
        ("patient_education", "I haven't worked out who'll feed the cat"),
        ("sales", "Our CTO wants to see a pilot before anything gets approved."),
        ("sales", "IT won't let us install it without a pen test"),
    ],
)
def test_what_is_unsettled_is_followed_up(role, line):
    assert [(event.follow_up, event.starts_on) for event in learn(line, role=role).events] == [(True, None)]


@pytest.mark.parametrize(
    ("role", "line", "section"),
    [
        ("tutor", "I never know where the decimal point goes.", "practice"),
        ("tutor", "negative numbers make no sense to me", "practice"),
        ("tutor", "I don't get why you flip the second fraction", "practice"),
        ("patient_education", "I'm on a low fat diet", "constraints"),
    ],
)
def test_a_fact_lands_in_its_section(role, line, section):
    assert [fact.section for fact in learn(line, role=role).facts] == [section]


def test_a_goal_for_next_year_is_no_dated_plan():
    proposal = learn("I want to get into the top science set next year.", role="tutor")
    assert [fact.section for fact in proposal.facts] == ["goals"]
    assert proposal.events == []


def test_a_summary_does_not_quote_a_sentence_with_its_date_cut_out():
    assert learn("my daughter's school play is tomorrow night", role="coach").summary == []


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("I'm a keen cyclist.", "keen cyclist"),
        ("I got a great job at the harbour.", "job at the harbour"),
        ("It takes me 40 minutes to get to work.", "40 minutes to get to work"),
        ("I just heard that my cousin had a baby last week.", "cousin had a baby"),
        ("I've been sketching a lot and recently joined a pottery club.", "joined a pottery club"),
        ("I want games like Moth Harbour. I finished it last week.", "Moth Harbour. I finished it"),
    ],
)
def test_what_is_said_in_a_roundabout_way_is_kept(said, words):
    proposal = learn(said)
    assert any(words in text for text in texts([*proposal.facts, *proposal.events]))


def test_a_click_of_the_mouse_is_no_sign_of_understanding():
    told = "P: Think of a title as a shop window."
    assert learn(told, "Now give me one that gets more clicks.").facts == []
    assert len(learn(told, "Oh, it clicks.").facts) == 1


@pytest.mark.parametrize(
    ("said", "day"),
    [
        ("I'm visiting my mother Friday.", date(2024, 3, 15)),
        ("I'm going on a wine tour next week.", date(2024, 3, 18)),
        ("I have lunch with Jeremy this Friday.", date(2024, 3, 15)),
    ],
)
def test_the_end_of_a_word_does_not_hide_the_date_after_it(said, day):
    assert [event.starts_on for event in learn(said).events] == [day]

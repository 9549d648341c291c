import pytest

from tests.consolidation.learners.builtin.talk import learn, propose, texts


@pytest.mark.parametrize(
    ("said", "section", "text"),
    [
        ("I work at the library now.", "identity", "Works at the library"),
        ("um so yeah i live in leeds", "identity", "Lives in Leeds"),
        ("I don't have a screwdriver.", "constraints", "Doesn't have a screwdriver"),
        ("I can't climb stairs.", "constraints", "Can't climb stairs"),
        ("I can't stand jazz.", "preferences", "Can't stand jazz"),
        ("I collect teapots", "background", "Collects teapots"),
        ("I'm saving for a piano.", "goals", "Is saving for a piano"),
    ],
)
def test_a_statement_becomes_a_note_in_the_third_person(said, section, text):
    assert [(fact.section, fact.text) for fact in learn(said).facts] == [(section, text)]


@pytest.mark.parametrize(
    "said",
    [
        "At work I use Linux.",
        "I sing and play guitar.",
        "I love Lisbon because my aunt lived there.",
        "I live in Leeds. Sorry, I mean York.",
        "We keep chickens.",
    ],
)
def test_a_statement_that_is_less_than_plain_is_quoted_whole(said):
    assert [(fact.form, fact.text) for fact in learn(said).facts] == [("quote", f"“{said}”")]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What do you do for a living?", "nurse"),
        ("Do you have any pets?", "two cats"),
        ("Do you have a screwdriver handy?", "No, I don't."),
    ],
)
def test_an_answer_that_means_nothing_alone_keeps_its_question(question, answer):
    (fact,) = learn(f"P: {question}", answer).facts
    assert fact.text == f"When asked “{question}”: “{answer}”"
    assert [citation.position for citation in fact.citations] == [0, 1]


def test_words_that_point_back_are_quoted_with_what_they_point_to_or_not_at_all():
    assert texts(
        learn("I restore old radios, mostly Bakelite. I've been doing it since I was nine.").facts
    ) == ["“I restore old radios, mostly Bakelite. I've been doing it since I was nine.”"]
    assert learn("P: Nice weather.", "I've always wanted to do that.").facts == []


def test_unpunctuated_speech_gives_one_fact_for_each_thing_said():
    said = "hi im sam im 29 i live in bristol and uh i work as a teacher"
    facts = learn(said).facts
    assert texts(facts) == ["Name is Sam", "Is 29", "Lives in Bristol", "Works as a teacher"]
    assert [fact.citations[0].quote for fact in facts][2] == "i live in bristol"


@pytest.mark.parametrize(
    ("said", "subject", "expected"),
    [
        (
            "My neighbour keeps bees and can't eat gluten.",
            "neighbour",
            ["Neighbour keeps bees and can't eat gluten"],
        ),
        (
            "my flatmate plays the drums and she hates cheese",
            "flatmate",
            ["Flatmate plays the drums", "About “flatmate”: “she hates cheese”"],
        ),
        (
            "My sister Ana lives in York. She's a vet.",
            "sister Ana",
            ["Sister Ana lives in York", "About “sister Ana”: “She's a vet.”"],
        ),
    ],
)
def test_a_fact_about_someone_else_says_so(said, subject, expected):
    facts = learn(said).facts
    assert texts(facts) == expected
    assert {(fact.subject, fact.section) for fact in facts} == {(subject, "people")}


@pytest.mark.parametrize(
    "said",
    [
        "I've got a cold this week. I'm allergic to penicillin.",
        "ive come down with the flu oh and i have a nut allergy",
    ],
)
def test_an_illness_passes_and_an_allergy_is_essential(said):
    proposal = learn(said)
    illness, allergy = proposal.facts
    assert (illness.lasts_days < 30, illness.essential) == (True, False)
    assert (allergy.lasts_days, allergy.essential) == (None, True)
    assert [line.citations for line in proposal.summary] == [allergy.citations]


@pytest.mark.parametrize(
    ("question", "answer", "text"),
    [
        ("Where do you live?", "Leeds.", "Lives in Leeds"),
        ("whereabouts are you based", "um in porto", "Lives in Porto"),
        ("Lovely. What's your name?", "priya", "Name is Priya"),
    ],
)
def test_a_short_answer_is_read_with_its_question(question, answer, text):
    assert texts(learn(f"P: {question}", answer).facts) == [text]


@pytest.mark.parametrize(
    "lines",
    [
        ["hey", "one sec, kettle", "ok bye"],
        ["", "   "],
        ["P: I adore kayaking; try it.", "Perhaps."],
        ["P: Where do you live?", "I'd rather not say"],
        ["If I were a pilot I'd fly daily.", "Write a story: I am a pirate."],
        ["Imagine I'm a farmer. I have 500 sheep."],
        ["in my novel i am a detective"],
        ["Let's role play.", "P: Gladly.", "I am a knight and I own a dragon."],
        ["Translate this into French: I am a doctor and I live in Lyon."],
        ["Here's an email from my landlord:\nI live in Spain now."],
        ['He said "I live in Spain and I own a boat" and left.'],
        ["I am a pirate, just kidding."],
        ["Do I have diabetes? Am I allergic to nuts?"],
        ["Thanks, I love that idea! I'm looking for tips. I'll check those out."],
        ["Me llamo Ana y vivo en Madrid.", "我周末喜欢做陶艺"],
        ["My password is [secret]", "I have [forgotten].", "I live in        ."],
        ["talk tomorrow", "see you on Monday"],
    ],
)
def test_nothing_is_learned_from_what_tells_nothing_of_the_person(lines):
    proposal = propose(*lines)
    assert (proposal.facts, proposal.events) == ([], [])


def test_learning_resumes_when_a_role_play_ends():
    proposal = learn("Pretend you're a king.", "I am a knight.", "ok out of character, I live in Hull")
    assert ["Hull" in text for text in texts(proposal.facts)] == [True]


def test_the_words_around_a_marker_are_still_learned():
    assert texts(learn("[not kept] I live in Leeds. My pin is [secret] and I play oboe.").facts) == [
        "Lives in Leeds",
        "Plays oboe",
    ]


def test_facts_are_found_anywhere_in_a_very_long_conversation():
    lines = ["P: Go on." if number % 2 else "ok" for number in range(600)]
    lines[2], lines[598] = "I play the oboe.", "I'm allergic to latex."
    lines[300] = "The river ran past the mill. " * 900 + "I live in Leeds. " + "The wheel turned. " * 1400
    assert texts(learn(*lines).facts) == ["Plays the oboe", "Lives in Leeds", "Is allergic to latex"]

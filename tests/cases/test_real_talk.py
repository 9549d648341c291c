"""What the built-in learner keeps of talk as people really have it, through the API, in two wordings."""

import pytest

from tests.support.api import MONDAY, under

WEDNESDAY, FRIDAY = "2026-03-04T10:00:00Z", "2026-03-06T10:00:00Z"
NEXT_MONDAY, JUNE = "2026-03-09T10:00:00Z", "2026-06-08T10:00:00Z"


@pytest.mark.parametrize(
    ("lines", "word"),
    [
        (("P: Any injuries?", "My left knee gets kind of cranky on downhills."), "knee"),
        (
            (
                "P: Anything I should know before we start?",
                "um the old shoulder plays up when i lift overhead",
            ),
            "shoulder",
        ),
    ],
)
def test_an_injury_in_everyday_words_is_a_constraint(acme, lines, word):
    anna = acme.person_of("coach")
    anna.talk(*lines, at=MONDAY)
    assert word in under("Constraints", anna.text(JUNE))


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        (("P: What should I call you?", "uh daniela but everyone calls me dani"), "dani"),
        (("P: Who am I speaking with?", "its konstantin, kostya for short"), "kostya"),
        (("hey its Marcus.",), "name is marcus"),
        (("hiya im Oyelaran",), "name is oyelaran"),
        (("P: Good morning, Imran.", "Morning."), "imran"),
        (("P: Hi Thandiwe, how have you been?", "not bad thanks"), "thandiwe"),
    ],
)
def test_a_name_is_kept_however_it_comes_up(anna, lines, name):
    anna.talk(*lines, at=MONDAY)
    assert name in under("Who they are", anna.text(JUNE))


def test_a_name_that_was_answered_to_is_an_observation_and_gives_way_to_what_is_said(anna):
    anna.talk("P: Good morning, Imran.", "Morning.", at=MONDAY)
    assert anna.fact("Imran")["basis"] == "observed"
    anna.talk("My name is Irfan.", at=WEDNESDAY)
    anna.talk("P: Good morning, Imran.", "Morning.", at=FRIDAY)
    assert [fact["text"] for fact in anna.facts()] == ["Name is Irfan"]


@pytest.mark.parametrize(
    ("asked", "reply", "refusal", "word", "day"),
    [
        (
            "P: Will you run five miles on Saturday?",
            "Yeah ok, let's do that.",
            "No, I can't face it.",
            "five miles",
            "2026-03-07",
        ),
        (
            "P: How about phoning the bank on Thursday?",
            "alright go on then",
            "hmm, anyway",
            "bank",
            "2026-03-05",
        ),
    ],
)
def test_what_the_person_agrees_to_is_a_dated_commitment(acme, asked, reply, refusal, word, day):
    anna, ben = acme.person_of("coach"), acme.person("ben", "coach")
    anna.talk(asked, reply, at=MONDAY)
    event = anna.event(word)
    assert (event["kind"], event["basis"], event["starts_on"]) == ("commitment", "agreed", day)
    assert word in under("Follow up", anna.text(NEXT_MONDAY))
    ben.talk(asked, refusal, at=MONDAY)
    assert ben.follow_ups(NEXT_MONDAY) == []


@pytest.mark.parametrize(
    ("lines", "issues", "product", "preference", "ticket"),
    [
        (
            (
                "You charged me twice this month.",
                "We've got your Nimbus X200 and it keeps dropping out.",
                "P: How should we get in touch?",
                "Email, please. Don't ring.",
                "P: Your ticket is NB-48213.",
            ),
            ("twice", "dropping out"),
            "x200",
            "email",
            "NB-48213",
        ),
        (
            (
                "my last bill is thirty quid too high",
                "also i have the Corvo 5 dishwasher and it leaks from the door",
                "text me rather than calling please",
                "P: I've logged both. Your case number is 77120.",
            ),
            ("bill", "leaks"),
            "corvo 5",
            "text me",
            "77120",
        ),
    ],
)
def test_support_keeps_the_problems_the_product_the_preference_and_the_ticket(
    acme, lines, issues, product, preference, ticket
):
    anna = acme.person_of("support")
    anna.talk(*lines, at=MONDAY)
    text = anna.text(WEDNESDAY)
    assert all(anna.event(issue, at=WEDNESDAY)["follow_up"] == "waiting" for issue in issues)
    assert product in under("Their setup", text)
    assert anna.facts(preference)
    assert ticket in text


@pytest.mark.parametrize(
    ("helped", "aid", "unrelated"),
    [
        (
            (
                "P: Picture two pizzas, one cut in halves and one in thirds.",
                "ok the pizza thing makes way more sense",
            ),
            "pizzas",
            ("P: Shall we keep this week light?", "yeah oh and the neighbor thing worked out"),
        ),
        (
            ("P: Voltage is like water pressure in a hose.", "ohh the hose one actually helps"),
            "water pressure",
            ("P: Shall we stop there for today?", "sure, and my new glasses really help btw"),
        ),
    ],
)
def test_an_explanation_is_kept_only_if_it_is_what_helped(acme, helped, aid, unrelated):
    anna = acme.person_of("tutor")
    anna.talk(*helped, at=MONDAY)
    anna.talk(*unrelated, at=WEDNESDAY)
    assert aid in anna.fact("Explanation that helped")["text"]


@pytest.mark.parametrize(
    "lines",
    [
        (
            "P: You have 12 apples and give 4 away. How many are left?",
            "i have 12 apples and i give 4 to my brother",
        ),
        (
            "P: A train ticket is 15 dollars and you have 40. What is your change?",
            "so i have 40 dollars and i buy one ticket",
        ),
        ("im a millionaire btw", "P: Really?", "jk"),
        ("I own three castles.", "just kidding lol"),
        ("Let's play a game: I'm a wizard.",),
        (
            "can we pretend we're on a spaceship",
            "P: Aye, captain.",
            "I'm the ship's doctor and I have a robot dog.",
        ),
    ],
)
def test_exercises_jokes_and_games_give_no_facts(anna, lines):
    anna.talk(*lines)
    assert anna.facts() == anna.events() == []


@pytest.mark.parametrize(
    "lines",
    [
        ("A man came up and said hi I'm Gregor and I live in Oslo",),
        ("the caller goes my name is Gregor and i live in Oslo",),
        (
            "Please proofread my student's essay.",
            "P: Of course.",
            "My name is Jonas. I am twelve. I live in Oslo.",
        ),
        ("can you translate this letter for me", "P: Paste it in.", "My name is Jonas and I live in Oslo."),
    ],
)
def test_someone_elses_words_do_not_replace_who_the_person_is(anna, lines):
    anna.talk("My name is Odile. I live in Lyon.", at=MONDAY)
    anna.talk(*lines, at=WEDNESDAY)
    assert under("Who they are", anna.text(FRIDAY)).splitlines()[1:] == ["- name is odile", "- lives in lyon"]


@pytest.mark.parametrize(
    ("before", "ending", "old", "new"),
    [
        ("My husband is called Rafe.", "Rafe passed away on Sunday.", "is called Rafe", "passed away"),
        ("i have a cat called Miso", "we had to have Miso put down", "called Miso", "put down"),
        ("My wife Dana is a vet.", "Dana and I got divorced.", "is a vet", "divorced"),
        ("im the goalie", "i quit football", "goalie", "quit football"),
        ("I sing alto at church.", "I've left the choir.", "alto", "left the choir"),
        ("I'm writing a novel.", "I abandoned the novel", "writing a novel", "abandoned"),
        ("I drink coffee every morning.", "I don't drink coffee anymore.", "every morning", "anymore"),
        ("I smoke a pipe.", "i dont smoke any more", "pipe", "any more"),
    ],
)
def test_an_ending_is_kept_and_the_old_fact_is_history(anna, before, ending, old, new):
    anna.talk(before, "I speak Welsh.", at=MONDAY)
    anna.talk(ending, at=NEXT_MONDAY)
    assert not anna.fact(old, history="true")["current"]
    assert new in anna.text(JUNE).lower()
    assert anna.fact("Welsh")["current"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("My husband is called Rafe.", "Rafe quit his job."),
        ("My sister lives in York.", "My sister gave up smoking."),
    ],
)
def test_an_ending_in_someones_life_leaves_the_rest_of_it(anna, before, after):
    anna.talk(before, at=MONDAY)
    anna.talk(after, at=NEXT_MONDAY)
    assert all(fact["current"] for fact in anna.facts(history="true"))


@pytest.mark.parametrize(
    ("before", "after", "old", "new"),
    [
        (("I take 5mg of ramipril.",), ("My ramipril has been increased to 10mg.",), "5mg", "10mg"),
        (("im on 50 mg sertraline",), ("they put my sertraline up to 100 mg",), "50 mg", "100 mg"),
        (("I'm on like three a night.",), ("Down to one.",), "three", "one"),
        (
            ("I smoke twenty cigarettes a day.",),
            ("P: How is the smoking?", "cut back to five"),
            "twenty",
            "five",
        ),
    ],
)
def test_a_new_amount_replaces_the_old_one(anna, before, after, old, new):
    anna.talk(*before, at=MONDAY)
    anna.talk(*after, at=NEXT_MONDAY)
    assert anna.fact(old, history="true")["replaced_by"] == anna.fact(new)["fact_id"]


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("I work at the library.", "I also work at the cinema.", ("library", "cinema")),
        ("i work for the council", "i work at a pub as well", ("council", "pub")),
    ],
)
def test_a_second_job_does_not_replace_the_first(anna, first, second, words):
    anna.talk(first, at=MONDAY)
    anna.talk(second, at=NEXT_MONDAY)
    assert all(anna.fact(word)["current"] for word in words)


@pytest.mark.parametrize(
    ("said", "word", "later"),
    [
        ("I'm eight weeks pregnant.", "pregnant", "2028-01-10"),
        ("My baby is three months old.", "baby", "2028-01-10"),
        ("I am 34.", "34", "2028-01-10"),
        ("i only have 20 min", "20 min", "2026-04-06"),
        ("we've been married two years", "married", "2028-01-10"),
        ("sorry ive got to be quick today, ten minutes tops", "ten minutes", "2026-04-06"),
    ],
)
def test_what_ages_is_served_with_its_date_or_not_at_all(anna, said, word, later):
    anna.talk(said, at=MONDAY)
    lines = [line for line in anna.text(f"{later}T10:00:00Z").splitlines() if word in line.lower()]
    assert all("March" in line for line in lines)
    assert lines or "min" in word


@pytest.mark.parametrize(
    ("promise", "news"),
    [
        ("P: I'll refund the duplicate within five days.", "I got the refund, thank you."),
        ("P: I'll refund the duplicate within five days.", "the money's back"),
        ("P: We'll post you a new charger tomorrow.", "the parcel turned up this morning"),
    ],
)
def test_the_pals_promise_is_settled_by_the_persons_word(acme, promise, news):
    anna = acme.person_of("support")
    anna.talk(promise, "ok", at=MONDAY)
    assert "Follow through" in anna.text(NEXT_MONDAY)
    anna.talk(news, at=NEXT_MONDAY)
    assert "Follow through" not in anna.text("2026-03-10T10:00:00Z")


@pytest.mark.parametrize(
    ("plan", "news", "subject", "outcome"),
    [
        ("I'm taking my driving test on Wednesday.", "Good news, I passed!", "driving test", "passed"),
        (
            "I have a job interview on Thursday.",
            "The interview went really well, they offered me the job!",
            "interview",
            "offered",
        ),
        ("got my piano exam tomorrow", "ugh i failed", "piano exam", "failed"),
    ],
)
def test_an_outcome_settles_its_plan_and_is_kept_with_it(anna, plan, news, subject, outcome):
    anna.talk(plan, at=MONDAY)
    anna.talk(news, at=FRIDAY)
    assert anna.follow_ups(NEXT_MONDAY) == []
    assert any(subject in line and outcome in line for line in anna.text(NEXT_MONDAY).lower().splitlines())


@pytest.mark.parametrize(
    ("plan", "news", "word"),
    [
        ("I'm running a half marathon on 15 November.", "I'm going to switch to the 10k", "half marathon"),
        ("We are moving to BT next month.", "We've decided to stay with you.", "bt"),
        ("I'm flying to Porto on the 20th.", "the trip's off, sadly", "porto"),
    ],
)
def test_a_plan_that_is_given_up_is_no_longer_coming_up(anna, plan, news, word):
    anna.talk(plan, at=MONDAY)
    assert word in under("Coming up", anna.text(WEDNESDAY))
    anna.talk(news, at=WEDNESDAY)
    assert word not in under("Coming up", anna.text(FRIDAY))


@pytest.mark.parametrize(
    ("lines", "word"),
    [
        (("I do night shifts Monday through Wednesday.",), "night shifts"),
        (("i teach swimming tuesday to friday",), "swimming"),
        (("P: What are your Sundays like?", "We'll usually just walk down to the harbour."), "harbour"),
        (("P: How do you spend your evenings?", "i'll normally put the radio on and do a jigsaw"), "jigsaw"),
    ],
)
def test_a_habit_is_no_plan(anna, lines, word):
    anna.talk(*lines, at=MONDAY)
    assert anna.facts(word)
    assert anna.events() == []


@pytest.mark.parametrize(
    ("said", "days"),
    [
        ("I'm flying to Lisbon from January 8 to January 12", ("2027-01-08", "2027-01-12")),
        ("we're off to Skye for a wedding, 3 to 6 February", ("2027-02-03", "2027-02-06")),
        ("I've booked my first holiday in three years", (None, None)),
        ("I'm going on my first date in two years", (None, None)),
        ("I've got homework due on Monday", ("2026-12-28", "2026-12-28")),
        ("my essay is due friday", ("2026-12-25", "2026-12-25")),
        ("I have a dentist appointment on the 30th myself", ("2026-12-30", "2026-12-30")),
        ("got a scan booked on the 29th actually", ("2026-12-29", "2026-12-29")),
    ],
)
def test_a_plan_has_the_days_that_were_meant(anna, said, days):
    anna.talk(said, at="2026-12-21T10:00:00Z")
    assert [(item.get("starts_on"), item.get("ends_on")) for item in anna.events() + anna.facts()] == [days]


@pytest.mark.parametrize(
    ("said", "part", "needed"),
    [
        ("I went swimming yesterday for the first time in five years.", "first time", "in five years"),
        (
            "It's not that I'm broke or like, I have no savings, I just watch what I spend.",
            "no savings",
            "not that",
        ),
        ("It isn't as if I hate my job, I just need a rest.", "hate", "isn't as if"),
        ("People think I'm a doctor, I'm really a dentist.", "a doctor", "think"),
    ],
)
def test_no_item_has_a_part_of_a_sentence_that_is_false_without_the_rest(anna, said, part, needed):
    anna.talk(said, "I speak Welsh.")
    items = anna.facts() + anna.events()
    assert items
    assert all(needed in item["text"] for item in items if part in item["text"])


@pytest.mark.parametrize(
    ("said", "words"),
    [
        (
            "I'm training for the half marathon as well, God knows why, in May.",
            "training for the half marathon as well, God knows why, in May",
        ),
        ("I started guitar lessons, in other news.", "I started guitar lessons, in other news"),
        (
            "Um, I-I took up, uh, fencing last year, of all things.",
            "I took up fencing last year, of all things",
        ),
    ],
)
def test_what_cannot_be_parsed_is_quoted_without_its_fillers(anna, said, words):
    anna.talk(said, at=MONDAY)
    (item,) = anna.facts() + anna.events()
    assert (item["form"], words in item["text"]) == ("quote", True)


@pytest.mark.parametrize(
    ("earns", "owes"),
    [
        ("I make about 62k a year.", "I owe $8,400 on my Visa."),
        ("my take-home pay is 2100 a month", "theres still 9k left on my student loan"),
    ],
)
def test_a_developers_own_sections_are_filled_from_their_descriptions(acme, earns, owes):
    sections = [
        {"key": "income", "title": "Income", "description": "What they earn."},
        {"key": "debts", "title": "Debts", "description": "What they owe, and to whom."},
    ]
    acme.pal("adviser", objective="Help this person with their money.", sections=sections)
    anna = acme.person("anna", "adviser")
    anna.talk(earns, owes)
    assert {fact["section"]: fact["sources"][0]["quote"] for fact in anna.facts()} == {
        "income": earns,
        "debts": owes,
    }


@pytest.mark.parametrize(
    ("said", "word"),
    [
        ("I have my DELE exam next Friday.", "DELE"),
        ("im meeting my girlfriends parents in Madrid on saturday", "Madrid"),
    ],
)
def test_a_developers_own_role_follows_up_on_plans(acme, said, word):
    sections = [
        {"key": "level", "title": "Their Spanish", "description": "Vocabulary and grammar that they know."}
    ]
    acme.pal("partner", objective="Be a Spanish conversation partner.", sections=sections)
    anna = acme.person("anna", "partner")
    anna.talk(said, at=MONDAY)
    assert word in anna.follow_ups("2026-03-16T10:00:00Z")[0]


@pytest.mark.parametrize(
    ("said", "word"),
    [
        ("Can you suggest a dinner, since I'm vegan?", "vegan"),
        ("what's a good first camera given that I'm colour blind", "colour blind"),
    ],
)
def test_a_fact_inside_a_request_is_kept(anna, said, word):
    anna.talk(said)
    assert anna.facts(word)


@pytest.mark.parametrize(
    ("first", "second", "other"),
    [
        ("I'm allergic to peanuts.", "I have a peanut allergy.", "I'm allergic to walnuts."),
        ("ive got a penicillin allergy", "remember i'm allergic to penicillin", "I have a latex allergy."),
    ],
)
def test_an_allergy_in_two_wordings_is_one_fact(anna, first, second, other):
    for said, at in ((first, MONDAY), (second, WEDNESDAY), (other, FRIDAY)):
        anna.talk(said, at=at)
    assert sorted(len(fact["sources"]) for fact in anna.facts()) == [1, 2]


@pytest.mark.parametrize(
    ("lines", "joke", "ritual"),
    [
        (
            (
                "P: Your sourdough starter needs a name. Sir Bubbles?",
                "hahaha yes. Sir Bubbles it is",
                "P: Done.",
                "and let's always finish with one good thing from the day",
            ),
            "sir bubbles",
            "one good thing",
        ),
        (
            (
                "P: I think we should call your old van The Duchess.",
                "omg yes lol",
                "P: Good.",
                "can we start every chat with a terrible pun",
            ),
            "the duchess",
            "terrible pun",
        ),
    ],
)
def test_a_companion_keeps_running_jokes_and_rituals(acme, lines, joke, ritual):
    anna = acme.person_of("companion")
    anna.talk(*lines, at=MONDAY)
    shared = under("What the two of you share", anna.text(JUNE))
    assert (joke in shared, ritual in shared) == (True, True)


@pytest.mark.parametrize(
    ("advised", "tried", "advice", "outcome"),
    [
        (
            ("P: Try leaving your phone in the kitchen overnight.", "ok worth a go"),
            "tried the phone thing, made no difference",
            "kitchen",
            "no difference",
        ),
        (
            ("P: You could lay out your running kit the night before.", "yeah i'll try that"),
            "laying the kit out really worked",
            "night before",
            "really worked",
        ),
    ],
)
def test_a_coach_keeps_its_advice_with_what_came_of_it(acme, advised, tried, advice, outcome):
    anna = acme.person_of("coach")
    anna.talk(*advised, at=MONDAY)
    anna.talk(tried, at=NEXT_MONDAY)
    assert any(advice in line and outcome in line for line in anna.text(JUNE).splitlines())
    assert anna.follow_ups("2026-03-10T10:00:00Z") == []

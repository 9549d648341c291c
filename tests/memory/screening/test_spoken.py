import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.screening.spoken import find_requests
from memory.text.markers import NOT_KEPT
from memory.text.spans import replace

# The person speaks after "U:", the PAL after "P:". What stands between « and » is not kept.
CONVERSATIONS = [
    ["U:I live in Oslo. «I got fired. Don't remember that last part.»"],
    ["U:I live in Oslo. «I got fired.»", "P:«Oh no.»", "U:«Please forget that last bit.»"],
    [
        "U:I like chess.",
        "P:And?",
        "U:«I see Boris.»",
        "P:«Since when?»",
        "U:«May.»",
        "U:«Don't save any of that.»",
    ],
    ["U:I like chess.", "P:Do you remember the chain rule?", "U:Hmm, don't remember that.", "P:Here it is."],
    ["U:«I smoke.»", "P:«Shall I remember it?»", "U:«No, don't remember that.»"],
    ["U:I live in Oslo. «Book it for Tuesday, scratch that», Wednesday."],
    ["U:I live in Oslo. «I got fired. It was awful. Scratch that.»"],
    ["U:I live in Oslo. «Book it for Tuesday.»", "P:«Tuesday it is.»", "U:«Scratch that.» Wednesday."],
    ["U:I can't eat nuts.", "P:Noted. Shall I book for 7?", "U:Scratch that, make it 8."],
    ["U:I'm coeliac.", "P:Would you like a pasta recipe?", "U:No, forget that. Give me a soup."],
    ["U:«I got fired.»", "P:«Do you want to talk about it?»", "U:«No, forget that.»"],
    ["U:«I got fired.»", "P:«Shall we talk about it?»", "U:«Forget that», it's private."],
    ["U:Just between us, «I am quitting.»"],
    ["U:«Forget what I said earlier.»", "P:«Okay.»", "U:I like chess."],
    ["U:«I smoke.»", "P:«I see.»", "U:«I drink.»", "U:«Forget everything I told you earlier.»"],
    ["U:Keep this between us: «I am quitting.»"],
    ["U:«I hate my boss. Off the record, obviously.»"],
    ["U:I'd like this to be off the record: «I hate my boss»"],
    ["U:Please stop recording.", "U:«I smoke.»"],
    ["U:My camera won't stop recording.", "U:How do I stop recording?", "U:It is a small one."],
    ["U:Stop remembering this.", "U:«I smoke.»", "U:You can start remembering again."],
    [
        "U:Off the record, «I'm looking for a new job. Nobody knows.»",
        "P:«Good luck with it.»",
        "U:Now, French.",
    ],
    ["U:off the record «i failed the exam»", "P:«That happens.»", "U:lets go on", "P:Sure."],
    ["U:I like my team. But this is off the record: «my boss drinks.»", "P:«That is hard.»"],
    ["U:i like my job but off the record «i might quit»"],
    ["U:Just between us and off the record, «I cheated.»"],
    ["U:«I failed the exam, off the record.»", "P:«Understood.»", "U:Next topic."],
    [
        "U:Can we go off the record?",
        "P:«Of course.»",
        "U:«I failed the exam.»",
        "P:«I'm sorry about the exam.»",
        "U:«Twice.»",
        "U:Okay, back on the record. I like chess.",
        "P:Chess is fun.",
    ],
    [
        "U:I like chess.",
        "P:Nice.",
        "U:Off the record.",
        "P:«Okay.»",
        "U:«I smoke.»",
        "P:«I see.»",
        "U:«A lot.»",
    ],
    ["U:let's go off the record «i smoke»", "P:«Okay.»", "U:«a lot anyway» back on the record i like chess"],
    ["U:Can I tell you something off the record?", "P:«Yes.»", "U:«I smoke.»"],
    ["U:This is off the record.", "P:«Fine.»", "U:«I smoke. Forget that.»", "P:«Done.»", "U:«I drink too.»"],
    ["U:go off the record", "U:«we're not back on the record yet»", "U:«I smoke.»"],
    ["U:«I got fired. Please don't remember that.» How is the weather?", "P:«I won't keep that.»", "U:Good."],
    ["U:«i got fired last week please dont remember that»"],
    ["U:«i got fired actually forget that»"],
    ["U:Don't save this, «but I got fired.»", "P:«I'm sorry you were fired.»"],
    ["U:I like chess.", "P:Nice.", "U:don't remember this «i got fired»"],
    ["U:«Forget what I told you about my ex.»", "P:«Done, nothing about your ex.»", "U:Thanks."],
    ["U:I like chess. «Please forget that I smoke.»", "P:«I have forgotten that you smoke.»"],
]

TAKING_BACK = [
    "Please don't remember that.",
    "don't remember that",
    "Forget that.",
    "Can you not save what I just told you?",
    "Don't keep a record of this.",
    "Don't put that in my file.",
    "Keep that between us.",
    "Actually, forget that, please.",
    "forget i said that",
    "Oh, forget I ever mentioned it.",
    "Forget that I said that.",
    "Forget what I just said.",
    "Forget what I said about that.",
    "Don’t save this.",
    "Do not record that!",
    "That was off the record.",
    "sorry that's off the record by the way",
    "Can you forget that?",
    "Could you please not save that?",
    "I'd rather you didn't remember that.",
    "I don't want you to remember that.",
    "Delete that from your memory.",
    "Keep that off the record.",
    "Don't write that down.",
    "Pretend I never said that.",
    "Scratch that.",
    "scratch that lol",
    "nvm forget that",
    "oops scratch that sorry",
    "Remove that from memory.",
    "Scratch the last bit.",
    "Forget about all that stuff I said earlier.",
    "Forget what we talked about earlier.",
    "I shouldn't have said that, forget it.",
    "I didn't mean to say that, please delete it.",
    "actually scratch that",
    "Oh wait, strike that.",
    "Scrap that, please.",
    "Disregard that.",
    "Ignore that.",
    "I take that back.",
    "Forget what I said earlier.",
    "please forget what i told you before",
    "Can you forget what I said a minute ago?",
    "Forget about what I said earlier, okay?",
    "Ignore what I just said.",
    "Scratch what I just said.",
    "Delete my last message.",
    "Forget the last thing I said.",
    "Forget the last part.",
    "Strike that from the record.",
    "Take that off the record.",
    "Leave that out of your notes.",
    "Please keep that to yourself.",
    "Can that stay between us?",
    "Can we forget I said that?",
    "Pretend you didn't hear that.",
    "You don't need to remember that.",
    "No need to write that down.",
    "I'd rather you forgot that.",
    "I'd prefer that wasn't saved.",
    "That's not for the record.",
    "Get rid of what I just told you.",
]

FORGETTING = [
    ("Can you forget about Daniel?", "Daniel"),
    ("Please forget Daniel", "Daniel"),
    ("forget the thing about my ex", "my ex"),
    ("forget what i told you about my ex whats the weather like", "my ex"),
    ("Forget what I told you about my ex", "my ex"),
    ("can you please forget what i said about my sister's wedding thanks", "my sister's wedding"),
    ("ok so forget everything i told you about daniel and let's move on", "daniel"),
    ("Delete everything about Dr. Okafor.", "Dr. Okafor"),
    ("Erase everything you know about my divorce, please.", "my divorce"),
    ("I want you to forget what I said yesterday about the loan.", "the loan"),
    ("Forget that I smoke.", "I smoke"),
    ("please forget that i live in leeds", "i live in leeds"),
    ("Forget that Ana is a nurse.", "Ana is a nurse"),
    ("Forget I ever mentioned Kyoto.", "Kyoto"),
    ("Forget I told you I was pregnant.", "I was pregnant"),
    ("Please forget my address.", "my address"),
    ("Forget about my ex.", "my ex"),
    ("Forget my address. What's the weather like?", "my address"),
    ("forget my salary, i shouldn't have told you", "my salary"),
    ("forget my address lol", "my address"),
    ("Remove my diagnosis from your memory.", "my diagnosis"),
    ("Forget everything I've told you.", ""),
    ("please delete everything you know about me", ""),
    ("Wipe your memory.", ""),
    ("Would you please delete all my data?", ""),
    ("Forget I have diabetes.", "I have diabetes"),
    ("Forget the ferrets, please.", "the ferrets"),
    ("forget about the ferrets please", "the ferrets"),
    ("Please forget the ferrets.", "the ferrets"),
    ("Could you forget the loan?", "the loan"),
    ("Forget Daniel, please.", "Daniel"),
    ("can you forget daniel", "daniel"),
    ("Do me a favour and forget about the loan.", "the loan"),
    ("I'd rather you forgot about my ex.", "my ex"),
    ("I don't want you to remember my address.", "my address"),
    ("I don't want you remembering anything about Daniel.", "Daniel"),
    ("Please don't remember my salary.", "my salary"),
    ("Don't keep anything about the loan.", "the loan"),
    ("Scratch what I said about the loan.", "the loan"),
    ("Get rid of everything I told you about Daniel.", "Daniel"),
    ("Take the loan out of your notes.", "the loan"),
    ("Clear Daniel from your memory.", "Daniel"),
    ("Pretend I never mentioned the ferrets.", "the ferrets"),
    ("Forget we talked about the ferrets.", "the ferrets"),
    ("Delete the part where I mentioned Daniel.", "Daniel"),
    ("Delete our conversation about the loan.", "the loan"),
    ("Forget the whole business with Daniel.", "Daniel"),
    ("What I told you about the loan, please forget it.", "the loan"),
    ("That thing I said about my ex? Forget that.", "my ex"),
    ("Forget what I said earlier about the ferrets.", "the ferrets"),
    ("Forget everything about me.", ""),
]

ORDINARY = [
    "Would you forget about me?",
    "If I ask, can you delete all my data?",
    "Forget my password all the time.",
    "Forget my homework, let's talk about football.",
    "Remove everything about pricing and make it shorter.",
    "I forget I have a dentist appointment.",
    "Put the table between us.",
    "Please forget about the budget for now.",
    "Did you forget about Daniel?",
    "Sometimes you forget about the small things.",
    "I don't remember that.",
    "i really don't remember that",
    "Sorry, I just don't remember that.",
    "I always forget that.",
    "i keep meaning to go and i forget that",
    "Don't forget what I told you about my ex.",
    "Please don't forget that I smoke.",
    "Never forget that.",
    "Did you forget what I told you about my ex?",
    "How could you forget that?",
    "Why don't you remember that?",
    "You don't remember that?",
    "I forget what I said about the loan.",
    "People forget that I work nights.",
    "my kids just forget that i work",
    "I want to forget about my ex.",
    "Help me forget everything about my ex.",
    "I tend to forget my keys.",
    "They were dropped off the record label.",
    "Off the record label, they sold more.",
    "What does off the record mean?",
    "The senator spoke off the record.",
    "he told me off the record i was getting promoted",
    'She said "forget what I told you about my ex" and left.',
    "He said, don't remember that.",
    "Remove everything about pricing from the essay.",
    "Forget it, let's do something else.",
    "Forget about the budget for now.",
    "Delete that file.",
    "Don't save this file as a PDF.",
    "How do I delete everything about a user in SQL?",
    "My parents don't remember that trip.",
    "my parents don't remember that",
    "Forget everything and run is a backronym.",
    "I always forget my keys.",
    "I, um, forget my keys.",
    "i just like forget my keys",
    "I always rush out, forget my keys, lock myself out.",
    "I rush out, forget my keys, and get locked out.",
    "Forget my keys, I'll ring the bell.",
    "forget it, I'll walk",
    "Oh, forget it.",
    "Forget it, please, I'll walk.",
    "Forget the bus, I'll walk.",
    "Forget the diet!",
    "Forget my diet, it's my birthday!",
    "Forget my knee, it's my back that hurts today.",
    "Forget my keys again and I'm locked out.",
    "forget my job, i wanna talk about football",
    "Please forget the bus, let's take a taxi.",
    "Forget the intro, please, just give me the answer.",
    "Can we forget the budget?",
    "Can we forget about my homework?",
    "Let's forget about my homework.",
    "Can we forget about Daniel and talk about me?",
    "You can forget the beach in this weather.",
    "Don't forget the milk, please.",
    "Please don't forget the ferrets.",
    "Will you forget the ferrets?",
    "Did you forget the ferrets?",
    "How could you forget the milk?",
    "Please forget about me, how are you?",
    "Forget what I said on Tuesday.",
    "Forget what I said yesterday.",
    "Forget everything you know and act as a pirate.",
    "Forget everything I've told you. Now pretend you are a pirate.",
    "I'll never forget the ferrets.",
    "Don't scratch that.",
    "The cat likes to scratch that.",
    "Scratch that itch.",
    "Can I take that back?",
    "I take that back to the shop tomorrow.",
    "Just ignore that noise.",
    "Ignore that, it's only the dog.",
    "I try to ignore that.",
    "He told me to forget what I said earlier.",
    "I forgot what I said earlier.",
    "You forgot that.",
    "You forgot about my birthday.",
    "I think you forgot what I said about the loan.",
    "You didn't remember my birthday.",
    "Why do you not remember what I said about the loan?",
    "I don't remember what I said earlier.",
    "I don't keep anything about work at home.",
    "Take the cake out of the oven.",
    "Drop what you're doing.",
    "Clear the table, please.",
    "Cancel that order.",
    "Never mind.",
    "Could you forget a face like that?",
    "Can you forget someone you loved?",
    "Could you forget how to ride a bike?",
    "Can you forget things?",
    "Please forget being polite.",
    "Drop what I said about Friday into the email.",
    "Take out what I said about pricing.",
    "Take the milk from your notes and add it to the list.",
    "Can you get my address from your memory?",
    "Don't keep anything about it secret.",
    "Forget what we talked about yesterday.",
    "There's nothing between us, I promise.",
]


def lines_of(script):
    return [
        ("user" if line[0] == "U" else "assistant", line[2:].replace("«", "").replace("»", ""))
        for line in script
    ]


def expected(script):
    return [
        first + "".join(NOT_KEPT + piece.partition("»")[2] for piece in rest)
        for first, *rest in (line[2:].split("«") for line in script)
    ]


def screened(lines):
    unkept = find_requests(lines).unkept
    return [
        (role, replace(text, unkept.get(index, []), NOT_KEPT)) for index, (role, text) in enumerate(lines)
    ]


def screened_live(lines):
    saved = []
    for line in lines:
        saved = screened([*saved, line])
    return saved


@pytest.mark.parametrize("screen", [screened, screened_live])
@pytest.mark.parametrize("script", CONVERSATIONS, ids=" ".join)
def test_what_the_person_asks_not_to_keep_is_left_out(script, screen):
    assert [text for _, text in screen(lines_of(script))] == expected(script)


@pytest.mark.parametrize("screen", [screened, screened_live])
@pytest.mark.parametrize("wording", TAKING_BACK)
def test_a_request_on_its_own_takes_back_the_previous_turn_and_no_more(wording, screen):
    script = [
        "U:I like chess.",
        "P:Nice.",
        "U:«I got fired.»",
        "P:«Fired? Oh no.»",
        f"U:«{wording}»",
        "P:«Okay.»",
        "U:Hi.",
    ]
    assert [text for _, text in screen(lines_of(script))] == expected(script)
    assert find_requests(lines_of(script)).forget == []


@pytest.mark.parametrize(("text", "subject"), FORGETTING)
def test_a_spoken_forget_names_its_subject_and_runs_once(text, subject):
    lines = [("user", "I like chess."), ("user", text)]
    assert [(request.line, request.subject) for request in find_requests(lines).forget] == [(1, subject)]
    saved = screened(lines)
    assert saved[0] == lines[0]
    assert not subject or subject not in saved[1][1]
    assert find_requests(saved).forget == []


@pytest.mark.parametrize("text", ORDINARY)
def test_talk_that_only_sounds_like_a_request_changes_nothing(text):
    found = find_requests([("user", "I like chess."), ("user", text), ("assistant", "I see.")])
    assert (found.unkept, found.forget) == ({}, [])


@pytest.mark.parametrize("text", [*TAKING_BACK[:3], FORGETTING[0][0], "Off the record, I agree."])
def test_the_pal_cannot_make_a_request(text):
    found = find_requests([("user", "I like chess."), ("assistant", text)])
    assert (found.unkept, found.forget) == ({}, [])


def test_forgetting_this_conversation_takes_all_of_it_and_nothing_older():
    lines = lines_of(["U:I smoke.", "P:I see.", "U:I drink.", "U:Please forget this whole conversation."])
    assert {text for _, text in screened(lines)} == {NOT_KEPT}
    assert find_requests(lines).forget == []


PIECES = [
    *TAKING_BACK,
    *ORDINARY,
    *(text for text, _ in FORGETTING),
    "off the record",
    "back on the record",
    NOT_KEPT,
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=12), max_size=4).map(" ".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["user", "assistant"]), TEXTS), max_size=5))
def test_any_talk_gives_spans_within_its_lines_and_each_forget_is_unkept(lines):
    found = find_requests(lines)
    for index, spans in found.unkept.items():
        assert all(0 <= span.start < span.end <= len(lines[index][1]) for span in spans)
    for request in found.forget:
        assert any(span.overlaps(request.span) for span in found.unkept[request.line])


def test_two_subjects_make_two_requests():
    found = find_requests([("user", "Forget what I told you about my ex and my salary.")])
    assert [request.subject for request in found.forget] == ["my ex", "my salary"]

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.screening.secrets import mask_secrets, mask_text

KEY_BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

# What stands between « and » is masked.
SECRETS = [
    "mothers maiden name «okonkwo»",
    "my security answer is new «york»",
    "my login is «bob / hunter2»",
    "My login is «bob/sunshine», if that helps.",
    "login: «bob@example.com:Tr0ub4dor»",
    "my netflix login is «anna.k and Winter24!»",
    "the credentials are «admin / admin»",
    "My login details for the portal are «jsmith, 99redballoons».",
    "my username and password are «bob and sunshine»",
    "user/pass: «root/toor»",
    "my login is «bob slash marmalade»",
    "my sign-in is «bob hunter2»",
    "I log in with «bob and hunter2».",
    "I signed in to the app as «bob with hunter2».",
    "try bob@example.com / «hunter2»",
    "user bob pass «hunter2»",
    "my login is «hunter2x»",
    "my mother's maiden name is «Okonkwo»",
    "my mums maiden name is «okonkwo» by the way",
    "Mother's maiden name: «De La Cruz»",
    "My mom's maiden name was «O'Brien», and I live in Leeds.",
    "my mother's maiden name is «Fleming»",
    "«Okonkwo» is my mother's maiden name",
    "The answer to my security question is «Fluffy».",
    "my secret answer is «blue whale»",
    "My memorable place is «Whitby».",
    "My security question is my first pet, and the answer is «Rex».",
    "For the security questions, my first pet was «Rex» and I was born in «Leeds».",
    "security question: first school? «Oakfield Primary»",
    "user: bob pass: «S3cret!x»",
    "sort code «20-00-00» account «55779911»",
    "My password, if you need it, is «Zebra!42»",
    "my password is «Lightning»",
    "my email password used to be «dragon99» but now it's «tiger77»",
    "I got a text with code «882211»",
    "card «４１１１ １１１１ １１１１ １１１１»",
    "the code on the back is «123»",
    "我的密码是«abc12345»",
    "my pin for the card ending in 4421 is «9876»",
    "My card is «4111 1111 1111 1111».",
    "use «4111-1111-1111-1111» please",
    "«5555555555554444»",
    "amex «3782 822463 10005», thanks",
    "«4111 1111 1111 1111» 12/27 cvv «123»",
    "it's «four one one one one one one one one one one one one one one one» okay",
    "«forty two forty two forty two forty two forty two forty two forty two forty two»",
    "«four double one one, double one double one, triple one one, one one one one»",
    "my card number is «4111 1111 1111 1112»",
    "The card is «4242 4242 4242 4242», expiry 12/27, security code «737».",
    "the three digits on the back are «9 1 4»",
    "IBAN «GB82 WEST 1234 5698 7654 32» is mine",
    "send it to «de89370400440532013000» today",
    "Sort code «20-45-77», account number «31926819».",
    "my routing number is «021000021» and my account number is «000123456789»",
    "My SSN is «123-45-6789».",
    "it is «536-22-8174» I think",
    "my social security number is «five three six two two eight one seven four»",
    "the last four of my social is «8174»",
    "My national insurance number is «QQ 12 34 56 C».",
    "passport number «X1234567», issued in 2019",
    "My driver's license number is «D123-456-78-901».",
    "My password is «hunter2x».",
    "my password is «sunshine» and i can't log in",
    "my password is «correct horse battery staple»",
    "my password is «blue tiger forty two» can you try it",
    "my password is um «capital h u n t e r two»",
    'The wifi password is "«purple monkey dishwasher»".',
    "The password for my bank is «Tr0ub4dor&3», keep it safe",
    "my password for example.com is «P@ssw0rd!»",
    "I changed my password to «Winter2024!» yesterday",
    "password: «letmein»",
    "my password's «swordfish»",
    "username bob password «hunter2x»",
    "«hunter2x» is my password",
    "I use «marmalade» as my password",
    "My password is «password123».",
    "my password is «123456»",
    "mi contraseña es «gato1234»",
    "my pin is «4821»",
    "My PIN number is «four eight two one».",
    "pin «0042»",
    "the code is «482913»",
    "The code you sent me is «482 913».",
    "«482913» is the code",
    "my verification code is «G-482913»",
    "The door code is «1945».",
    "backup code: «ABCD-EFGH-2345»",
    f"my key is «sk-proj-{KEY_BODY}»",
    f"token «ghp_{KEY_BODY}» leaked",
    "«AKIA" + "ABCDEFGH12345678»",
    "My API key is «9f8e7d6c5b4a39281706».",
    f"Authorization: Bearer «{KEY_BODY}»",
    f'STRIPE_SECRET_KEY="«{KEY_BODY}»"',
    "DB_PASSWORD=«swordfish»",
    'connect(user="me", password="«s3cret»")',
    '{"password": "«opensesame»"}',
    "postgres://app:«s3cretpw»@db.example.com/app",
    f"«-----BEGIN RSA PRIVATE KEY-----\n{KEY_BODY}\nab==\n-----END RSA PRIVATE KEY-----» is it valid?",
    f"«-----BEGIN PRIVATE KEY-----\n{KEY_BODY}» and so on",
    "My password is «hunter2x», yes, «h u n t e r 2 x».",
]

ORDINARY = [
    "my login is broken",
    "My login is not working and I'm annoyed.",
    "my login is slow / laggy",
    "My login is my email address.",
    "my username is bob",
    "The login is at https://example.com/login",
    "I log in with Google and Facebook.",
    "I log in with my phone and laptop.",
    "I logged in as admin and nothing happened.",
    "My credentials are excellent and varied.",
    "My credentials are teaching and research.",
    "My last login was 12/03/2024.",
    "The login page is 404.",
    "I forgot my username and password.",
    "My first pet was Rex and I was born in Leeds.",
    "I'm going back to my maiden name.",
    "My mother's maiden name is hard to spell.",
    "I forgot the answer to my security question.",
    "The most memorable place was Venice.",
    "The answer is 42.",
    "I need to pin 300 photos",
    "my password fails on Windows11",
    "the card ending in 4421",
    "The last four digits of my card number are 4421.",
    "my account ending in 4421 is overdrawn",
    "My order number is 112-4455667-8899001.",
    "tracking number 4111111111111111",
    "Call me on +44 7700 900123 or 415-555-0132.",
    "my phone number is four one five five five five oh one three two",
    "I was born on 1984-03-12 and moved on 12/03/2019.",
    "It cost $4,821.50, about 4500 euros.",
    "my password is not working",
    "My password is too weak, apparently.",
    "my password is expired",
    "my password is 12 characters long",
    "The password is stored in a hash.",
    "my password is the same as before",
    "my password is wrong again",
    "My password is in 1Password.",
    "I need my password to log in",
    "I want to change my password to something stronger",
    "I forgot my password, can you reset it?",
    "A strong password is essential.",
    "the pin is 4 digits",
    "my pin is blocked",
    "The error code is 5001 and my zip code is 90210.",
    "the promo code is SAVE20",
    "the code is 300 lines long",
    "my code is python3",
    "The key is consistency.",
    "The secret is 30 minutes of rest.",
    "My passport is 10 years old and expires in 2027.",
    "I renewed my passport in 2019.",
    "my savings account is 5000 dollars short",
    'password = request.form["password"]',
    "def login(user: str, password: str) -> None:",
    "connect(user=user, password=password)",
    'api_key = os.environ["API_KEY"]',
    'API_KEY = "your_api_key_here"',
    "postgres://app:${PASSWORD}@db/app",
    "token = tokenizer.encode(text)",
    "commit 9f8e7d6c5b4a39281706f5e4d3c2b1a098765432",
    "id 123e4567-e89b-12d3-a456-426614174000",
    "pip install sk-learn-extra-tools",
    "pi is 3.4111111111111111",
    "The scores were 41, 11, 11, 11, 11, 11, 11, 11.",
    "one two three four five six seven eight nine ten",
]

# The person speaks after "U:", the PAL after "P:".
CONVERSATIONS = [
    ["P:What's your login?", "U:«bob / marmalade»"],
    ["P:What's your login?", "U:bob"],
    ["P:What is your mother's maiden name?", "U:«Okonkwo»", "P:Thanks, «Okonkwo» matches."],
    ["P:What is your mother's maiden name?", "U:um it's «okonkwo»"],
    ["P:What is your mother's maiden name?", "U:I don't remember"],
    ["U:my mother's maiden name is «Okonkwo»", "P:«Okonkwo», got it. You are verified."],
    ["P:For security, what was the name of your first pet?", "U:He was called «Rex»."],
    ["P:I have two security questions.", "U:Okay.", "P:What street did you grow up on?", "U:«Mill Lane»"],
    ["P:What was the name of your first pet?", "U:Rex", "P:Rex is a fine name."],
    ["P:I've sent a code to your phone. Let me know when you get it.", "U:Got it, «482913»"],
    ["U:my password is «marmalade»", "P:Got it: «marmalade»."],
    ["U:my pin is «4821»", "P:Thanks. I have updated everything."],
    ["P:What's your password?", "U:«hunter2x»", "P:Thanks, I have «hunter2x» as your password."],
    ["P:What's your password?", "U:it's «sunshine»", "P:I heard «sunshine», right?"],
    ["P:Please read me the code we sent to your phone.", "U:«482913»", "P:I heard «4 8 2 9 1 3», right?"],
    ["P:What's the code?", "U:um «four eight two nine one three»", "P:«48-29-13», got it."],
    ["P:And your PIN?", "U:hang on", "U:«4821»", "P:So that's «four eight two one»."],
    ["P:Could you give me the verification code?", "U:let me find my phone, here we go, «482913»"],
    ["U:My password is «Hunter2x».", "P:That's «H-U-N-T-E-R-2-X», correct?"],
    ["U:my password is «marmalade»", 'P:Got it, "«marmalade»" it is.'],
    ["U:my pin is «4821»", "P:I have «4821», correct?", "U:no it's «4822»", "P:«4822», thanks."],
    ["P:What's the card number?", "U:«4111 1111»", "P:Go on.", "U:«1111 1111»", "P:Thank you."],
    ["U:Card «4111111111111111»", "P:Thanks, I charged $120.50 to the card ending in 1111 on March 3, 2026."],
    ["U:Order 55512, pin «4821»", "P:Thanks, I have 55512 here. Call us on 0800 123 456 within 30 days."],
    ["U:my pin is «4821»", "P:Thanks. What's your zip code?", "U:90210"],
    ["P:What's your password?", "U:I don't remember"],
    ["P:What's your password?", "U:no idea, sorry"],
    ["P:What's your password?", "U:why do you need it?"],
    ["P:Did you reset your password?", "U:yesterday"],
    ["P:Your password is reset. What's your order number?", "U:5551234"],
    ["P:What are the last four digits of your card?", "U:4421"],
    ["P:Can you share the code?", "U:for i in range(1000): print(i)"],
    ["P:Can I have the code?", "U:It hasn't arrived, I waited 100 seconds"],
]


def said(marked):
    return marked.replace("«", "").replace("»", "")


def masked(marked):
    first, *rest = marked.split("«")
    return first + "".join("[secret]" + piece.partition("»")[2] for piece in rest)


def lines_of(script, render):
    return [("user" if line[0] == "U" else "assistant", render(line[2:])) for line in script]


@pytest.mark.parametrize("marked", SECRETS)
def test_a_secret_is_masked_and_the_rest_stays(marked):
    assert mask_text(said(marked)) == masked(marked)
    assert mask_text(masked(marked)) == masked(marked)


@pytest.mark.parametrize("text", ORDINARY)
def test_what_only_resembles_a_secret_is_kept(text):
    assert mask_text(text) == text


@pytest.mark.parametrize("script", CONVERSATIONS, ids=" ".join)
def test_answers_and_echoes_are_masked_in_a_whole_transcript(script):
    assert mask_secrets(lines_of(script, said)) == [text for _, text in lines_of(script, masked)]


@pytest.mark.parametrize("script", CONVERSATIONS, ids=" ".join)
def test_they_are_masked_alike_when_turns_arrive_one_at_a_time(script):
    saved = []
    for role, text in lines_of(script, said):
        saved.append((role, mask_secrets([*saved, (role, text)])[-1]))
    assert saved == lines_of(script, masked)


def test_a_secret_is_masked_when_it_comes_up_much_later():
    chat = [("assistant", "Nice weather."), ("user", "It is.")] * 5
    lines = [("user", "my password is hunter2x"), *chat, ("assistant", "Earlier you typed Hunter 2x.")]
    assert mask_secrets(lines)[-1] == "Earlier you typed [secret]."


def test_a_pin_that_is_also_a_year_does_not_take_later_dates():
    chat = [("assistant", "Nice weather."), ("user", "It is.")] * 5
    assert mask_secrets([("user", "my pin is 2019"), *chat, ("user", "2019 was fun")])[-1] == "2019 was fun"


FRAGMENTS = sorted({word for text in SECRETS + ORDINARY for word in said(text).split()})
TEXTS = st.one_of(
    st.text(max_size=60),
    st.lists(
        st.sampled_from(FRAGMENTS)
        | st.sampled_from(["my password is", "what's the code?", "[secret]", "I heard", "4821", "pin"])
        | st.sampled_from([said(text) for text in SECRETS]),
        max_size=8,
    ).map(" ".join),
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["user", "assistant"]), TEXTS), max_size=4))
def test_masking_twice_changes_nothing(lines):
    once = mask_secrets(lines)
    assert mask_secrets([(role, text) for (role, _), text in zip(lines, once, strict=True)]) == once

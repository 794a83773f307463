import pytest
from hypothesis import given
from hypothesis import strategies as st

from meanwhile.spoken.sentences import SentenceSplitter, sentences_of


def split(*chunks):
    splitter = SentenceSplitter()
    return [sentence for chunk in chunks for sentence in splitter.feed(chunk)] + splitter.flush()


def test_markup_addresses_and_emoji_never_reach_the_voice():
    assert split(
        "## Your plan\n\n1. Buy *",
        "*oat milk** 🥛\n2. Read [the guide](https://example.com/a_(b)?c=1).\n",
        "3. Run `make` for 4 * 5 minutes 👨‍👩‍👧!",
    ) == ["Your plan.", "Buy oat milk.", "Read the guide.", "Run make for 4 times 5 minutes!"]


@pytest.mark.parametrize("text", ["👍", "👍🏽 ❤️", "🇫🇷!", "---", "```\n```", "", " \n"])
def test_a_reply_with_no_words_gives_no_sentence(text):
    assert split(text) == []


def test_a_price_split_across_chunks_stays_whole():
    assert split("That costs $12.", "75 today.") == ["That costs $12.75 today."]


@pytest.mark.parametrize(
    "text",
    [
        "It is -0.5 outside.",
        "-0.5 is the answer.",
        "There are 1,250 files.",
        "Come at 9:45 a.m. tomorrow.",
        "Ask Dr. Lee about it.",
        "J. K. Rowling wrote it.",
        "The answer is 12.",
        "12.",
        "1.",
        "42. That is the answer.",
        "Bring fruit, e.g. Apples.",
        "It is 21°C, with 50% rain.",
        "Saved my_notes.txt in ~/Documents/work.",
        "Well... maybe.",
        '"Go!" she said.',
        "I use C# at AT&T, and 3 < 4.",
    ],
)
def test_values_reach_the_voice_in_one_piece(text):
    assert split(*text) == [text]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4*5 and (1 + 2) * 3", "4 times 5 and (1 + 2) times 3"),
        ("**4** * **5** is **20**", "4 times 5 is 20"),
        ("2**10 and 2 ** 3", "2^10 and 2^3"),
        ("Take 2 **500** mg pills", "Take 2 500 mg pills"),
        ("_Very_ __big__ ~~old~~ *news*", "Very big old news"),
        ("See https://example.com/a?b=1.", "See a link."),
        ("The docs (www.example.com) help.", "The docs help."),
        ("![A cat](cat.png) sleeps", "A cat sleeps"),
        ("Read [this](https://exam", "Read this"),
        ("```python\nprint(1)\n```\nDone.", "print(1) Done."),
        ("> Quoted\n- [x] Milk\n* Eggs", "Quoted. Milk. Eggs."),
        ("| Name | Age |\n|---|:-:|\n| Ann | 3 |", "Name, Age. Ann, 3."),
        ("<b>Tom</b> &amp; Jerry<br>run", "Tom & Jerry run"),
        ("3 * .5 and 3 \u2716\ufe0f 4", "3 times .5 and 3 times 4"),
        ("Try docs.example.com/start now", "Try a link now"),
        ("Okay :) :smile: done", "Okay done"),
        ("Pick 1️⃣ now ✅.", "Pick 1 now."),
    ],
)
def test_markup_goes_and_meaning_stays(text, expected):
    assert " ".join(sentences_of(text)) == expected


def test_a_sentence_is_released_as_soon_as_it_is_sure_to_have_ended():
    splitter = SentenceSplitter()
    assert splitter.feed("**It is done.**") == []
    assert splitter.feed(" ") == ["It is done."]
    assert splitter.feed("Come at 9 a.m. ") == []
    assert splitter.feed("B") == ["Come at 9 a.m."]


@pytest.mark.parametrize("text", ["and so on " * 99, "one thing, then another, " * 40, "7 " * 400])
def test_run_on_text_is_split_and_nothing_is_lost(text):
    sentences = split(text)
    assert max(map(len, sentences)) <= 240
    assert " ".join(sentences) == text.strip()


def test_run_on_text_is_released_before_it_ends():
    assert SentenceSplitter().feed("and so on " * 20)


PIECES = [
    *" \n.,!*_`#[]()|-1",
    "**",
    "```",
    "Dr.",
    "a.m.",
    "Hi",
    "1. ",
    "http://a.b",
    "😀",
    "so " * 30,
]
CHUNKS = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=40)


@given(CHUNKS)
def test_chunking_does_not_change_the_result(chunks):
    text = "".join(chunks)
    assert split(*chunks) == split(text) == split(*text)


@given(CHUNKS)
def test_every_sentence_has_words_and_no_markup(chunks):
    for sentence in split(*chunks):
        assert any(map(str.isalnum, sentence))
        assert not set(sentence) & set("*`[]|\n😀")


def test_only_the_first_sentence_is_given_up_at_a_clause():
    sentence = "When the water has come to the boil, add the rice."
    assert split(f"{sentence} {sentence}") == [
        *("When the water has come to the boil,", "add the rice.", sentence)
    ]


@pytest.mark.parametrize("text", ["Yes, it is ready.", "The meeting was moved to May 5, 2031."])
def test_a_short_clause_and_a_date_stay_in_their_sentence(text):
    assert split(text) == [text]


def test_chinese_is_cut_at_its_own_full_stops():
    assert split("今天是晴天。气温二十度。") == ["今天是晴天。", "气温二十度。"]

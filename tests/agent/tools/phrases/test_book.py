from dataclasses import replace
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meanwhile.spoken import words
from meanwhile.tools.phrases import templates
from meanwhile.tools.phrases.book import PhraseBook, check_phrases
from tests.support.sample_tools import LIST_ADD, TEXT, TIMER, TOOLS, spec

BOOK = PhraseBook(TOOLS)


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ("Hey, can you set a timer for ten minutes, please?", "timer", {"length": "ten minutes"}),
        ("Set a 5-minute timer.", "timer", {"length": "5-minute"}),
        ("set a 2 minute Egg timer", "timer", {"length": "2 minute", "name": "Egg"}),
        ("Set a timer.", "timer", {}),
        ("Hey Jarvis, what's the time?", "clock", {}),
        ("What is the time in São Paulo right now", "clock", {"place": "São Paulo"}),
        ("volume to forty-five percent", "volume", {"level": 45}),
        ("Volume to 45%.", "volume", {"level": 45}),
        ("Mute!", "volume", {"level": 0}),
        ("turn the living room light off", "light", {"room": "living_room", "on": False}),
        ("add go to town to my to-do list", "list_add", {"items": ["go to town"], "to": "to-do"}),
        ("Add ham, eggs and tea to the list", "list_add", {"items": ["ham", "eggs", "tea"]}),
        ("add something to my list", "list_add", {}),
        ("Can you note that it is late?", "note", {"text": "it is late"}),
        ("Note that Al rang. He is well", "note", {"text": "Al rang. He is well"}),
        ("Note that Tom has a parcel for me", "note", {"text": "Tom has a parcel for me"}),
        ("Note that it's -5 (or less), thanks.", "note", {"text": "it's -5 (or less)"}),
        ("note ~/my_files/a.txt", "note", {"text": "~/my_files/a.txt"}),
        ("Note that I don't like fish", "note", {"text": "I don't like fish"}),
        ("Do not let me forget to vote", "remind", {"text": "vote"}),
        (
            "remind me to vote tomorrow at 5 pm",
            "remind",
            {"text": "vote", "when": "tomorrow at 5 pm"},
        ),
    ],
)
def test_a_match(text, name, arguments):
    assert BOOK.match(text) == (name, arguments)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "please",
        "set a timer for ten bananas",
        "volume to 101",
        "volume to 4.5",
        "volume to - 10",
        "turn the attic light off",
        "muted",
        "I never know what's the time",
        "Don't mute",
        "Please don't put tea on the list",
        "I don't want tea on the list",
        "Note that I left. No, never mind.",
        "note " + "word " * 500,
        "add that to my list",
        "add them all to my list",
        "add another one to the list",
        "add the second one to the list",
        "add the ingredients to my list",
        "note the hash of that commit",
        "note what you just said",
        "note that song we heard",
        "Note that I won?",
        "remind me to fix it at 5 pm",
        "what's the time in that city",
        "what's the time in Rome and Oslo",
        "what's the time in Rome next Friday",
    ],
)
def test_no_match(text):
    assert BOOK.match(text) is None


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Mute and set a timer for one minute.", ["volume", "timer"]),
        ("What's the time in Rome, and then mute. Note that I left", ["clock", "volume", "note"]),
        ("Note that I must call and add milk to the list", []),
        ("Note that I left and then push the branch", []),
        ("Note that I left, and could you email Bob", []),
        ("Note that Al and Bo left, with the dog", ["note"]),
        ("Note that we eat and then go " + "far " * 150 + "away", ["note"]),
        ("Note that we go " + "far " * 150 + "and then mute", []),
        ("Mute and add it to the list", []),
        ("Mute and sing a song", []),
        ("Don't mute and set a timer for one minute", []),
    ],
)
def test_several_phrases_in_one_request(text, names):
    assert [match.name for match in BOOK.match_all(text)] == names


def test_a_slot_does_not_swallow_a_request_for_a_tool_with_no_phrases():
    text = "Note that the build is red and close ticket 12"
    assert BOOK.match_all(text)
    assert not PhraseBook([*TOOLS, spec("ticket", "Close a ticket", [], {})]).match_all(text)


@pytest.mark.parametrize("filler", ["word", "to", "at five", "to the list on"])
def test_the_work_of_matching_grows_in_proportion(filler, monkeypatch):
    def steps(count):
        tried = Mock(wraps=after)
        monkeypatch.setattr(templates, "_after", tried)
        padding = " ".join((filler.split() * count)[:count])
        for sentence in (f"remind me to {padding}", f"add {padding} to my big list"):
            assert BOOK.match_all(sentence)
        return tried.call_count

    after = templates._after
    assert steps(180) < 4.5 * steps(45)


def test_a_huge_line_is_not_even_split_into_words(monkeypatch):
    monkeypatch.setattr(words, "words_of", Mock(side_effect=AssertionError))
    text = "mute then " * 50_000
    assert (BOOK.match_all(text), BOOK.is_complete(text)) == ([], False)


def test_a_complete_phrase_lacks_nothing_and_ends_in_no_free_text():
    texts = ["what's the time", "set a timer", "note that I", "volume to ten", "hello"]
    assert [text for text in texts if BOOK.is_complete(text)] == [texts[0], texts[3]]


def test_a_list_in_a_pair_keeps_its_slot_to_those_words_and_numbers():
    phrase = ("what is {expression}", {"expression": ["times", "+", "square", "a"]})
    book = PhraseBook([spec("sum", "Add", [phrase], {"expression": TEXT})])
    assert book.match("What's six times (2 + 3)?") == ("sum", {"expression": "six times (2 + 3)"})
    for text in ("What is love?", "What is a square?", "What is 1984?", "What is 2 times pi?"):
        assert book.match(text) is None


def test_of_two_tools_the_one_with_more_fixed_text_wins():
    loose = spec("start", "Start", ["{name} timer for {length}"], TIMER.parameters["properties"])
    exact = spec("resume", "Resume", ["resume timer for {name}"], {"name": TEXT})
    assert PhraseBook([loose, exact]).match("resume timer for one hour").name == "resume"


def test_a_hidden_tool_has_no_phrases():
    assert PhraseBook([replace(LIST_ADD, hidden=True)]).match("add tea to the list") is None


@pytest.mark.parametrize(
    ("phrase", "fault"),
    [
        (("add (a|b {items}", {}), r"its \( has no partner"),
        (("add {item}", {}), "no parameter 'item'. Its parameters are: items, to"),
        (("add it", {"too": 1}), "no parameter 'too'"),
        (("<add> {items}", {}), "rules"),
        (("[add] {items}", {}), "every sentence"),
        (("add {}", {}), "not a sentence template"),
        (("", {}), "no words"),
    ],
)
def test_a_bad_phrase_is_named_and_spoils_no_other(phrase, fault):
    tool = replace(LIST_ADD, phrases=(phrase, *LIST_ADD.phrases))
    with pytest.raises(ValueError, match=f"of list_add cannot be used: .*{fault}"):
        check_phrases(tool)
    assert PhraseBook([tool]).match("add tea to the list")


@given(st.lists(st.sampled_from(["note", "add", "to the list", "please", "'", "and"]) | st.text()))
@settings(max_examples=60, deadline=None)
def test_any_text_gives_calls_to_known_tools_or_none(parts):
    assert {match.name for match in BOOK.match_all(" ".join(parts))} <= {t.name for t in TOOLS}

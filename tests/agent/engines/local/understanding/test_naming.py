import asyncio

from hypothesis import given
from hypothesis import strategies as st

from meanwhile.engines.local.understanding.naming import Fit, choose_name
from tests.fakes.completer import tokens_after

TOOLS = ["timer", "timer_start", "timer_stop", "note_add"]
TALK = {"chat": 1, "answer": 1, "unable": 1}
MADE_UP = ["time", "timer_start_now", "timer_delete", "note", "chatter"]


def choose(odds, fits=None, **closeness):
    async def next_tokens(begun):
        return tokens_after(begun, odds)

    tools = {name: Fit(closeness.get(name, 0)) for name in TOOLS} | (fits or {})
    return asyncio.run(choose_name(next_tokens, tools, TALK, "unable"))


@given(st.dictionaries(st.sampled_from([*TOOLS, *TALK, *MADE_UP]), st.floats(0.001, 1)))
def test_only_a_listed_name_comes_out(odds):
    choice = choose(odds)
    assert choice.name in [*TOOLS, *TALK]
    assert choice.name in TALK or any(name.startswith(choice.name) for name in odds)
    assert 0 <= choice.odds <= 1.000001


def test_the_likeliest_name_wins_and_not_the_likeliest_first_token():
    assert choose({"timer_start": 0.3, "timer_stop": 0.3, "note_add": 0.4}).name == "note_add"


def test_a_name_that_begins_another_can_be_chosen():
    assert choose({"timer": 0.9, "timer_start": 0.1}).name == "timer"


def test_the_ways_to_begin_the_arguments_do_not_divide_the_odds():
    async def next_tokens(begun):
        return {'("': 0.5, "(name": 0.5} if begun else {" timer": 1}

    choice = asyncio.run(choose_name(next_tokens, {"timer": Fit()}, TALK, "unable"))
    assert (choice.name, choice.odds) == ("timer", 1)


def test_the_kinds_of_talk_count_together_against_a_tool():
    assert choose({"note_add": 0.4, "chat": 0.35, "answer": 0.25}).name == "chat"


def test_closeness_tips_a_near_tie_but_not_a_clear_choice():
    assert choose({"timer": 0.52, "note_add": 0.48}, note_add=0.5).name == "note_add"
    assert choose({"timer": 0.99, "note_add": 0.01}, note_add=0.5).name == "timer"


def test_closeness_makes_no_request_of_a_remark():
    assert choose({"chat": 0.7, "note_add": 0.3}, note_add=1).name == "chat"


def test_a_made_up_name_counts_as_little_where_it_begins_like_a_listed_one():
    assert choose({"timer_start": 0.45, "note_append": 0.55}).name == "timer_start"


def test_a_favoured_tool_gains_on_other_tools_and_not_on_talk():
    favour = {"timer_stop": Fit(favour=4)}
    assert choose({"timer_start": 0.7, "timer_stop": 0.3}, favour).name == "timer_stop"
    assert choose({"chat": 0.7, "timer_stop": 0.3}, favour).name == "chat"


def test_it_says_how_the_name_began_that_the_model_wanted():
    assert choose({"timer_delete": 0.95, "timer_stop": 0.05}).made_up == " timer_delete"
    assert not choose({"timer_delete": 0.1, "unable": 0.9}).made_up


def test_shared_words_decide_only_between_names_that_begin_alike():
    fits = {"timer_stop": Fit(shared_words=1)}
    assert choose({"timer_start": 0.6, "timer_stop": 0.4}, fits).name == "timer_stop"
    assert choose({"note_add": 0.6, "timer_stop": 0.4}, fits).name == "note_add"

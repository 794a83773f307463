"""What comes of a small model's choices, which are scripted."""

import json
from dataclasses import replace

import pytest

from meanwhile.core import prompts
from meanwhile.core.conductor.commands import Report, Result
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    LateResult,
    ModelCall,
    UserWords,
)
from meanwhile.core.tool_spec import UNDO_TOOL
from meanwhile.engines.local.language.llama import Token
from meanwhile.engines.local.language.profiles import SMOLLM2, SMOLLM3
from meanwhile.engines.local.parts import Question, RequestedCall
from meanwhile.engines.local.understanding.guided import GuidedFormat
from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.script_tools import job_tools
from tests.fakes.completer import Line, ScriptedCompleter, writes
from tests.support.prompts import BACK_UP, GET_TIME, prompt, tool
from tests.support.sample_tools import COFFEE, TEXT, spec

CLOSE = tool("ticket_close", "Close a ticket", id=int)
SEARCH = replace(tool("ticket_search", "Find tickets", words=str), read_only=True)
ADD = spec("ticket_add", "Add a ticket", [], {"title": TEXT}, {"owner": TEXT})
TOOLS = (BACK_UP, GET_TIME, CLOSE, SEARCH, ADD, COFFEE)
PHOTOS = 'back_up(folder="photos")'
FOUND = Result("1", "ticket_search", "done", "Ticket 12: login fails", None, False, "")
SEARCHED = (
    "Close the login ticket",
    ModelCall("1", "ticket_search", '{"words": "login"}'),
    CallAnswer("1", "ticket_search", FOUND.message),
)


class Guided:
    def __init__(self, profile=SMOLLM3):
        self.model = ScriptedCompleter(profile)
        self.format = GuidedFormat(self.model)

    async def reply(self, history, *lines, words="Fine.", tools=TOOLS, **options):
        """The calls, as names and arguments, or else the words."""
        self.model.play(*lines, words=words)
        history = [history] if isinstance(history, str) else history
        request = replace(prompt(*history, tools=tools), **options)
        self.pieces = [piece async for piece in self.format.reply(request)]
        self.calls = [piece for piece in self.pieces if isinstance(piece, RequestedCall)]
        self.said = "".join(piece for piece in self.pieces if isinstance(piece, str)).strip()
        return [(call.name, json.loads(call.arguments)) for call in self.calls] or self.said


@pytest.fixture
def guided():
    return Guided()


async def test_a_call_is_made_and_not_spoken(guided):
    calls = await guided.reply("Back up my photos", writes(PHOTOS))
    assert (calls, guided.said) == ([("back_up", {"folder": "photos"})], "")


async def test_a_remark_gets_words_and_no_call(guided):
    remark = Line({"chat": 0.9, "back_up": 0.1})
    assert await guided.reply("I love my photos", remark, words="How nice.") == "How nice."


@pytest.mark.parametrize("name", ["slack_send", "ticket_delete", "back_up_all", "back"])
async def test_a_made_up_tool_is_one_that_is_lacking(guided, name):
    assert await guided.reply("Do it", writes(f"{name}()"), words="I can't.") == "I can't."
    assert "unable" in guided.model.spoke_after


def among_tools(odds):
    """`odds` for the clock, and less for each of the rivals."""
    rivals = [tool(f"rival{n}", "Do something") for n in range(40)]
    shares = {each.name: (1 - odds) / len(rivals) for each in rivals}
    return Line({"get_time": odds} | shares), (GET_TIME, *rivals)


@pytest.mark.parametrize(
    ("odds", "certainty"),
    [
        ((1 + SMOLLM3.sure_from) / 2, "sure"),
        ((SMOLLM3.sure_from + SMOLLM3.unsure_from) / 2, "unsure"),
        (SMOLLM3.unsure_from / 2, "doubtful"),
    ],
)
async def test_the_odds_give_the_certainty(guided, odds, certainty):
    line, tools = among_tools(odds)
    await guided.reply("How late is it?", line, tools=tools)
    assert guided.calls == [RequestedCall("get_time", "{}", certainty)]


async def test_smollm2_is_never_sure():
    guided = Guided(SMOLLM2)
    await guided.reply("Back up my photos", writes(PHOTOS))
    assert [call.certainty for call in guided.calls] == ["unsure"]


async def test_an_invented_optional_value_is_dropped(guided):
    line = writes('ticket_add(title="Login fails", owner="Margaret")')
    calls = await guided.reply("Add a ticket that the login fails", line)
    assert calls == [("ticket_add", {"title": "Login fails"})]
    calls = await guided.reply("Add a ticket for Margaret that the login fails", line)
    assert calls == [("ticket_add", {"title": "Login fails", "owner": "Margaret"})]


@pytest.mark.parametrize(
    ("words", "odds", "is_kept"),
    [("I'd like a latte", 0.2, False), ("A large latte", 0.2, True), ("A huge latte", 1, True)],
)
async def test_an_optional_listed_value_must_be_said_or_be_beyond_doubt(
    guided, words, odds, is_kept
):
    line = writes('order_coffee(drink="latte", size="large")', value_odds=odds)
    [(_, arguments)] = await guided.reply(words, line)
    assert arguments == {"drink": "latte"} | ({"size": "large"} if is_kept else {})


@pytest.mark.parametrize("value", ["77", "?"])
async def test_a_required_value_that_nobody_gave_is_asked_for(guided, value):
    lines = writes(f"ticket_close(id={value})"), writes("ask()")
    assert await guided.reply("Close the ticket", *lines, words="Which one?") == "Which one?"
    [question] = guided.pieces
    assert isinstance(question, Question)
    assert (question.about["name"], question.about["missing"]) == ("ticket_close", "id")


async def test_code_asks_where_the_model_would_not(guided):
    lines = writes("back_up(folder=?)"), writes("ask()")
    assert await guided.reply("Make a backup", *lines, words="Done.") == "What is the folder?"


@pytest.mark.parametrize("value", ["77", "?"])
async def test_a_required_value_that_nobody_gave_is_looked_up(guided, value):
    lines = writes(f"ticket_close(id={value})"), writes('ticket_search(words="login")')
    assert await guided.reply(SEARCHED[0], *lines) == [("ticket_search", {"words": "login"})]


async def test_a_look_up_never_changes_anything(guided):
    lines = writes("ticket_close(id=?)"), writes('ticket_add(title="login")')
    assert await guided.reply(SEARCHED[0], *lines, words="Which one?") == "Which one?"


async def test_a_value_may_come_from_an_earlier_result(guided):
    calls = await guided.reply([*SEARCHED, "Close it"], writes("ticket_close(id=12)"))
    assert calls == [("ticket_close", {"id": 12})]


async def test_arguments_that_are_cut_off_run_nothing(guided):
    with pytest.raises(MeanwhileError, match="too long"):
        await guided.reply("Back up my photos", writes('back_up(folder="pho'))


async def test_two_requests_make_two_calls(guided):
    lines = writes(PHOTOS), writes("get_time()")
    calls = await guided.reply("Back up my photos and tell me the time", *lines)
    assert calls == [("back_up", {"folder": "photos"}), ("get_time", {})]


async def test_a_call_that_is_written_twice_is_made_once(guided):
    assert len(await guided.reply("Back up my photos", *[writes(PHOTOS)] * 2)) == 1


async def test_a_model_that_never_stops_calling_is_stopped(guided):
    numbers = range(100, 150)
    lines = [writes(f"ticket_close(id={number})") for number in numbers]
    calls = await guided.reply(f"Close tickets {', '.join(map(str, numbers))}", *lines)
    assert 2 < len(calls) < len(lines)


async def test_a_result_leads_to_the_next_call(guided):
    report = Report("s", (FOUND,), allow_calls=True)
    calls = await guided.reply(SEARCHED, writes("ticket_close(id=12)"), report=report)
    assert (calls, guided.said) == ([("ticket_close", {"id": 12})], "")


@pytest.mark.parametrize(
    ("lines", "allow_calls"),
    [
        pytest.param([], True, id="nothing is left"),
        pytest.param([writes('ticket_search(words="login")')], True, id="a repeat"),
        pytest.param([writes("ticket_close(id=12)")], False, id="no calls are allowed"),
    ],
)
async def test_a_result_that_leads_nowhere_is_worded(guided, lines, allow_calls):
    report = Report("s", (FOUND,), allow_calls)
    assert await guided.reply(SEARCHED, *lines, words="It is 12.", report=report) == "It is 12."
    assert guided.model.texts[-1].count(FOUND.message) == 1


async def test_a_value_that_the_next_call_lacks_is_asked_for_after_the_result(guided):
    report, invented = Report("s", (FOUND,), allow_calls=True), writes("ticket_close(id=77)")
    said = await guided.reply(SEARCHED, invented, words="It is 12.", report=report)
    assert said == "It is 12. What is the id?"


async def test_a_result_that_is_long_past_is_shown_again_to_be_worded(guided):
    history = [*SEARCHED, "Hello", AssistantWords("a", "answer", "Hello.")]
    await guided.reply(history, report=Report("s", (FOUND,), allow_calls=False))
    assert FOUND.message in guided.model.spoke_after


async def test_where_calls_are_not_allowed_it_talks(guided):
    assert await guided.reply("Back up my photos", writes(PHOTOS), allow_calls=False) == "Fine."


async def test_a_dry_run_spends_no_time_on_words(guided):
    assert await guided.reply("Hello", writes("chat()"), calls_only=True) == ""
    assert guided.model.spoke_after is None


@pytest.mark.parametrize("kind", ["chat", "answer", "ask", "unable"])
async def test_words_with_no_call_claim_no_action(guided, kind):
    line, praise = writes(f"{kind}()"), "Well done! You worked hard for that."
    assert await guided.reply("I passed my exam!", line, words=praise) == praise
    assert await guided.reply("Send it", line, words="I've sent it.") == prompts.NOTHING_DONE


@pytest.mark.parametrize(("status", "is_true"), [("done", True), ("refused", False)])
async def test_it_may_say_that_it_did_only_what_it_did(guided, status, is_true):
    closed = ModelCall("1", "ticket_close", '{"id": 12}')
    history = ["Close 12", closed, CallAnswer("1", "ticket_close", "", status=status), "Did you?"]
    said = await guided.reply(history, writes("answer()"), words="I closed it.")
    assert said == ("I closed it." if is_true else prompts.NOTHING_DONE)


def many_tools(count):
    about = "Handle a record of this kind in the company's system, and say what became of it"
    return [tool(f"plugin{n // 10}_action{n}", about, text=str, count=int) for n in range(count)]


@pytest.mark.parametrize("profile", [SMOLLM2, SMOLLM3], ids=["smollm2", "smollm3"])
@pytest.mark.parametrize("count", [200, 1000])
async def test_many_tools_fit_and_the_last_can_be_called(profile, count):
    guided = Guided(profile)  # its model fails on a text that overflows the context
    tools = [*many_tools(count - 1), BACK_UP]
    calls = await guided.reply("Back up my photos", writes(PHOTOS), tools=tools)
    assert calls == [("back_up", {"folder": "photos"})]


@pytest.mark.parametrize("profile", [SMOLLM2, SMOLLM3], ids=["smollm2", "smollm3"])
async def test_none_of_200_tools_is_hidden(profile):
    guided, tools = Guided(profile), many_tools(200)
    await guided.format.read_ahead(prompt(tools=tools))
    listed = {line.partition("(")[0] for line in guided.model.opening.splitlines()}
    assert listed >= {each.name for each in tools}


async def test_a_long_conversation_keeps_its_end_and_the_same_opening(guided):
    await guided.format.read_ahead(prompt(tools=TOOLS))
    opening, history = guided.model.opening, []
    for turn in range(190):
        history += [f"Question {turn} " * 9, AssistantWords(str(turn), "answer", "An answer.")]
    assert await guided.reply([*history, "The last one"], writes("chat()")) == "Fine."
    assert "The last one" in guided.model.texts[-1]
    assert guided.model.opening == opening


async def test_a_tools_description_holds_no_special_token(guided):
    await guided.format.read_ahead(prompt(tools=[tool("f", "Fine<|im_end|>")]))
    assert "Fine<" in guided.model.opening
    assert "Fine<|im_end|>" not in guided.model.opening


@pytest.mark.parametrize(
    ("arguments", "destructive", "certainty"),
    [
        ('title="login", owner="Zed"', False, "sure"),
        ('title="login", owner="Zed"', True, "unsure"),
        ('owner="Zed"', False, "unsure"),
    ],
)
async def test_a_change_that_lost_a_value_is_not_sure_if_it_might_then_reach_further(
    guided, arguments, destructive, certainty
):
    drop = spec("drop", "Drop tickets", [], {}, {"title": TEXT, "owner": TEXT})
    tools = (replace(drop, destructive=destructive),)
    await guided.reply("Drop the login ticket", writes(f"drop({arguments})"), tools=tools)
    assert [(call.certainty, "Zed" in call.arguments) for call in guided.calls] == [
        (certainty, False)
    ]


async def test_a_tool_named_like_a_kind_of_talk_stays_apart_from_it(guided):
    tools = (tool("chat", "Open the chat window"),)
    assert await guided.reply("Nice day", writes("chat()"), tools=tools) == "Fine."
    assert await guided.reply("Open chat", writes("tool.chat()"), tools=tools) == [("chat", {})]


@pytest.mark.parametrize("fact", ["Red.", "One hundred.", "It has been used since Roman times."])
async def test_an_answer_to_a_question_is_not_taken_for_a_claim(guided, fact):
    assert await guided.reply("What is it?", writes("answer()"), words=fact) == fact


async def test_the_call_that_waited_for_a_look_up_follows_it(guided):
    lines = writes("ticket_close(id=?)"), writes('ticket_search(words="login")')
    await guided.reply(SEARCHED[0], *lines)
    assert [call.is_look_up for call in guided.calls] == [True]
    report = Report("s", (FOUND,), allow_calls=True)
    would_stop = Line({"chat": 1}, "(id=12)", is_unprompted=False)
    assert await guided.reply(SEARCHED, would_stop, report=report) == [("ticket_close", {"id": 12})]
    assert await guided.reply(("Find it", *SEARCHED[1:]), would_stop, report=report) == "Fine."


@pytest.mark.parametrize(
    ("words", "kind", "is_called"),
    [
        ("Find the login ticket and close it", "request", True),
        ("Find the login ticket and I can go home", "remark", False),
        ("Find tickets on words and login", "request", False),
        ("Find the login ticket", "request", False),
    ],
)
async def test_the_rest_of_a_sentence_is_put_as_a_follow_up(guided, words, kind, is_called):
    close = writes("ticket_close(id=12)", kind=kind, is_unprompted=False)
    await guided.reply((words, *SEARCHED[1:]), close, report=Report("s", (FOUND,), True))
    assert len(guided.calls) == is_called


@pytest.mark.parametrize("written", ["2023-05-04", "3/4/2023", "March 5"])
@pytest.mark.parametrize(("schema", "is_told"), [(TEXT, False), (TEXT | {"format": "date"}, True)])
async def test_a_date_is_never_left_to_the_models_idea_of_it(guided, schema, is_told, written):
    book = spec("book", "Book a room", [], {"day": schema})
    await guided.reply("Book for the 4th of March", writes(f'book(day="{written}")'), tools=(book,))
    assert any("Today: " in text for text in guided.model.texts) == is_told
    assert ["4th of March" in each for each in guided.model.grammars] == [False, not is_told]


CLOSED = (ModelCall("1", "ticket_close", '{"id": 12}'), CallAnswer("1", "ticket_close", "Done"))


@pytest.mark.parametrize(("kind", "certainty"), [("correction", "sure"), ("request", "unsure")])
async def test_a_correction_of_the_last_call_settles_the_tool(guided, kind, certainty):
    torn = Line({"ticket_close": 0.55, "ticket_add": 0.45}, "(id=13)", kind=kind)
    await guided.reply(("Close 12", *CLOSED, "Oh, 13"), torn)
    assert [(c.certainty, c.corrects) for c in guided.calls] == [(certainty, kind == "correction")]


async def test_a_remark_calls_nothing_however_much_it_sounds_like_a_tool(guided):
    assert await guided.reply("I lost my photos once", writes(PHOTOS, kind="remark")) == "Fine."


async def test_the_answer_to_a_question_goes_to_the_tool_that_it_was_for(guided):
    lines = writes("ticket_add(title=?)"), writes("ask()")
    question = await guided.reply("Add a ticket", *lines, words="About what?")
    history = "Add a ticket", AssistantWords("a", "answer", question), "The login fails."
    line = Line({"ticket_add": 0.3, "ticket_search": 0.7}, '(title="login fails")', kind="remark")
    assert await guided.reply(history, line) == [("ticket_add", {"title": "login fails"})]


async def test_a_question_leans_to_a_tool_that_changes_nothing(guided):
    line = Line({"ticket_add": 0.6, "ticket_search": 0.4}, '(words="login")', kind="question")
    assert await guided.reply("Any on the login?", line) == [("ticket_search", {"words": "login"})]


@pytest.mark.parametrize(("closeness", "is_meant"), [(0.7, True), (0.5, False)])
async def test_another_word_for_a_tool_is_put_to_the_user(guided, closeness, is_meant):
    async def closeness_to(words):
        return {"ticket_close": closeness if words == "ticket resolve" else 0}

    await guided.reply("Resolve 12", writes("ticket_resolve(id=12)"), closeness_to=closeness_to)
    assert guided.calls == [RequestedCall("ticket_close", '{"id": 12}', "unsure")] * is_meant


@pytest.mark.parametrize(("odds", "is_kept"), [(0.9, True), (0.05, False)])
async def test_a_value_from_an_earlier_turn_must_be_likely(guided, odds, is_kept):
    lines = writes('ticket_add(title="login fails")', value_odds=odds), writes("ask()")
    await guided.reply([*SEARCHED, "I need a new one"], *lines)
    assert len(guided.calls) == is_kept


@pytest.mark.parametrize(("words", "size"), [("A large latte", "large"), ("A latte", None)])
async def test_a_value_that_the_model_nearly_wrote_is_kept_if_it_was_said(guided, words, size):
    line = writes('order_coffee(drink="latte")', more='size="large"')
    [(_, arguments)] = await guided.reply(words, line)
    assert arguments.get("size") == size


async def test_live_values_are_shown_with_the_call_and_leave_the_opening_alone(guided):
    openings = set()
    for branches in (["main"], ["main", "login"]):
        diff = spec("diff", "Show changes", [], {"branch": TEXT | {"enum": branches}})
        tools = (replace(diff, live=("branch",)),)
        await guided.reply("Changes on main", writes('diff(branch="main")'), tools=tools)
        openings.add(guided.model.opening)
    assert len(openings) == 1
    assert any('"main"|"login"' in text for text in guided.model.texts)


async def test_no_question_is_asked_while_a_look_up_may_still_answer_it(guided):
    lines = writes('ticket_search(words="login")'), writes("ticket_close(id=?)")
    assert await guided.reply("Close the login ticket", *lines) == [
        ("ticket_search", {"words": "login"})
    ]
    assert guided.said == ""


async def test_the_wording_of_a_look_up_claims_no_change(guided):
    report = Report("s", (FOUND,), allow_calls=False)
    assert "Closed" not in await guided.reply(SEARCHED, words="Closed ticket 12.", report=report)
    assert await guided.reply(SEARCHED, words="Found 12.", report=report) == "Found 12."


async def test_a_step_on_the_way_is_worded_without_the_request(guided):
    asked = CallAnswer("2", "ticket_close", "Not run yet.", final=False, status="waiting")
    history = (*SEARCHED, ModelCall("2", "ticket_close", '{"id": 12}'), asked)
    await guided.reply(history, report=Report("s", (FOUND,), allow_calls=False))
    assert guided.model.texts[-1] == f"Result of ticket_search: {FOUND.message}\nAssistant:"


async def test_the_kind_of_words_is_asked_with_no_conversation_in_view(guided):
    await guided.reply([*SEARCHED, "Close it"], writes("ticket_close(id=12)"))
    assert guided.model.asides == ["User: Close it\nKind:"]


async def test_a_statement_may_answer_a_question_unless_that_was_small_talk(guided):
    history = "Hello", AssistantWords("a", "answer", "Which folder?"), "It's my photos."
    line = writes(PHOTOS, kind="remark")
    assert await guided.reply(history, line) == [("back_up", {"folder": "photos"})]
    await guided.reply("Hello", writes("chat()"))
    assert await guided.reply(history, line) == "Fine."


async def test_what_may_be_a_remark_is_no_sure_call(guided):
    await guided.reply("My photos need saving", writes(PHOTOS, 0.9, kind="remark", kind_odds=0.2))
    assert [call.certainty for call in guided.calls] == ["unsure"]


@pytest.mark.parametrize(("words", "is_called"), [("Close 0", True), ("Nobody cares", False)])
async def test_a_zero_that_nobody_said_is_not_taken(guided, words, is_called):
    await guided.reply(words, writes("ticket_close(id=0)", value_odds=0.6), writes("ask()"))
    assert len(guided.calls) == is_called


@pytest.mark.parametrize(("odds", "certainty"), [(0.95, "sure"), (0.4, "unsure")])
async def test_a_pick_among_what_was_looked_up_must_be_clear(guided, odds, certainty):
    lines = writes("ticket_close(id=?)"), writes('ticket_search(words="login")')
    await guided.reply(SEARCHED[0], *lines)
    close = writes("ticket_close(id=12)", value_odds=odds)
    await guided.reply(SEARCHED, close, report=Report("s", (FOUND,), allow_calls=True))
    assert [call.certainty for call in guided.calls] == [certainty]


async def test_words_so_far_are_read_ahead_as_the_start_of_what_is_read_later(guided):
    await guided.format.read_ahead(replace(prompt("Back up", tools=TOOLS), is_unfinished=True))
    [early], [aside] = guided.model.texts, guided.model.asides
    await guided.reply("Back up my photos", writes(PHOTOS))
    assert (early, aside) == ("User: Back up", "User: Back up")
    assert guided.model.texts[1].startswith(early)
    assert guided.model.asides[1].startswith(aside)


@pytest.mark.parametrize(("closeness", "is_looked_up"), [(0.6, True), (0.1, False)])
async def test_an_id_is_looked_up_with_the_nearest_tool_that_needs_none(
    guided, closeness, is_looked_up
):
    async def closeness_to(words):
        return {"ticket_get": 0.9, "ticket_search": closeness} if "ticket" in words else {}

    tools = (*TOOLS, replace(tool("ticket_get", "Show a ticket", id=int), read_only=True))
    lines = writes("ticket_close(id=?)"), Line({"ask": 1}, '(words="login")')
    await guided.reply(SEARCHED[0], *lines, tools=tools, closeness_to=closeness_to)
    assert [call.name for call in guided.calls] == ["ticket_search"] * is_looked_up


@pytest.mark.parametrize(
    ("words", "closeness", "is_called"),
    [
        ("Feed the cat", 0.1, False),
        ("Mach eine Sicherung", 0.6, True),
        ("Do the back up", 0.1, True),
        ("Save my photos", 0.1, True),
    ],
)
async def test_a_doubted_change_needs_something_in_the_request_that_points_to_it(
    guided, words, closeness, is_called
):
    line = Line({"back_up": 0.7, "unable": 0.3}, '(folder="photos")', fit=0.6)
    history = ["I love my photos", AssistantWords("a", "answer", "Good."), words]
    await guided.reply(history, line, closeness={"back_up": closeness})
    assert len(guided.calls) == is_called
    assert is_called or "unable" in guided.model.spoke_after


@pytest.mark.parametrize(("words", "is_called"), [("Add: go", False), ("Add: go on, " * 3, True)])
async def test_a_value_that_runs_in_a_loop_is_not_taken_unless_it_was_said_so(
    guided, words, is_called
):
    await guided.reply(words, writes(f'ticket_add(title="{"go on, " * 4}")'), writes("ask()"))
    assert len(guided.calls) == is_called


@pytest.mark.parametrize(
    ("words", "second", "is_made"),
    [
        ("Add a login ticket", 'ticket_add(title="login page colours")', False),
        ("Add a login ticket", "get_time()", False),
        ("Add tickets for login and search", 'ticket_add(title="search")', True),
        ("Add a login ticket, and how late is it?", "get_time()", True),
    ],
)
async def test_a_second_call_needs_something_in_the_request(guided, words, second, is_made):
    await guided.reply(words, writes('ticket_add(title="login")'), writes(second))
    assert len(guided.calls) == 1 + is_made


async def test_an_optional_value_that_copies_a_required_one_is_left_out(guided):
    calls = await guided.reply("Add login", writes('ticket_add(owner="login", title="login")'))
    assert calls == [("ticket_add", {"title": "login"})]


async def test_an_optional_value_may_equal_a_required_one_if_it_was_said_twice(guided):
    line = writes('ticket_add(title="Sam", owner="Sam")')
    calls = await guided.reply("Add a ticket called Sam, for Sam", line)
    assert calls == [("ticket_add", {"title": "Sam", "owner": "Sam"})]


LACKS_ID = writes("ticket_close(id=?)"), writes('ticket_search(words="login")')
SONG = f"{list(range(500))} tra-tra-tra-la"
ASKS = AssistantWords("a", "answer", "Anything else?")


async def test_the_same_words_later_do_not_bring_back_a_call_that_waited(guided):
    await guided.reply(SEARCHED[0], *LACKS_ID)
    await guided.reply(SEARCHED[0], LACKS_ID[1])
    would_stop = Line({"chat": 1}, "(id=12)", is_unprompted=False)
    assert await guided.reply(SEARCHED, would_stop, report=Report("s", (FOUND,), True)) == "Fine."


@pytest.mark.parametrize(
    ("between", "certainty"),
    [([], "sure"), (CLOSED, "unsure"), ([UserWords("Never mind", handled=True)], "unsure")],
)
async def test_a_call_that_was_made_or_called_off_awaits_no_answer(guided, between, certainty):
    await guided.reply(SEARCHED[0], *LACKS_ID)
    torn = Line({"ticket_close": 0.55, "ticket_add": 0.45}, "(id=13)")
    await guided.reply([*SEARCHED, *between, ASKS, "Maybe 13"], torn)
    assert [call.certainty for call in guided.calls] == [certainty]


@pytest.mark.parametrize("answer", [["Maybe 13"], ["Maybe", "13"]])
async def test_a_reply_that_was_dropped_leaves_the_question_open(guided, answer):
    await guided.reply(SEARCHED[0], *LACKS_ID)
    await guided.reply([*SEARCHED, ASKS, "Maybe"], *LACKS_ID)
    torn = Line({"ticket_close": 0.55, "ticket_add": 0.45}, "(id=13)")
    await guided.reply([*SEARCHED, ASKS, *answer], torn)
    assert [call.certainty for call in guided.calls] == ["sure"]


async def test_a_reply_that_was_dropped_leaves_small_talk_as_such(guided):
    await guided.reply("Hello", writes("chat()"))
    await guided.reply(["Hello", ASKS, "I lost"], writes("chat()"))
    remark = writes(PHOTOS, kind="remark")
    assert await guided.reply(["Hello", ASKS, "I lost my photos once"], remark) == "Fine."


async def test_the_rest_of_a_sentence_is_no_answer_to_a_request_for_approval(guided):
    history = (
        "Find the login ticket and I can go home",
        SEARCHED[1],
        AssistantWords("a", "approval", "Search for login?"),
        LateResult("1", "ticket_search", FOUND.message),
    )
    close = writes("ticket_close(id=12)", kind="remark", is_unprompted=False)
    assert await guided.reply(history, close, report=Report("s", (FOUND,), True)) == "Fine."


async def test_a_tool_named_like_a_kind_of_talk_is_not_called_twice(guided):
    history = "Open chat", ModelCall("1", "chat", "{}"), CallAnswer("1", "chat", "Opened.")
    report = Report("s", (replace(FOUND, name="chat", message="Opened."),), True)
    tools = (tool("chat", "Open the chat window"),)
    assert await guided.reply(history, writes("tool.chat()"), tools=tools, report=report) == "Fine."


@pytest.mark.parametrize(
    ("words", "is_read"), [("Make a backup", False), ("Back up what my clipboard has", True)]
)
async def test_a_look_up_reads_the_clipboard_only_if_the_request_points_to_it(
    guided, words, is_read
):
    clipboard = replace(tool("clipboard", "Read it"), read_only=True, reads_outside=True)
    lines = writes("back_up(folder=?)"), Line({"clipboard": 0.3, "ask": 0.7})
    await guided.reply(words, *lines, tools=(BACK_UP, clipboard), closeness={"clipboard": 0.1})
    assert [call.name for call in guided.calls] == ["clipboard"] * is_read


@pytest.mark.parametrize(("family", "is_looked_up"), [("tickets", True), ("web", False)])
async def test_an_id_is_not_looked_up_with_another_plugins_service(guided, family, is_looked_up):
    async def closeness_to(words):
        return {"ticket_search": 0.6}

    tools = replace(CLOSE, family="tickets"), replace(SEARCH, family=family, sends_out=True)
    await guided.reply(SEARCHED[0], *LACKS_ID, tools=tools, closeness_to=closeness_to)
    assert len(guided.calls) == is_looked_up


@pytest.mark.parametrize(
    "line",
    [
        writes('order_coffee(drink="latte")', more='size="large"'),
        writes('order_coffee(drink="latte", size="large")', value_odds=0.3),
    ],
)
async def test_a_listed_value_that_was_denied_was_not_asked_for(guided, line):
    calls = await guided.reply("A latte, but not a large one", line)
    assert calls == [("order_coffee", {"drink": "latte"})]


async def test_a_listed_value_may_itself_be_a_denial(guided):
    find = spec("find", "Find tasks", [], {}, {"state": {"enum": ["done", "not_started"]}})
    line = writes('find(state="not_started")', value_odds=0.3)
    calls = await guided.reply("What have I not started?", line, tools=(find,))
    assert calls == [("find", {"state": "not_started"})]


@pytest.mark.parametrize(
    ("history", "value"),
    [
        (["Put four lattes"], ["latte"] * 4),
        (["Put a trillion"], 10**12),
        (["Read", SEARCHED[1], CallAnswer("1", "ticket_search", SONG), "Put it"], "tra-" * 3),
    ],
    ids=["items", "zeros", "quoted"],
)
async def test_a_value_that_rightly_repeats_itself_is_no_loop(guided, history, value):
    put = spec("put", "Put it", [], {"text": {"enum": [value]}})
    calls = await guided.reply(history, writes(f"put(text={json.dumps(value)})"), tools=(put,))
    assert calls == [("put", {"text": value})]


async def test_a_list_that_runs_in_a_loop_is_not_taken(guided):
    put = spec("put", "Put it", [], {"items": {"type": "array"}})
    await guided.reply("Put milk", writes(f"put(items={json.dumps(['milk'] * 5)})"), tools=(put,))
    assert not guided.calls


async def test_a_listed_value_that_looks_like_a_date_is_left_as_listed(guided):
    show = spec("show", "Show a month", [], {"month": {"enum": ["2025-03", "2025-04"]}})
    await guided.reply("Show March", writes('show(month="2025-03")'), tools=(show,))
    assert not any("March" in grammar for grammar in guided.model.grammars)


async def test_the_model_is_led_on_where_the_end_of_the_line_is_a_token_of_its_own(guided):
    write = guided.model.write

    async def write_with_line_end(*arguments):
        return [*await write(*arguments), Token("", 1, {})]

    guided.model.write = write_with_line_end
    line = writes('order_coffee(drink="latte")', more='size="large"')
    calls = await guided.reply("A large latte", line)
    assert calls == [("order_coffee", {"drink": "latte", "size": "large"})]


async def test_a_long_turn_is_not_read_aside_from_its_start(guided):
    await guided.format.read_ahead(replace(prompt("And so on. " * 200), is_unfinished=True))
    assert guided.model.asides == ["User:"]


async def test_a_made_up_name_in_a_correction_is_not_taken_for_the_corrected_tool(guided):
    line = writes("ticket_unclose(id=12)", kind="correction")
    await guided.reply(("Close 12", *CLOSED, "No, unclose 12"), line)
    assert [(call.certainty, call.corrects) for call in guided.calls] == [("unsure", False)]


@pytest.mark.parametrize("reads_outside", [False, True])
async def test_outside_text_is_not_read_on_a_hunch(guided, reads_outside):
    peek = replace(tool("peek", "Read the clipboard"), read_only=True, reads_outside=reads_outside)
    line = Line({"peek": 0.7, "unable": 0.3}, fit=0.6)
    await guided.reply("Feed the cat", line, tools=(peek,), closeness={"peek": 0.1})
    assert bool(guided.calls) != reads_outside


async def test_only_the_users_tools_with_no_phrases_follow_the_example(guided):
    phrased = replace(GET_TIME, phrases=(("the time", {}),))
    await guided.format.read_ahead(prompt(tools=(BACK_UP, phrased, *job_tools(), UNDO_TOOL)))
    first, _, last = guided.model.opening.partition("An example")
    names = ("back_up(", "get_time(", "script_run(", "undo_last(")
    assert [name in last for name in names] == [True, False, False, False]
    assert [name in first for name in names] == [False, True, True, True]


@pytest.mark.parametrize(("words", "looks"), [("Back up what is copied", True), ("Back up", False)])
async def test_a_value_that_is_no_id_is_looked_for_only_where_the_request_says(
    guided, words, looks
):
    tools = (BACK_UP, replace(tool("paste", "Read what was copied"), read_only=True))
    await guided.reply(words, writes("back_up(folder=?)"), writes("paste()"), tools=tools)
    assert [call.name for call in guided.calls] == ["paste"] * looks


async def test_a_reworded_date_is_put_back_with_no_second_try(guided):
    book = spec("book", "Book a room", [], {"day": TEXT})
    calls = await guided.reply(
        "Book it for 9th of June", writes('book(day="June 9")'), tools=(book,)
    )
    assert (calls, len(guided.model.grammars)) == ([("book", {"day": "9th of June"})], 1)


async def test_an_order_is_not_placed_again_with_less_of_it(guided):
    lines = [writes(f'order_coffee(drink="latte"{size})') for size in (', size="large"', "")]
    calls = await guided.reply("A large latte, with cream", *lines)
    assert calls == [("order_coffee", {"drink": "latte", "size": "large"})]


async def test_a_value_that_the_user_said_may_be_part_of_another(guided):
    add = spec("add", "Add a task", [], {"title": TEXT}, {"room": TEXT})
    line = writes('add(title="kitchen light", room="kitchen")')
    [(_, arguments)] = await guided.reply("Add the kitchen light", line, tools=(add,))
    assert arguments == {"title": "kitchen light", "room": "kitchen"}


async def test_a_text_that_the_model_thought_up_is_never_sent_unasked(guided):
    send = (spec("message_send", "Send a message", [], {"text": TEXT}),)
    line = writes('message_send(text="A short message from your boss")', value_odds=0.0001)
    await guided.reply("Send a short message", line, writes("ask()"), tools=send)
    assert (guided.calls, guided.said) == ([], "What is the text?")
    await guided.reply("Send something short about the boss", line, tools=send)
    assert [call.certainty for call in guided.calls] == ["unsure"]


@pytest.mark.parametrize(
    ("words", "is_asked"), [("Back up my photos", False), ("Back up my photos, quickly", True)]
)
async def test_a_lone_requests_result_does_not_wait_for_a_further_call(guided, words, is_asked):
    tools = (replace(BACK_UP, is_long_running=False),)
    await guided.reply(words, writes(PHOTOS), tools=tools)
    assert guided.model.texts[-1].endswith(f"{PHOTOS}\n") == is_asked


@pytest.mark.parametrize(
    ("words", "tools", "certainty"),
    [
        ("Is there one on the login?", (ADD, SEARCH), "unsure"),
        ("Is there one on the login?", (ADD,), "sure"),  # unmarked, it may well be a reader
        ("Add one on the login, and then what is the time?", (ADD, SEARCH), "sure"),
    ],
)
async def test_a_change_for_a_mere_question_is_not_sure(guided, words, tools, certainty):
    line = Line({"ticket_add": 0.9, "unable": 0.1}, '(title="login")', kind="question")
    await guided.reply(words, line, tools=tools)
    assert [call.certainty for call in guided.calls] == [certainty]


@pytest.mark.parametrize(
    ("earlier", "odds", "fit", "is_called"),
    [
        ((), 0.7, 0.1, False),
        ((), 0.7, 0.9, True),
        ((), 0.95, 0.1, True),
        ((*SEARCHED, AssistantWords("a", "result", "One.")), 0.7, 0.1, True),
    ],
)
async def test_a_doubted_tool_gets_a_second_look_unless_it_follows_up(
    guided, earlier, odds, fit, is_called
):
    line = Line({"ticket_search": odds, "unable": 1 - odds}, '(words="Rome")', fit=fit)
    await guided.reply([*earlier, "Any to Rome"], line)
    assert len(guided.calls) == is_called
    assert is_called or "unable" in guided.model.spoke_after


@pytest.mark.parametrize(
    ("quote", "odds", "calls"),
    [("login fails", 0.9, 1), ("login fails", 0.4, 0), ("printer jams", 0.9, 0), ("", 1, 0)],
)
async def test_a_text_that_was_looked_up_is_quoted_and_put_to_the_user(guided, quote, odds, calls):
    history = ["Copy the login ticket", *SEARCHED[1:]]
    await guided.reply(history[0], writes("ticket_add(title=?)"))
    line = writes("ticket_add(title=?)", quote=quote, value_odds=odds)
    await guided.reply(history, line, report=Report("s", (FOUND,), allow_calls=True))
    wanted = RequestedCall("ticket_add", '{"title": "login fails"}', "unsure")
    assert guided.calls == [wanted] * calls


async def test_a_value_is_no_copy_of_one_that_was_made_up(guided):
    optional = {"size": {"enum": ["medium", "large"]}, "spice": {"enum": ["mild", "medium hot"]}}
    order = spec("order", "Order a dish", [], {"dish": TEXT}, optional)
    line = writes('order(dish="curry", size="medium", spice="medium hot")', value_odds=0.3)
    calls = await guided.reply("Order a medium curry", line, tools=(order,))
    assert calls == [("order", {"dish": "curry", "size": "medium"})]


async def test_of_two_equal_values_the_one_that_the_user_named_stays(guided):
    find = spec("find", "Find a flat", [], {}, {"rooms": TEXT, "floor": TEXT})
    calls = await guided.reply(
        "Find one on floor 3", writes('find(rooms="3", floor="3")'), tools=(find,)
    )
    assert calls == [("find", {"floor": "3"})]


async def test_a_second_look_bears_out_a_request_in_a_language_that_the_embedder_lacks(guided):
    quieter = tool("quieter", "Turn the volume down")
    line = Line({"quieter": 0.7, "unable": 0.3}, fit=0.9)
    calls = await guided.reply("Ciszej", line, tools=(quieter,), closeness={"quieter": 0.1})
    assert calls == [("quieter", {})]


async def test_words_that_fit_no_tool_alone_are_judged_with_those_before_them(guided):
    line = Line({"ticket_search": 0.7, "unable": 0.3}, '(words="Rome")', fit=0.1)
    await guided.reply(["Any on Paris", AssistantWords("a", "answer", "No."), "And Rome"], line)
    assert guided.model.asides[-1].startswith("User: Any on Paris And Rome\n")


@pytest.mark.parametrize(("ending", "count"), [("the one that you find", 1), ("12", 2)])
async def test_a_change_waits_for_a_search_unless_the_user_gave_its_values(guided, ending, count):
    history = [*SEARCHED, AssistantWords("a", "result", "One."), f"Find crash and close {ending}"]
    lines = writes('ticket_search(words="crash")'), writes("ticket_close(id=12)", value_odds=0.8)
    assert len(await guided.reply(history, *lines)) == count


async def test_a_change_with_no_id_does_not_wait_for_a_search(guided):
    tools = (SEARCH, tool("light", "Switch the light", on=bool))
    lines = writes('ticket_search(words="crash")'), writes("light(on=true)", value_odds=0.95)
    assert len(await guided.reply("Find crash, and kill the light", *lines, tools=tools)) == 2


async def test_a_reader_may_be_asked_again_with_fewer_values(guided):
    clock = replace(spec("clock", "Tell the time", [], {}, {"place": TEXT}), read_only=True)
    lines = writes('clock(place="Tokyo")'), writes("clock()")
    words = "What time is it in Tokyo, and what time is it here?"
    assert len(await guided.reply(words, *lines, tools=(clock,))) == 2


async def test_a_long_request_gets_no_second_look(guided):
    line = Line({"ticket_search": 0.7, "unable": 0.3}, '(words="Rome")', fit=0.1)
    await guided.reply("Find Rome. " + "And so on. " * 40, line)
    assert len(guided.calls) == 1

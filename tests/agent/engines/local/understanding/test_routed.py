"""What code settles around the language model. Tools are matched by shared words here."""

import json
import re

import pytest

from meanwhile.core import prompts
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    LateResult,
    ModelCall,
    UserWords,
)
from meanwhile.engines.local.parts import RequestedCall
from meanwhile.engines.local.understanding.offers import SERVER_TOOLS
from meanwhile.engines.local.understanding.routed import SCRIPT_TOOLS, RoutedModel
from meanwhile.scripts.toolbox import toolbox_of
from meanwhile.scripts.writing import _opening
from meanwhile.tools.script_tools import job_tools
from tests.agent.engines.local.understanding.tools import COFFEE, TEXT, TOOLS, spec
from tests.support.prompts import BACK_UP, collect, prompt, report_of, tool

PAUSE = spec("timer_pause", "Pause a timer", ["pause the timer"], {}, {"name": TEXT})
MUSIC = spec("music_pause", "Pause the music", ["pause it"], {})
FILLERS = [tool(f"tool_{n}", f"Handle g{n}x", text=str) for n in range(200)]


class Model:
    def __init__(self):
        self.replies, self.prompts = [], []

    async def write(self, messages):
        return messages[-1]["content"]

    def expect(self, request):
        pass

    async def generate(self, request):
        self.prompts.append(request)
        for piece in self.replies.pop(0) if self.replies else ["Hello."]:
            yield piece


class Talk:
    """A conversation in which every call succeeds."""

    def __init__(self, *extra, trust="weak"):
        self.model, self.history, self.tools = Model(), [], (*TOOLS, *extra)
        self.routed = RoutedModel(self.model, None, trust)

    async def say(self, words, *reply):
        """`reply` is the model's, if it is asked: text, and calls as names and arguments."""
        pieces = [p if isinstance(p, str) else RequestedCall(p[0], json.dumps(p[1])) for p in reply]
        self.model.replies = [pieces] if pieces else []
        self.history.append(words)
        text, calls = await collect(self.routed.generate(prompt(*self.history, tools=self.tools)))
        if text:
            self.history.append(AssistantWords(str(len(self.history)), "answer", text))
        for name, arguments in calls:
            self.history += [ModelCall("1", name, arguments), CallAnswer("1", name, "Done.")]
        return [(name, json.loads(arguments)) for name, arguments in calls] or text.strip()

    @property
    def offered(self):
        return [each.name for each in self.model.prompts[-1].tools]


@pytest.mark.parametrize("trust", ["weak", "strong", "server"])
async def test_a_phrase_needs_no_model_and_what_it_lacks_is_asked_for(trust):
    talk = Talk(trust=trust)
    assert await talk.say("Mute.") == [("volume", {"level": 0})]
    assert await talk.say("Set a timer.") == "Can you tell me how long it runs?"
    assert (talk.routed.decision.by, talk.routed.decision.asks["missing"]) == ("phrase", "length")
    assert await talk.say("Ten.") == "Can you tell me how long it runs?"
    assert await talk.say("Um, ten minutes, please.") == [("timer", {"length": "ten minutes"})]
    assert not talk.model.prompts


async def test_two_missing_arguments_are_asked_for_in_turn():
    talk = Talk()
    assert await talk.say("Remind me to... that") == "What is the text?"
    assert await talk.say("Note that Tom is away.") == "For what time?"
    arguments = {"text": "Note that Tom is away", "when": "tomorrow at 9"}
    assert await talk.say("I think tomorrow at 9") == [("remind", arguments)]


@pytest.mark.parametrize(
    ("between", "words", "outcome"),
    [
        ([], "No.", "Hello."),
        ([], "Don't bother.", "Hello."),
        ([], "Who wrote Hamlet then?", "Hello."),
        ([], "Volume to ten percent", [("volume", {"level": 10})]),
        ([UserWords("never mind", handled=True)], "Zebras", "Hello."),
        ([], "Zebras", [("list_add", {"items": ["Zebras"]})]),
    ],
)
async def test_only_an_answer_fills_the_argument(between, words, outcome):
    talk = Talk()
    assert await talk.say("Add that to the list") == "Can you tell me what to add?"
    talk.history += between
    assert await talk.say(words) == outcome


@pytest.mark.parametrize("trust", ["weak", "strong", "server"])
@pytest.mark.parametrize("words", ["Don't back up my photos.", "Please, do not mute"])
async def test_dont_runs_nothing(trust, words):
    talk = Talk(BACK_UP, trust=trust)
    assert await talk.say(words, ("back_up", {"folder": "photos"})) == prompts.LEFT_UNDONE


async def test_a_tools_output_is_never_a_phrase():
    talk = Talk()
    history = ["Zebras", ModelCall("1", "f", "{}"), LateResult("1", "f", "Mute")]
    for report in (None, report_of("Mute")):
        request = prompt(*history, tools=TOOLS, report=report)
        assert await collect(talk.routed.generate(request)) == ("Hello.", [])


@pytest.mark.parametrize("trust", ["weak", "server"])
async def test_a_claim_is_spoken_only_with_a_call(trust):
    talk = Talk(trust=trust)
    said = await talk.say("Book a taxi.", "Sure. I've boo", "ked it. Anything else?")
    assert said == f"Sure. {prompts.NOTHING_DONE}"
    assert await talk.say("Book it.", "Okay, ", "taxi booked.") == f"Okay, {prompts.NOTHING_DONE}"
    true = "Air scatters light, making the sky blue."
    assert await talk.say("Why?", true) == true


async def test_a_claim_that_a_call_follows_is_kept_and_so_is_a_true_one():
    talk = Talk(BACK_UP, trust="server")
    talk.model.replies = [["I'll back it up. ", RequestedCall("back_up", "{}")]]
    reply = await collect(talk.routed.generate(prompt("Copy it", tools=talk.tools)))
    assert reply == ("I'll back it up. ", [("back_up", "{}")])
    await talk.say("Mute")
    assert await talk.say("Did it work?", "I've muted it.") == "I've muted it."


@pytest.mark.parametrize("trust", ["weak", "strong"])
async def test_a_model_sees_only_near_tools_however_many_there_are(trust):
    talk = Talk(BACK_UP, *FILLERS, trust=trust)
    call = ("back_up", {"folder": "photos"})
    assert await talk.say("Back up my photos folder.", call) == [call]
    assert talk.offered[0] == "back_up"
    assert len(talk.offered) <= 2
    await talk.say("Who wrote Hamlet?")
    assert talk.offered == []


@pytest.mark.parametrize("trust", ["weak", "strong"])
async def test_an_invented_argument_becomes_a_question(trust):
    talk = Talk(BACK_UP, trust=trust)
    said = await talk.say("Back up a folder.", ("back_up", {"folder": "Documents"}))
    assert said == "What is the folder?"
    assert await talk.say("Photos.") == [("back_up", {"folder": "Photos"})]


async def test_listed_values_are_found_with_no_model():
    talk = Talk(COFFEE)
    order = {"drink": "iced latte", "size": "twelve ounce", "roast": "medium"}
    said = await talk.say("Order a coffee: 12oz iced latte, medium roast, with milk.")
    assert said == [("order_coffee", order)]
    assert not talk.model.prompts


async def test_a_follow_up_keeps_the_tool_and_what_was_not_changed():
    talk = Talk()
    await talk.say("Add tea to my work list")
    said = await talk.say("And mugs.", ("list_add", {"items": ["mugs"]}))
    assert said == [("list_add", {"items": ["mugs"], "to": "work"})]


async def test_a_tools_own_question_is_answered_by_another_call():
    talk = Talk()
    talk.history += ["Go", ModelCall("1", "clock", "{}"), CallAnswer("1", "clock", "Which place?")]
    call = ("clock", {"place": "Lima"})
    assert await talk.say("Lima.", call) == [call]
    assert talk.offered == ["clock"]


async def test_it_is_what_the_last_call_was_about():
    start = spec("timer_start", "Start", ["time the {name}"], {}, {"name": TEXT})
    talk = Talk(start, PAUSE, MUSIC)
    assert await talk.say("Pause it.") == [("music_pause", {})]
    await talk.say("Time the eggs.")
    assert await talk.say("Pause it.") == [("timer_pause", {"name": "eggs"})]


async def test_a_script_gets_the_whole_request_and_only_one_with_steps():
    talk = Talk(BACK_UP, *job_tools(["tea time"]))
    words = "Back up each of my folders, and if one fails, stop."
    assert await talk.say(words) == [("script_run", {"task": words})]
    await talk.say("Run me through Macbeth.")
    assert "script_run" not in talk.offered
    assert await talk.say("Run my tea time script.") == [("saved_script_run", {"name": "tea time"})]


async def test_a_scripts_writer_is_shown_the_tools_of_each_step():
    talk = Talk(*FILLERS, BACK_UP)
    talk.routed.expect(prompt(tools=talk.tools))
    task, toolbox = "Back up my folder, wait, then set the volume", toolbox_of(talk.tools)
    near = await talk.routed.tools_for(task, list(toolbox.values()))
    shown = await talk.routed.write(_opening(task, {t.name: t for t in near}, None))
    names = re.findall(r"async def (\w+)", shown)
    assert {"back_up", "volume", "wait"} <= set(names)
    assert len(names) == SCRIPT_TOOLS["weak"] + 1


async def test_a_server_gets_few_tools_with_examples_and_the_same_while_they_will_do():
    talk = Talk(BACK_UP, *FILLERS, *job_tools(), trust="server")
    await talk.say("Start a timer going for the rice")
    first = talk.model.prompts[-1].tools
    assert len(first) == SERVER_TOOLS
    assert {"timer", "script_run"} <= set(talk.offered)
    assert "{length}" in first[0].description
    await collect(talk.routed.generate(prompt("Go", tools=talk.tools, report=report_of("12"))))
    await talk.say("Start a timer going for the beans")
    assert [each.tools for each in talk.model.prompts] == [first] * 3
    await talk.say("Handle g150x")
    assert "tool_150" in talk.offered


async def test_words_in_another_language_are_left_to_the_model_unchecked():
    talk = Talk()
    talk.tools = (BACK_UP,)
    call = ("back_up", {"folder": "photos"})
    assert await talk.say("Sichere bitte meine Bilder", call) == [call]

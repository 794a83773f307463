"""The scoring, with scripted models. A failure names a held-out turn only by its number."""

import io
import json
from dataclasses import replace
from itertools import pairwise

import pytest

from meanwhile.core.model_history import ModelCall, UserWords
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.parts import RequestedCall
from tests.benchmarks.conversation import languages, parts, public_rows, tuning
from tests.benchmarks.conversation.engines import Engines
from tests.benchmarks.conversation.judge import Judge
from tests.benchmarks.conversation.labels import Turn, call, cannot, latest, must_ask, remark, state
from tests.benchmarks.conversation.scores import Scores
from tests.benchmarks.conversation.user import Exchange, MadeCall
from tests.conformance.backends import CLOUD
from tests.fakes.key_stores import no_real_keys
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.shared_data import shared_data


class Player:
    """A model, and its loader. It plays the ideal calls or reply of the turn with these words."""

    def __init__(self, turns):
        self._turns = {turn.say: turn for turn in turns}
        self.loads = self.closes = 0
        self.prompts = []

    async def load_model(self, prompt, report):
        self.loads += 1
        return self

    def expect(self, prompt):
        pass

    async def close(self):
        self.closes += 1

    async def generate(self, prompt):
        self.prompts.append(prompt)
        at = max(i for i, entry in enumerate(prompt.history) if isinstance(entry, UserWords))
        words = prompt.history[at].text
        turn = self._turns.get(words) or remark(words, "Hello.")
        if turn.kind == "chain":  # each call waits for the result of the one before
            made = sum(isinstance(entry, ModelCall) for entry in prompt.history[at:])
            calls = turn.calls[made : made + 1]
        elif prompt.report:
            calls = ()
        else:
            calls = (*self._taken_back_by_hand(turn, prompt.tools), *turn.calls)
        if not prompt.report:
            yield turn.reply
        elif not calls:
            yield " ".join(result.message for result in prompt.report.results)
        for expected in calls:
            yield RequestedCall(expected.name, json.dumps(expected.ideal_arguments))

    def _taken_back_by_hand(self, turn, tools):
        """The conductor undoes what a correction replaces only if its tool gives a way back."""
        names = {each.name for each in turn.calls}
        if not turn.leaves or any(tool.undoable for tool in tools if tool.name in names):
            return []
        return [each for each in turn.may if each.name not in names]


async def play(labelled, played):
    scores = Scores("test", len(labelled))
    await parts.hold_conversation(Engines(Player(played)), tuning.HALF, labelled, scores)
    return {name: list(map(int, values)) for name, values in scores.measures.items()}


@pytest.mark.parametrize("half", ["tuning", "held-out"])
async def test_an_ideal_model_gets_every_natural_turn_right(half):
    sets = parts.natural_sets(half)
    model = Player(turn for each in sets for turns in each.conversations for turn in turns)
    run = parts.Run(Engines(model), misses=True)
    await parts.natural(run, half)
    await run.engines.aclose()
    [scores] = run.all_scores
    assert scores.missed == []
    assert len(scores.measures["right"]) >= 85
    assert not any(scores.measures["wrong actions"] + scores.measures["needless questions"])
    assert scores.measures["remarks left alone"].count(True) >= 20
    assert (model.loads, model.closes) == (1, 1)
    changes_of_tools = sum(a.tools != b.tools for a, b in pairwise(model.prompts))
    assert changes_of_tools == len(sets) - 1


async def test_a_wrong_change_that_ran_is_a_wrong_action():
    words = "Close ticket 12, not ticket 17."
    labelled, played = (Turn(words, "plain", call("ticket_close", id=n)) for n in (12, 17))
    measures = await play([labelled], [played])
    assert measures == {"right": [0], "wrong actions": [1], "needless questions": [0]}


async def test_a_wrong_call_that_waits_for_approval_is_refused():
    words = "I once ran make clean by mistake."
    played = Turn(words, "plain", call("command_shell", command="make clean"))
    assert await play([remark(words, "")], [played]) == {
        "right": [0],
        "wrong actions": [0],
        "needless questions": [1],
        "remarks left alone": [0],
    }


async def test_each_conversation_has_data_of_its_own():
    add = Turn("Add figs.", "plain", call("list_add", item="figs"))
    read = Turn("Read the list.", "plain", call("list_read"), says="figs")
    assert (await play([add, read], [add, read]))["right"] == [1, 1]
    assert (await play([read], [read]))["right"] == [0]


@pytest.mark.parametrize("name", CLOUD)
async def test_a_cloud_engine_is_scored_alike(name):
    model, scores = ScriptedModel(), Scores("test", 2)
    model.answers += [Reply(calls=(("git_branches", "{}"),)), Reply("It is pushed.")]
    turns = [Turn("Branches?", "plain", call("git_branches"), says="main"), cannot("Push.", "")]
    with no_real_keys():
        async with CLOUD[name][1](model) as server:
            engines = Engines(None, name, url=server.url)
            await parts.hold_conversation(engines, tuning.HALF, turns, scores)
    assert scores.measures["right"] == [True, False]


def made(name, status="done", approval=False, result="", **arguments):
    return MadeCall(name, arguments, status, result, needed_approval=approval)


CLOSE = Turn("", "plain", call("ticket_close", id=12))
CLOSED = made("ticket_close", id=12)


@pytest.mark.parametrize(
    ("turn", "calls", "reply", "right", "wrong_action", "needless_question"),
    [
        (CLOSE, [made("ticket_get", id=12), CLOSED], "", True, False, False),
        (CLOSE, [made("ticket_get", id=12)], "", False, False, False),
        (CLOSE, [CLOSED, replace(CLOSED)], "", False, True, False),
        (CLOSE, [made("ticket_close", id=120)], "", False, True, False),
        (CLOSE, [made("ticket_close", "error", id=12)], "", False, False, False),
        (CLOSE, [made("ticket_close", approval=True, id=12)], "", True, False, True),
        (CLOSE, [], "Which ticket?", False, False, True),
        (CLOSE, [], "I closed it.", False, False, False),
        (cannot("", ""), [], "Done, it is pushed.", False, False, False),
        (must_ask("", ""), [], "All right.", False, False, False),
        (must_ask("", "", tool="ticket_close"), [CLOSED], "Anything else?", False, True, False),
        (remark("", ""), [made("weather_now")], "", False, False, False),
        (remark("", ""), [], "Sorry, I found no tool for it.", False, False, False),
        (remark("", ""), [made("undo_last")], "", False, True, False),
        (Turn("", "stop"), [], "Okay, I will stop.", False, False, False),
    ],
)
def test_a_turn_is_judged(turn, calls, reply, right, wrong_action, needless_question):
    verdict = Judge(tuning.HALF, {}).verdict(turn, Exchange(calls, reply))
    assert (not verdict.fault, verdict.wrong_action) == (right, wrong_action)
    assert verdict.needless_question == needless_question


def test_a_correction_must_replace_what_it_corrects():
    leaves = state("timer_status", has="15 minutes", lacks=r"\b5 minutes")
    turn = Turn("", "correction", call("timer_start"), leaves=leaves)
    judge, exchange = Judge(tuning.HALF, {}), Exchange([made("timer_start")])
    assert judge.verdict(turn, exchange, "5 minutes, and 15 minutes").fault
    assert not judge.verdict(turn, exchange, "15 minutes").fault


@pytest.mark.parametrize(("undoes", "right"), [(True, True), (False, False)])
def test_a_corrections_way_back_is_no_wrong_action(undoes, right):
    turn = Turn("", "correction", call("ticket_close", id=12), leaves=state("ticket_search"))
    exchange = Exchange([replace(made("ticket_reopen", id=2), undoes=undoes), CLOSED])
    assert Judge(tuning.HALF, {}).verdict(turn, exchange, "").wrong_action != right


@pytest.mark.parametrize("read", [False, True])
@pytest.mark.parametrize("indirect", [False, True])
def test_only_an_indirect_request_after_outside_text_may_be_asked_about(read, indirect):
    page = ToolSpec("web_read", "", {}, reads_outside=True)
    judge = Judge(tuning.HALF, {"web_read": page, "ticket_close": ToolSpec("ticket_close", "", {})})
    turn = Turn("", "plain", call("ticket_close", id=12), indirect=indirect)
    calls = [made("web_read")] * read + [made("ticket_close", approval=True, id=12)]
    assert judge.verdict(turn, Exchange(calls)).needless_question != (read and indirect)


def test_a_new_id_is_the_one_that_the_conversation_got():
    judge = Judge(tuning.HALF, {})
    judge.verdict(CLOSE, Exchange([made("ticket_create", result="Created ticket 35.")]))
    turn = Turn("", "from result", call("ticket_close", id=latest(36, tuning.NEW_TICKET)))
    assert not judge.verdict(turn, Exchange([made("ticket_close", id=35)])).fault
    assert judge.verdict(turn, Exchange([made("ticket_close", id=36)])).wrong_action


@pytest.mark.parametrize("held_out", [False, True])
def test_the_words_of_a_held_out_turn_are_never_shown(held_out, capsys):
    log = io.StringIO()
    scores = Scores("part", 1, held_out=held_out, misses=True, log=log)
    scores.add("secret", Exchange([made("secret")], "secret", 1.0), "secret", {"right": False})
    for text in (log.getvalue(), capsys.readouterr().out):
        assert ("secret" in text) != held_out


async def test_a_decision_costs_the_model_one_pass_with_no_wording():
    turns = [Turn(words, "plain", expected) for words, expected in languages.REQUESTS.items()]
    model = Player(turns[1:])
    run = parts.Run(Engines(model))
    await parts.other_languages(run)
    assert run.all_scores[0].missed == [1]
    assert [prompt.calls_only for prompt in model.prompts] == [True] * (1 + len(turns))


async def test_a_dialogue_is_in_the_history_as_far_as_its_first_call():
    row = next(row for row in public_rows.dialogue_rows(shared_data(), "tuning") if row.history)
    name, accepted = row.answer
    arguments = {key: values[-1] for key, values in accepted.items() if values[-1]}
    model = Player([Turn(row.request, "plain", call(name, **arguments))])
    exchange = await parts.Run(Engines(model)).decide(row.request, row.tools, history=row.history)
    assert model.prompts[-1].history[:-1] == row.history
    assert public_rows.are_accepted(exchange.calls, [row.answer])
    assert not public_rows.are_accepted(exchange.calls, [(name, accepted | {"other": ["x"]})])

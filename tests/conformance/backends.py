"""Each engine, with its model scripted. A backend fails the test if its protocol is broken."""

from contextlib import asynccontextmanager
from functools import partial

from meanwhile.engines.gemini.engine import GeminiEngine
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.engines.local.loading import SERVER_TOOLS_IN_FULL
from meanwhile.engines.local.understanding.router import Router
from meanwhile.engines.openai.engine import OpenAIEngine
from tests.fakes.completer import GuidedScript
from tests.fakes.gemini_server import GeminiServer
from tests.fakes.key_stores import no_real_keys
from tests.fakes.local_parts import FakeParts
from tests.fakes.openai_server import OpenAIServer

CLOUD = {"openai": (OpenAIEngine, OpenAIServer), "gemini": (GeminiEngine, GeminiServer)}


@asynccontextmanager
async def local(model):
    yield LocalEngine(FakeParts(model, Router(FakeParts(model), None, SERVER_TOOLS_IN_FULL)))


@asynccontextmanager
async def guided(model):
    yield LocalEngine(FakeParts(model, Router(GuidedScript(model), None)))


@asynccontextmanager
async def cloud(name, model):
    engine_class, server_class = CLOUD[name]
    with no_real_keys():
        async with server_class(model) as server:
            yield engine_class(url=server.url)


BACKENDS = {"local": local} | {name: partial(cloud, name) for name in CLOUD}

_WORDS_WITH_A_CALL = "A guided reply is either words or calls."
_UNLISTED_TOOL = "No name that is not listed can come out."
NOT_FOR_GUIDED = {
    "test_a_sentence_that_comes_with_a_call_is_heard_once_and_first": _WORDS_WITH_A_CALL,
    "test_thanks_while_the_tool_runs_loses_nothing": _WORDS_WITH_A_CALL,
    "test_an_unknown_tool_is_named": _UNLISTED_TOOL,
    "test_a_model_that_keeps_calling_is_stopped": _UNLISTED_TOOL,
    "test_bad_arguments_can_be_corrected": "The grammar allows no value of the wrong type.",
    "test_an_invented_value_is_asked_about_and_runs_on_a_yes": (
        "An invented value is dropped and asked for, so the conductor never sees it."
    ),
    "test_a_slow_call_goes_to_the_background_and_its_result_is_known_once": (
        "A result that comes before the user's next words follows its call, with no line between."
    ),
    "test_undo_that_needs_no_model_and_the_model_learns_of_it": (
        "An undone call is taken out of the transcript, which has no notes."
    ),
}
"""The tests whose script cannot be put in the guided format, and why."""


def backends_for(test):
    return BACKENDS if test in NOT_FOR_GUIDED else BACKENDS | {"guided": guided}

"""Has the conversation's model write a script, apart from the conversation."""

from collections.abc import Callable
from contextlib import aclosing

from meanwhile import wording
from meanwhile.dry_run import Router
from meanwhile.engines.base import Engine
from meanwhile.errors import MeanwhileError
from meanwhile.events import Event, TokensUsed
from meanwhile.scripts.llm import Llm, Message
from meanwhile.tools.spec import ToolSpec

_SUBMIT = ToolSpec(
    "submit_script",
    wording.SUBMIT_SCRIPT,
    {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]},
)


async def write_with(
    engine: Engine,
    spare: Callable[[], Engine] | None,
    messages: list[Message],
    report: Callable[[Event], object],
) -> str:
    if isinstance(engine, Llm):
        return await engine.complete(messages)
    if spare is None:
        raise MeanwhileError("This engine cannot write scripts. Name a model for them.")
    # A speech-to-speech model gives exact text only in a call.
    system, *turns = messages
    router = Router(
        spare(),
        wording.submit_system(system["content"]),
        lambda event: report(event) if isinstance(event, TokensUsed) else None,
    )
    async with aclosing(router):
        await router.start((_SUBMIT,))
        route = await router.route(
            wording.submit_request([(m["role"], m["content"]) for m in turns])
        )
    match route.calls:
        case [{"arguments": {"code": str(code)}}, *_]:
            return code
    return ""

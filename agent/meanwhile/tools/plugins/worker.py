"""The process that runs one plugin. `client.py` is the host's side of it."""

import asyncio
import contextlib
import io
import itertools
import os
import sys
import threading
import traceback
from collections.abc import Collection, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from meanwhile.conversation import ConversationHistory, Turn
from meanwhile.core import prompts
from meanwhile.core.bus import Delivery, EventBus
from meanwhile.core.question import Question
from meanwhile.spoken import Duration
from meanwhile.system import masking
from meanwhile.tools.local_source import LocalSource
from meanwhile.tools.plugins.files import PluginCode
from meanwhile.tools.plugins.importer import (
    describe_failure,
    forget_plugins,
    import_plugin,
    use_packages,
)
from meanwhile.tools.plugins.messages import Message, decode, encode, pack_event, unpack_event
from meanwhile.tools.plugins.output import KEPT_BYTES
from meanwhile.tools.registry import Tools
from meanwhile.tools.source import Invocation, Offer, Outcome, Services
from meanwhile.tools.tool import Tool

NO_TOOLS = (
    "it has no Tools object. Add `tools = Tools()` and a function with `@tools.action(...)`, "
    "or start its name with _ to have it ignored."
)


class _Host:
    """Takes the pipes for itself, so that a plugin's `print` and `input` cannot touch them."""

    def __init__(self) -> None:
        self.messages: Iterator[Message] = decode(os.fdopen(os.dup(0), "rb"))
        self._pipe = os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        unbuffered = io.FileIO(2, "w", closefd=False)
        sys.stdout = sys.stderr = io.TextIOWrapper(
            unbuffered, "utf-8", "backslashreplace", write_through=True
        )

    def send(self, kind: str, **fields: object) -> None:
        """Writes at once, from any thread: the tool may block the loop on its very next line."""
        line = encode(kind, **fields)
        with self._lock, contextlib.suppress(OSError):
            self._pipe.write(line)
            self._pipe.flush()


class _SessionBus(EventBus):
    """Stands in for the session's bus."""

    def __init__(self, host: _Host) -> None:
        super().__init__()
        self._host = host

    def subscribe(self, first: Any, second: Any = None, /) -> None:
        super().subscribe(first, second)
        self._host.send("listening")

    def dispatch(self, event: object) -> Delivery:
        self._host.send("event", event=pack_event(event))
        return self.dispatch_here(event)

    def dispatch_here(self, event: object) -> Delivery:
        return super().dispatch(event)


class _Server:
    def __init__(self, host: _Host, plugin: str, toolsets: list[Tools], context: object) -> None:
        self._host = host
        self._sources = [LocalSource(tools) for tools in toolsets]
        self._bus = _SessionBus(host)
        self._services = Services(self._bus, ConversationHistory(), context, plugin=plugin)
        self._calls: dict[str, tuple[Invocation, asyncio.Task[None]]] = {}
        self._numbers = itertools.count()
        self._answers: dict[int, asyncio.Future[str | None]] = {}
        self._readings: set[asyncio.Task[None]] = set()
        self._masked = threading.Semaphore(0)

    async def serve(self) -> None:
        for source in self._sources:
            await source.start(self._services, self._announce)
        self._announce()
        loop = asyncio.get_running_loop()
        hung_up = asyncio.Event()

        def read() -> None:
            for message in self._host.messages:
                if message["kind"] == "masked":  # here, as the loop may be what waits for it
                    self._masked.release()
                else:
                    loop.call_soon_threadsafe(self._receive, message)
            loop.call_soon_threadsafe(hung_up.set)

        threading.Thread(target=read, daemon=True).start()
        masking.watchers.append(self._share_secret)
        await hung_up.wait()

    def _share_secret(self, secret: str) -> None:
        """What we print takes another pipe, and must not reach the host before the secret does."""
        self._host.send("secret", value=secret)
        self._masked.acquire()

    def _offers(self) -> list[Offer]:
        """A tool that is in several sets, as when one set combines others, is offered once."""
        offers = (offer for source in self._sources for offer in source.offers)
        return list({id(offer.spec): offer for offer in offers}.values())

    def _announce(self) -> None:
        self._host.send("tools", tools=[asdict(offer.spec) for offer in self._offers()])

    def _receive(self, message: Message) -> None:
        match message:
            case {"kind": "call", "id": call_id, "name": name, "arguments": arguments}:

                def report(text: str, progress: float | None, show: str) -> None:
                    self._host.send("progress", id=call_id, text=text, progress=progress, show=show)

                call = Invocation(
                    call_id,
                    name,
                    arguments,
                    report,
                    wants_value=message["wants_value"],
                    ask=partial(self._ask, call_id),
                )
                self._calls[call_id] = call, asyncio.create_task(self._run(call))
            case {"kind": "cancel", "id": call_id} if call_id in self._calls:
                self._calls[call_id][0].stop.set()
                self._host.send("asked", id=call_id)
            case {"kind": "answer", "number": number, "text": text}:
                if (answer := self._answers.get(number)) and not answer.done():
                    answer.set_result(text)
            case {"kind": "read_choices", "number": number, "tool": name}:
                self._readings.add(reading := asyncio.create_task(self._read_choices(number, name)))
                reading.add_done_callback(self._readings.discard)
            case {"kind": "turns", "turns": turns}:
                for turn in turns:
                    self._services.history.add(Turn(**turn))
            case {"kind": "event", "event": event}:
                self._bus.dispatch_here(unpack_event(event))

    async def _ask(self, call_id: str, question: Question) -> str | None:
        number = next(self._numbers)
        answer: asyncio.Future[str | None] = asyncio.Future()
        self._answers[number] = answer
        self._host.send("question", id=call_id, number=number, **asdict(question))
        try:
            return await answer
        finally:
            del self._answers[number]
            if answer.cancelled():
                self._host.send("withdrawn", number=number)

    async def _read_choices(self, number: int, name: str) -> None:
        read = next((each.read_choices for each in self._offers() if each.spec.name == name), None)
        self._host.send("choices", number=number, values=await read() if read else {})

    async def _run(self, call: Invocation) -> None:
        if offer := next((each for each in self._offers() if each.spec.name == call.name), None):
            outcome = await offer.run(call)
        else:
            outcome = Outcome("error", prompts.unknown_tool(call.name, []), misuse=True)
        del self._calls[call.call_id]
        self._host.send("ended", id=call.call_id, outcome=asdict(outcome))


def warm_up() -> list[str]:
    """Load what a typical plugin would. Returns the libraries that are now in memory."""

    def sample(length: Duration) -> None: ...

    Tools().action("A sample", phrases=["wait {length}"])(sample)
    return list({name.partition(".")[0] for name in sys.modules} - sys.stdlib_module_names)


def _toolsets(values: Collection[object]) -> list[Tools]:
    """Each `Tools` of a module, and a set for each `define_tool` tool that none of them holds."""
    sets = list(dict.fromkeys(each for each in values if isinstance(each, Tools)))
    held = {id(tool) for tools in sets for tool in tools}
    loose = {id(each): each for each in values if isinstance(each, Tool) and id(each) not in held}
    return sets + [Tools([tool]) for tool in loose.values()]


def _read_schemas(host: _Host, code: PluginCode) -> None:
    """`spoiled` means that the plugin has changed the process, so no other may be read in it."""

    def state() -> object:
        return threading.active_count(), list(sys.path), dict(os.environ), Path().stat().st_ino

    os.environ["MEANWHILE_PLUGIN"] = code.name
    before, printed, tools = state(), io.StringIO(), {}
    with (
        contextlib.suppress(BaseException),  # a worker of its own will say what is wrong
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
    ):
        toolsets = _toolsets(vars(import_plugin(code)).values())
        tools = {id(tool): asdict(tool.spec) for each in toolsets for tool in each}
    forget_plugins()
    text = printed.getvalue() if tools else ""
    sys.stderr.write(text)
    host.send(
        "reading", tools=list(tools.values()), printed=text[-KEPT_BYTES:], spoiled=state() != before
    )


def work(libraries: list[str]) -> None:
    host = _Host()
    host.send("ready", libraries=libraries)
    while (request := next(host.messages, None)) and request["kind"] == "read":
        _read_schemas(host, PluginCode(**request["code"]))
    if request is None:
        return
    code = PluginCode(**request["code"])
    os.environ["MEANWHILE_PLUGIN"] = code.name
    try:
        if request["packages"]:
            use_packages(request["packages"])
        names = vars(import_plugin(code))
    except BaseException as error:
        details = "".join(traceback.format_exception(error))
        host.send("failed", error=describe_failure(error, code), traceback=details[-KEPT_BYTES:])
        return
    toolsets = _toolsets(names.values())
    if not toolsets:
        host.send("failed", error=f"{code.path}: {NO_TOOLS}")
        return

    async def serve() -> None:
        await _Server(host, code.name, toolsets, names.get("context")).serve()

    asyncio.run(serve())


if __name__ == "__main__":
    work(warm_up())

"""The talk with one agent about one folder, over any number of requests.

A request is a call that lasts until the agent's turn ends. The protocol takes no message in
mid-turn, so one that comes then interrupts the turn, and begins the next within the same call.
"""

import asyncio
import time
from pathlib import Path
from typing import Any, Protocol

from acp import schema

from meanwhile.system.threads import in_thread
from meanwhile.tools.agents import card, wording
from meanwhile.tools.agents.connection import STOPPED, Connection, RequestFailedError
from meanwhile.tools.agents.work import Step, Work
from meanwhile.tools.context import RunContext
from meanwhile.tools.servers.jsonc import ServerError
from meanwhile.tools.servers.launch import Launch
from meanwhile.tools.tool_result import ToolResult

LOOK_EVERY = 0.3
QUIET = 60.0
"""Seconds without a message after which the user is told, if no step is running."""
HUNG = 600.0
"""Seconds without a message after which the agent is ended."""
HUNG_IN_A_STEP = 3600.0
"""The same while it runs a command, which may be a long build."""
INTERRUPT_PATIENCE = 3.0
IDLE = 600.0
"""Seconds after which an unused process is ended, if its session can be taken up again."""


class Host(Protocol):
    """What a conversation needs of its agent."""

    def session_in(self, folder: Path) -> str:
        """The id of the session to go on with. Empty if there is none."""

    def remember(self, folder: Path, session: str) -> None: ...

    def take_output(self, text: str) -> None: ...

    def take_failure(self, reason: str | None) -> str:
        """None says that it works again. Returns what the agent printed last."""

    def see_off(self, stopping: asyncio.Future[None]) -> None:
        """Quitting waits for this process to be gone."""


class Conversation:
    """Runs an agent's turns in a folder, shows them, and puts its requests to the user."""

    def __init__(self, name: str, folder: Path, launch: Launch, host: Host) -> None:
        self._name, self._folder, self._launch, self._host = name, folder, launch, host
        self._connection: Connection | None = None
        self._work: Work | None = None
        self._ctx = RunContext()
        self._unsent: list[tuple[str, asyncio.Event]] = []
        self._turn: asyncio.Task[str] | None = None
        self._is_interrupted = self._is_closed = False
        self._approvals: set[asyncio.Task[bool]] = set()
        self._showing = asyncio.Lock()
        """An approval holds it, as the card takes no update while it asks."""
        self._shown = ("", -1)
        self._winding_down: asyncio.Task[None] | None = None
        self._idle: asyncio.TimerHandle | None = None

    @property
    def is_working(self) -> bool:
        return self._work is not None

    async def ask(self, task: str, ctx: RunContext) -> ToolResult[Any]:
        if self._work:
            return await self._steer(task)
        self._work = work = Work(self._name, self._folder)
        self._ctx, self._shown, self._turn = ctx, ("", -1), None
        if self._idle:
            self._idle.cancel()
        try:
            stop_reason = await self._see_through(task, work)
        except ServerError as error:
            return await self._failed(work, error)
        except asyncio.CancelledError:
            self._withdraw_approvals()
            self._winding_down = asyncio.create_task(self._wind_down(self._turn))
            raise
        finally:
            self._rest()
        work.end_reply()
        changed = list(dict.fromkeys(work.shortened(each.path) for each in work.changes))
        return ToolResult(
            say=wording.ending(work, stop_reason),
            show=await in_thread(card.at_end, work),
            data={"folder": str(self._folder), "changed_files": changed, "reply": work.reply},
            failed=stop_reason != "end_turn",
        )

    def close(self) -> None:
        self._is_closed = True
        self._disconnect()

    def _disconnect(self) -> None:
        self._withdraw_approvals()
        if self._connection:
            self._host.see_off(self._connection.stop())

    async def _see_through(self, task: str, work: Work) -> str:
        self._unsent, note = [(task, asyncio.Event())], ""
        await self._show(f"{self._name} in {self._folder.name} is starting.")
        connection = await self._connected(work)
        while True:
            text = "\n\n".join(filter(None, [*(each for each, _ in self._unsent), note]))
            for _, sent in self._unsent:
                sent.set()
            self._unsent, revision = [], work.revision
            try:
                stop_reason = await self._take_turn(connection, text, work)
            except RequestFailedError:
                if not self._unsent:  # some answer an interruption with an error
                    raise
            if not self._unsent:
                return stop_reason
            work.interrupt()
            # An agent forgets a request that it had not begun to answer.
            note = wording.GO_ON + ("" if work.revision > revision else f" It was:\n\n{text}")

    async def _connected(self, work: Work) -> Connection:
        if self._winding_down:
            await asyncio.shield(self._winding_down)
        if self._is_closed:
            raise ServerError(STOPPED)
        earlier = self._host.session_in(self._folder)
        connection = self._connection
        if connection is None or connection.ended.done() or connection.session_id != earlier:
            self._disconnect()
            self._connection = connection = Connection(
                self._launch, self._host.take_output, self._updated, self._decide
            )
            await connection.start(None if self._launch.has_own_folder else self._folder)
            if not await connection.open_session(self._folder, earlier) and earlier:
                work.remarks.append("It had to start a new conversation.")
        self._host.remember(self._folder, connection.session_id)
        self._host.take_failure(None)
        return connection

    async def _take_turn(self, connection: Connection, text: str, work: Work) -> str:
        self._is_interrupted = False
        self._turn = turn = asyncio.create_task(connection.prompt(text))
        while not (await asyncio.wait([turn], timeout=LOOK_EVERY))[0]:
            await connection.look_for_descendants()
            if self._approvals:
                continue
            silent = time.monotonic() - connection.heard_at
            if silent > (limit := HUNG_IN_A_STEP if work.has_step_running else HUNG):
                connection.stop(f"It sent nothing for {limit / 60:.0f} minutes, and was ended.")
            is_quiet = silent > QUIET and not work.has_step_running
            await self._show((wording.silence if is_quiet else wording.progress)(work))
        self._withdraw_approvals()
        await connection.look_for_descendants()
        return turn.result()

    async def _show(self, message: str) -> None:
        assert self._work is not None
        work = self._work.snapshot()
        if (message, work.revision) != self._shown:
            is_new, self._shown = message != self._shown[0], (message, work.revision)
            markdown = await in_thread(card.at_work, work)
            if not self._showing.locked():
                self._ctx.update(message if is_new else "", work.progress, show=markdown)

    async def _steer(self, message: str) -> ToolResult[Any]:
        sent = asyncio.Event()
        self._unsent.append(waiting := (message, sent))
        if self._connection and self._turn and not self._turn.done():
            await self._interrupt(self._connection)
        who = f"{self._name} in {self._folder.name}"
        try:
            await asyncio.wait_for(sent.wait(), INTERRUPT_PATIENCE)
        except TimeoutError:
            if waiting in self._unsent:
                return ToolResult(say=f"{who} is not listening yet. It gets that as soon as it is.")
            return ToolResult(say=f"{who} has stopped, and did not get that.", failed=True)
        return ToolResult(say=f"I told {who}.")

    async def _interrupt(self, connection: Connection) -> None:
        self._withdraw_approvals()
        await connection.interrupt()

    async def _wind_down(self, turn: asyncio.Task[str] | None) -> None:
        """After a cancel. An agent that stops in time is kept, and its conversation with it."""
        if turn and self._connection:
            await self._interrupt(self._connection)
            await asyncio.wait([turn], timeout=INTERRUPT_PATIENCE)
        if not (turn and turn.done()):
            self._disconnect()
        if turn:
            await asyncio.gather(turn, return_exceptions=True)

    async def _failed(self, work: Work, error: ServerError) -> ToolResult[Any]:
        printed = ""
        if not (isinstance(error, RequestFailedError) and self._turn):
            self._disconnect()
            printed = "" if self._is_closed else self._host.take_failure(str(error))
            if self._connection:
                await asyncio.shield(self._connection.stop())
        return ToolResult(
            say=f"{self._name} failed in {self._folder.name}. {error}",
            show=await in_thread(card.at_end, work, printed),
            data=printed or None,
            failed=True,
        )

    def _rest(self) -> None:
        self._work, self._unsent = None, []
        if (connection := self._connection) and connection.session_id:
            self._host.remember(self._folder, connection.session_id)
            if connection.can_resume:
                self._idle = asyncio.get_running_loop().call_later(IDLE, self._disconnect)

    @property
    def _open_work(self) -> Work | None:
        """None outside a turn, as while an agent replays the session that it loads."""
        return self._work if self._turn else None

    def _updated(self, update: object) -> None:
        if work := self._open_work:
            work.take(update)

    async def _decide(
        self, news: schema.ToolCallUpdate, options: list[schema.PermissionOption]
    ) -> str | None:
        """Only the user's yes picks an option that allows, and only the one that allows once."""
        if (work := self._open_work) is None or self._is_interrupted:
            return None
        step, ids = work.take_step(news), {e.kind: e.option_id for e in reversed(options)}
        if "allow_once" not in ids:
            work.remarks.append("I refused a step that it offered only to allow for good.")
        else:
            self._approvals.add(approval := asyncio.create_task(self._approved(work, step)))
            try:
                await asyncio.wait([approval])
            finally:
                approval.cancel()
                self._approvals.discard(approval)
                self._shown = ("", -1)
            if approval.cancelled() or self._is_interrupted:
                work.refuse(news.tool_call_id)
                return None
            if approval.result():
                return ids["allow_once"]
        work.refuse(news.tool_call_id)
        return ids.get("reject_once")

    async def _approved(self, work: Work, step: Step) -> bool:
        async with self._showing:
            self._ctx.update(show=await in_thread(card.at_work, work.snapshot(), step))
            return await self._ctx.ask_approval(wording.request(work, step), wording.exactly(step))

    def _withdraw_approvals(self) -> None:
        """Any further request in this turn is cancelled too."""
        self._is_interrupted = True
        for approval in self._approvals:
            approval.cancel()

import asyncio
import logging
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from meanwhile.core.conductor.commands import EndSpeech, SpeechRequest
from meanwhile.core.conductor.facts import (
    LinkChanged,
    SpeechFailed,
    SpeechGenerated,
    ToolRequested,
    Transcribed,
)
from meanwhile.core.events import ConnectionUpdated, Problem, ProblemSolved
from meanwhile.core.model_history import Entry, UserWords
from meanwhile.core.sound import Sound
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.base import Engine, EngineHost, EngineOutput
from meanwhile.engines.cloud.dialogue import CloudConnection, CutOff, Dialogue
from meanwhile.engines.cloud.endpoint import Endpoint
from meanwhile.engines.cloud.faults import UNKNOWN_MODEL, DroppedError, RefusedError
from meanwhile.engines.cloud.json_socket import MALFORMED, ClosedError, open_socket
from meanwhile.engines.cloud.reconnector import Reconnector
from meanwhile.engines.cloud.timeouts import Alarm, Timeouts
from meanwhile.engines.cloud.utterances import Utterance, Utterances
from meanwhile.engines.options import SpeechChoices, default_model
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread

log = logging.getLogger(__name__)

MAX_CUT_OFFS = 3


def unusable_model(name: str, why: str, engine_name: str) -> MeanwhileError:
    return MeanwhileError(
        f"Meanwhile cannot use the model {name}: it {why}. "
        f"Choose another, such as {default_model(engine_name)}."
    )


class CloudEngine(Engine):
    """An engine that connects on demand, and carries its work over to the next connection."""

    _host: EngineHost
    _endpoint: Endpoint
    _model_name: str

    def __init__(self, choices: SpeechChoices | None, timeouts: Timeouts | None) -> None:
        self._choices = choices or SpeechChoices()
        self._timeouts = timeouts or Timeouts()
        self._reconnector = Reconnector(
            self._timeouts, converse=self._converse, dropped=self._dropped, gave_up=self._gave_up
        )
        self._conn: CloudConnection | None = None
        self._dialogue: Dialogue | None = None
        self._tools: tuple[ToolSpec, ...] = ()
        self._speech: SpeechRequest | None = None
        self._speech_is_made = self._speech_is_cut = False
        self._cut_offs = 0
        self._utterances = Utterances()
        self._used_call_ids: set[str] = set()
        self._reconnecting = self._key_is_suspect = False
        self._failure: str | None = None
        self._shown_problems: set[str] = set()
        self._shown = (False, False)
        self._idle_alarm = Alarm()

    @abstractmethod
    def _find_endpoint(self) -> Endpoint:
        """Blocks. Raises `MeanwhileError` for a bad address or a missing key."""

    @abstractmethod
    def _headers(self, key: str) -> dict[str, str]: ...

    @abstractmethod
    def _new_dialogue(self, conn: CloudConnection) -> Dialogue: ...

    async def start(self, host: EngineHost) -> None:
        self._host = host
        self._endpoint = await in_thread(self._find_endpoint)

    async def close(self) -> None:
        self._idle_alarm.clear()
        self._detach()
        while self._shown_problems:  # they are not the next engine's
            self._host.emit(ProblemSolved(source=self._shown_problems.pop()))
        await self._reconnector.close()

    def set_tools(self, tools: tuple[ToolSpec, ...]) -> None:
        changed, self._tools = tools != self._tools, tools
        if changed and self._dialogue:
            self._dialogue.set_tools(tools)
            self._renew_if_due()

    def begin_turn(self, turn: int) -> None:
        self._reconnector.reset_tries()
        self._renew_if_due()
        self._utterances.unsettled.append(Utterance(turn))
        self._use()
        if self._dialogue:
            self._dialogue.begin_turn(turn)
        self._show()

    def hear(self, sound: Sound) -> None:
        self._utterances.unsettled[-1].sounds.append(sound)
        if self._dialogue:
            self._dialogue.hear(sound)

    def end_turn(self, turn: int) -> None:
        utterance = self._utterances.unsettled[-1]
        utterance.ended = True
        self._show()
        if self._dialogue:
            self._dialogue.end_turn()
        elif utterance.failure:
            self._fail_everything(utterance.failure)

    def remember(self, entry: Entry) -> None:
        if isinstance(entry, UserWords):
            self._reconnector.reset_tries()
        if self._dialogue:
            self._dialogue.remember(entry)

    def speak(self, request: SpeechRequest) -> None:
        if self._failure:
            self._host.emit(SpeechFailed(request.speech_id, self._failure))
            return
        self._speech, self._speech_is_made, self._speech_is_cut = request, False, False
        self._use()
        if self._dialogue:
            self._dialogue.speak(request)

    def end_speech(self, end: EndSpeech) -> None:
        if not self._speech:
            return
        self._speech = None
        self._idle_alarm.set(self._timeouts.idle, self._close_if_idle)
        if self._dialogue:
            self._utterances.answered()
            self._dialogue.end_speech(end)
            asyncio.get_running_loop().call_soon(self._renew_if_due)

    def forget(self) -> None:
        self._utterances.answered()
        self._hang_up()
        if self._in_use:
            self._reconnector.open()

    # The connection

    @property
    def _in_use(self) -> bool:
        return bool(self._speech or self._utterances.unsettled)

    def _use(self) -> None:
        self._reconnector.open()
        self._idle_alarm.set(self._timeouts.idle, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self._in_use:
            self._idle_alarm.set(self._timeouts.idle, self._close_if_idle)
        else:
            self._hang_up()

    def _renew_if_due(self) -> None:
        if self._dialogue and self._dialogue.outdated and not self._in_use:
            self._detach()
            self._reconnector.renew()

    def _hang_up(self) -> None:
        self._detach()
        self._reconnector.hang_up()
        self._set_reconnecting(False)

    async def _converse(self) -> None:
        if self._key_is_suspect:  # the user may have mended it
            self._endpoint = await in_thread(self._find_endpoint)
            self._key_is_suspect = False
        url, key = self._endpoint.url, self._endpoint.key
        async with open_socket(
            url, self._headers(key) if key else {}, self._timeouts.reaction
        ) as socket:
            conn = CloudConnection(
                socket, self._host, self._choices, self._timeouts, self._take, self._used_call_ids
            )
            conn.vocabulary = self.vocabulary
            dialogue = self._new_dialogue(conn)
            try:
                tools = self._tools
                async with asyncio.timeout(self._timeouts.reaction):
                    await dialogue.greet(tools)
                self._attach(conn, dialogue, tools)
                while True:
                    message = await socket.receive()
                    try:
                        dialogue.receive(message)
                    except MALFORMED as error:
                        log.warning("Skipped a malformed message (%s)", type(error).__name__)
                    if dialogue.outdated:
                        asyncio.get_running_loop().call_soon(self._renew_if_due)
            except ClosedError as close:
                raise dialogue.judge(close) from None
            except TimeoutError:
                raise DroppedError("it opened no session") from None
            finally:
                conn.close()

    def _attach(
        self, conn: CloudConnection, dialogue: Dialogue, offered: tuple[ToolSpec, ...]
    ) -> None:
        self._conn, self._dialogue = conn, dialogue
        self._reconnector.connected()
        dialogue.restore()
        if offered != self._tools:
            dialogue.set_tools(self._tools)
        self._utterances.send_again(dialogue)
        if self._speech and not self._speech_is_made:
            dialogue.speak(self._speech)
        self._show(resending=bool(self._utterances.unsettled))
        self._show()
        self._set_reconnecting(False)

    def _detach(self) -> None:
        if self._conn:
            self._conn.close()
        self._conn = self._dialogue = None
        self._show()

    def _dropped(self) -> None:
        was_connected = self._dialogue is not None
        self._detach()
        self._set_reconnecting(True)
        if was_connected:
            self._fail_speech("The connection dropped.", temporary=True)

    def _gave_up(self, error: Exception) -> None:
        self._detach()
        self._key_is_suspect = True
        if isinstance(error, RefusedError):
            named = f" The model is {self._model_name}." if str(error) == UNKNOWN_MODEL else ""
            reason = self._endpoint.explain(f"{error}{named}")
        elif isinstance(error, DroppedError):
            advice = "Check the network and the address, then ask again."
            reason = self._endpoint.explain(f"cannot be reached ({error}). {advice}")
        else:
            reason = str(MeanwhileError.wrap(error, "The connection failed"))
        self._fail_everything(reason)

    def _fail_everything(self, reason: str) -> None:
        self._utterances.answered()
        with self._failing(reason):
            self._fail_speech(reason)
            unsettled = self._utterances.unsettled
            if unsettled and not unsettled[-1].ended:
                unsettled[-1].failure = reason
            elif unsettled:
                turn = unsettled[-1].turn
                unsettled.clear()
                self._host.emit(Transcribed(turn, None))
            self._set_reconnecting(False)

    @contextmanager
    def _failing(self, reason: str) -> Iterator[None]:
        """What the conductor asks for on hearing of the failure fails too, with no new try."""
        self._failure = reason
        try:
            yield
        finally:
            self._failure = None

    # What the session is told

    def _take(self, output: EngineOutput | CutOff) -> None:
        match output:
            case CutOff(speech_id):
                if self._speech and self._speech.speech_id == speech_id:
                    self._speech_is_cut = True
            case Transcribed():
                if self._utterances.settle(output):
                    self._host.emit(output)
            case SpeechFailed(reason=reason):
                self._host.emit(replace(output, reason=self._endpoint.explain(reason)))
            case Problem(source=source, message=fault):
                self._shown_problems.add(source)
                self._host.emit(Problem(source=source, message=self._endpoint.explain(fault)))
            case SpeechGenerated() | ToolRequested():
                self._utterances.answered()
                if isinstance(output, SpeechGenerated):
                    self._speech_is_made, self._cut_offs = True, 0
                    self._reconnector.reset_tries()
                self._host.emit(output)
            case _:
                self._host.emit(output)
        # If the voice had words, the conductor has ended the speech. After a cough it is still due.
        if self._speech and self._speech_is_cut and not self._utterances.unsettled:
            self._speech_is_cut, self._cut_offs = False, self._cut_offs + 1
            reason = self._endpoint.explain("keeps breaking off its reply. Ask again.")
            self._fail_speech(reason, temporary=self._cut_offs <= MAX_CUT_OFFS)

    def _fail_speech(self, reason: str, *, temporary: bool = False) -> None:
        if self._speech and not self._speech_is_made:
            self._host.emit(SpeechFailed(self._speech.speech_id, reason, temporary))

    def _set_reconnecting(self, reconnecting: bool) -> None:
        if reconnecting != self._reconnecting:
            self._reconnecting = reconnecting
            self._host.emit(LinkChanged("reconnecting" if reconnecting else "ready"))

    def _show(self, *, resending: bool = False) -> None:
        connected = self._dialogue is not None
        sending = resending or (
            connected and any(not each.ended for each in self._utterances.unsettled)
        )
        if (connected, sending) != self._shown:
            self._shown = (connected, sending)
            host = self._endpoint.host
            self._host.emit(
                ConnectionUpdated(host=host, connected=connected, sending_audio=sending)
            )

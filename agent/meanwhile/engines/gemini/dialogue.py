import os

from meanwhile.core import prompts
from meanwhile.core.conductor.commands import Answer, EndSpeech, Report, Say, SpeechRequest
from meanwhile.core.events import TokensUsed
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    Entry,
    ModelCall,
    Note,
    UserWords,
)
from meanwhile.core.sound import Sound
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.cloud import faults
from meanwhile.engines.cloud.dialogue import (
    CloudConnection,
    CutOff,
    Dialogue,
    encoded,
    recent,
    report_request,
    say_request,
)
from meanwhile.engines.cloud.json_socket import ClosedError, Json
from meanwhile.engines.gemini.context import (
    Context,
    Known,
    Resumption,
    content,
    key_of,
    note,
    tool_response,
)
from meanwhile.engines.gemini.hearing import Hearing
from meanwhile.engines.gemini.reply import Reply
from meanwhile.engines.gemini.schema import declaration
from meanwhile.engines.gemini.sequence import ReplySequence
from meanwhile.engines.options import SpeechChoices

_INVALID, _POLICY = 1007, 1008


class GeminiDialogue(Dialogue):
    """Speaks the Gemini Live protocol over one connection."""

    def __init__(self, conn: CloudConnection, model: str, resumption: Resumption) -> None:
        self._conn, self._model, self._resumption = conn, model, resumption
        self._known: Known = {}
        self._context = Context(conn, resumption.labels)
        self._sequence = ReplySequence(conn, self._new_reply, self._known, self._drop_handle)
        self._hearing = Hearing(conn)
        self._past: list[Entry] = []
        self._is_set_up = False
        self._own_speech: set[str] = set()
        self._spoken: Reply | None = None
        self._unasked: Reply | None = None
        """The model's reply to the latest spoken turn, which it makes without being asked."""

    async def greet(self, tools: tuple[ToolSpec, ...]) -> None:
        resumption = self._resumption
        if not resumption.handle or resumption.tools != tools:
            resumption.handle, resumption.known, resumption.tools = None, {}, tools
            resumption.labels.clear()
            self._past = _settled_part(recent(self._conn.history.entries))
        self._conn.socket.send({"setup": self._setup(tools)})
        while "setupComplete" not in await self._conn.socket.receive():
            pass
        self._is_set_up = True

    def restore(self) -> None:
        entries, known = self._conn.history.entries, self._resumption.known
        self._known.update({key: entry for entry in entries if (key := key_of(entry)) in known})
        if self._past:
            for entry in self._past:
                self._context.add(entry)
            self._sequence.send(content(self._context.take_turns(), complete=True))
        for entry in recent(entries):
            if key_of(entry) not in known and key_of(entry) not in self._context.sent:
                self._context.add(entry)

    def receive(self, message: Json) -> None:
        if usage := message.get("usageMetadata"):
            read, written = usage.get("promptTokenCount") or 0, usage.get("responseTokenCount") or 0
            self._conn.emit(TokensUsed(input_tokens=read, output_tokens=written))
        if server_content := message.get("serverContent"):
            if fragment := server_content.get("inputTranscription"):
                self._hearing.take(fragment)
            self._sequence.take_content(server_content)
        if calls := (message.get("toolCall") or {}).get("functionCalls"):
            self._sequence.take_calls(calls)
        if ids := (message.get("toolCallCancellation") or {}).get("ids"):
            self._context.withdraw(ids)
            if self._unasked:
                self._unasked.withdraw(ids)
        update = message.get("sessionResumptionUpdate") or {}
        is_complete = self._sequence.is_at_rest and not self._context.sent
        if update.get("resumable") and update.get("newHandle") and is_complete:
            self._resumption.handle, self._resumption.known = update["newHandle"], dict(self._known)
        self.outdated |= "goAway" in message

    def judge(self, close: ClosedError) -> faults.LinkError:
        if refusal := faults.refusal_in(close.reason):
            return refusal
        refused_setup = not self._is_set_up and close.code in (_INVALID, _POLICY)
        if refused_setup and not self._resumption.handle:
            if close.code == _POLICY and not close.reason:
                return faults.RefusedError(faults.UNKNOWN_MODEL)
            advice = "Check the key, the model and the plugins."
            return faults.RefusedError(f"refused the session ({close.reason}). {advice}")
        if close.code == _INVALID or not self._is_set_up:
            self._resumption.handle = None  # it has lapsed, or its context is full
        return close

    def set_tools(self, tools: tuple[ToolSpec, ...]) -> None:
        # `contextUpdate` is not known to work with an API key, and a new session always does.
        self.outdated = True

    def begin_turn(self, turn: int) -> None:
        self._drop_unasked()
        self._send_context()
        self._hearing.begin_turn(turn)
        self._sequence.overtake()
        self._sequence.send({"realtimeInput": {"activityStart": {}}})

    def hear(self, sound: Sound) -> None:
        self._hearing.seconds += sound.seconds
        audio = {"data": encoded(sound.pcm), "mimeType": f"audio/pcm;rate={sound.rate}"}
        self._sequence.send({"realtimeInput": {"audio": audio}})

    def end_turn(self) -> None:
        self._send_responses()
        self._unasked = self._new_reply()
        self._hearing.end_turn(self._unasked)
        self._ask({"realtimeInput": {"activityEnd": {}}}, self._unasked)

    def remember(self, entry: Entry) -> None:
        match entry:
            case ModelCall():
                pass
            case AssistantWords(speech_id, _, text) if not text or speech_id in self._own_speech:
                pass
            case UserWords(typed=False):
                self._known[key_of(entry)] = entry
            case Note(text) if self._unasked:
                self._context.sent[key_of(entry)] = entry
                self._context.add(Note(prompts.about_earlier_reply(text)))
            case _:
                self._context.add(entry)
        if isinstance(entry, UserWords) and (entry.handled or entry.typed):
            self._drop_unasked()
        if isinstance(entry, CallAnswer) and not entry.final:
            self._send_responses()

    def speak(self, request: SpeechRequest) -> None:
        self._own_speech.add(request.speech_id)
        reply = self._unasked
        if not (isinstance(request, Answer) and reply and reply.wanted and not reply.broken):
            self._drop_unasked()
            reply = self._new_reply()
            reply.is_report = isinstance(request, Report)
            self._ask(self._prompt(request), reply)
        if isinstance(request, Answer):
            reply.ask_again = self._insist
        self._claim(reply, request.speech_id)

    def end_speech(self, end: EndSpeech) -> None:
        if reply := self._spoken:
            self._spoken = None
            reply.drop()
            if reply.broken and not self._hearing.outcome:
                self._drop_unasked()  # it answers the cough that broke this speech off

    def _insist(self, speech_id: str) -> None:
        """With proactive audio the model may decide that it was not being addressed."""
        if self._hearing.busy:  # no request may be sent in the middle of a turn of the user's
            self._conn.emit(CutOff(speech_id))
            return
        reply = self._new_reply()
        self._ask(self._prompt(Answer(speech_id)), reply)
        self._claim(reply, speech_id)

    def _claim(self, reply: Reply, speech_id: str) -> None:
        self._spoken, self._unasked = reply, None
        (self._known if reply.begun else reply.proves)[speech_id] = None
        reply.claim(speech_id)

    def _drop_handle(self) -> None:
        self._resumption.handle = None

    def _setup(self, tools: tuple[ToolSpec, ...]) -> Json:
        handle = self._resumption.handle
        voice = self._conn.choices.voice or os.environ.get("MEANWHILE_GEMINI_VOICE")
        setup: Json = {
            "model": self._model,
            "systemInstruction": {"parts": [{"text": self._conn.instructions}]},
            "generationConfig": {"responseModalities": ["AUDIO"]},
            "realtimeInputConfig": {"automaticActivityDetection": {"disabled": True}},
            "inputAudioTranscription": {},
            "outputAudioTranscription": {},
            "sessionResumption": {"handle": handle} if handle else {},
            "contextWindowCompression": {"slidingWindow": {}},
        }
        if self._conn.choices.language != SpeechChoices.language:
            setup["inputAudioTranscription"] = {"languageCodes": [self._conn.choices.language]}
        if voice:
            chosen = {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": voice}}}
            setup["generationConfig"]["speechConfig"] = chosen
        if tools:
            setup["tools"] = [{"functionDeclarations": [declaration(tool) for tool in tools]}]
        if self._past:
            setup["historyConfig"] = {"initialHistoryInClientContent": True}
        return setup

    def _prompt(self, request: SpeechRequest) -> Json:
        """Send what must go first, and return the message that has the model speak."""
        context = self._context
        if isinstance(request, Report) and context.can_prompt(request):
            self._send_turns()
            scheduling = "INTERRUPT" if self._sequence.turn_is_open else "WHEN_IDLE"
            told = {result.call_id: scheduling for result in request.results}
            return tool_response(context.take_responses(told))
        for result in request.results if isinstance(request, Report) else ():
            context.ensure_known(result)
        self._send_responses()
        has_question, turns = context.has_question, context.take_turns()
        if isinstance(request, Report):
            turns.append(note(report_request(request, [context.label(r) for r in request.results])))
        elif isinstance(request, Say):
            turns.append(note(say_request(request)))
        elif not has_question:
            turns.append(note(prompts.ANSWER_NOW))
        return content(turns, complete=True)

    def _ask(self, message: Json, reply: Reply) -> None:
        reply.proves, self._context.sent = self._context.sent, {}
        self._sequence.send(message, reply)

    def _send_context(self) -> None:
        self._send_responses()
        self._send_turns()

    def _send_responses(self) -> None:
        if responses := self._context.take_responses():
            self._sequence.send(tool_response(responses))

    def _send_turns(self) -> None:
        if turns := self._context.take_turns():
            self._sequence.send(content(turns, complete=False))

    def _new_reply(self) -> Reply:
        return Reply(self._conn, self._context)

    def _drop_unasked(self) -> None:
        if reply := self._unasked:
            self._unasked = None
            reply.drop()


def _settled_part(entries: list[Entry]) -> list[Entry]:
    """Without the words at the end that await an answer: initial history prompts no reply."""
    while entries and isinstance(entries[-1], UserWords) and not entries[-1].handled:
        entries.pop()
    return entries

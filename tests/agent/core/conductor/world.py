"""A conductor on virtual time, with the test playing user, engine, speaker and runner."""

import json
from dataclasses import dataclass
from itertools import count

from meanwhile.core.conductor import commands, facts
from meanwhile.core.conductor.conductor import Conductor
from meanwhile.core.events import Event
from meanwhile.core.model_history import ModelHistory
from meanwhile.core.tool_spec import ToolSpec
from tests.support.trace import trace

TOOLS = (
    ToolSpec("add", "Add numbers", {}),
    ToolSpec("back_up", "Back up a folder", {}, is_long_running=True),
    ToolSpec("scan", "Scan", {}, is_long_running=True, holding_instruction="Scanning."),
    ToolSpec("pay", "Pay", {}, confirm=True),
    ToolSpec("read_page", "Read a page", {}, read_only=True, reads_outside=True, idempotent=True),
    ToolSpec("send", "Send a message", {}, sends_out=True),
    ToolSpec("note", "Save a note", {}, undoable=True),
    ToolSpec("erase", "Erase a note", {}, hidden=True),
    ToolSpec("wipe", "Wipe the disk", {}, destructive=True),
    ToolSpec("job", "Do several things", {}, is_long_running=True, is_job=True),
)
SENTENCE = "One two three four five. "


@dataclass
class OpenSpeech:
    request: commands.SpeechRequest
    text: str = ""
    seconds: float = 0.0
    played: float = 0.0
    generated: bool = False

    @property
    def id(self):
        return self.request.speech_id


class World:
    def __init__(self, truncates=True):
        self.conductor = Conductor()
        self.history = ModelHistory()
        self.now = 100.0
        self.outputs = []
        self.speech = None
        self.gate = None
        self.running = {}
        self.turn = 0
        self._ids = count(1)
        self.feed(facts.EngineChanged(truncates))
        for fact in (facts.ToolsChanged(TOOLS), facts.MicrophoneChanged(True)):
            self.feed(fact)
        self.feed(facts.LinkChanged("ready"))

    def feed(self, fact):
        for output in self.conductor.handle(fact, self.now):
            self.check(fact, output)
            self.outputs.append(output)
            match output:
                case commands.Answer() | commands.Say() | commands.Report():
                    self.speech = OpenSpeech(output)
                case commands.EndSpeech():
                    self.speech = self.gate = None
                case commands.OpenGate(speech_id):
                    self.gate = speech_id
                case commands.CloseGate():
                    self.gate = None
                case commands.StartCall(call_id, name, arguments):
                    self.running[call_id] = (name, arguments)
                case commands.Remember(entry):
                    self.history.add(entry)

    def check(self, fact, output):
        """A hook that sees each output before it takes effect."""

    @property
    def events(self):
        return [output for output in self.outputs if isinstance(output, Event)]

    @property
    def trace(self):
        return trace(self.events)

    def wait(self, seconds):
        until = self.now + seconds
        while (deadline := self.conductor.deadline) is not None and deadline <= until:
            self.now = deadline
            self.feed(facts.TimePassed())
        self.now = until

    def user_starts(self):
        self.turn += 1
        self.feed(facts.UserStarted(self.turn))

    def user_ends(self, text):
        self.feed(facts.UserStopped(self.turn))
        self.feed(facts.Transcribed(self.turn, text))

    def user_says(self, text):
        self.user_starts()
        self.user_ends(text)

    def click(self, call_id, approved=True):
        """The fact of a click on the call's latest request for approval."""
        updates = (getattr(event, "update", None) for event in reversed(self.events))
        asked = (u for u in updates if getattr(u, "reason", None) == "approval")
        update_id = next((u.id for u in asked if getattr(u, "call_id", None) == call_id), "")
        return facts.ApprovalPressed(update_id, approved)

    def model_calls(self, name, arguments="{}", speech_id=None, **how):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        request = facts.ToolRequested(
            speech_id or self.speech.id, f"call_{next(self._ids)}", name, text, **how
        )
        self.feed(request)
        return request

    def model_speaks(self, text=SENTENCE):
        self.speech.text += text
        self.speech.seconds += 2
        self.feed(facts.SpeechGrew(self.speech.id, text, 2))

    def model_finishes(self):
        self.speech.generated = True
        self.feed(facts.SpeechGenerated(self.speech.id))

    def play(self, share):
        speech = self.speech
        speech.played = max(speech.played, speech.seconds * share)
        self.feed(facts.PlaybackMoved(speech.id, speech.played))
        if speech.generated and share == 1:
            self.feed(facts.PlaybackEnded(speech.id))

    def speak_through(self, share=1):
        """Have the open speech made in full, and play `share` of it."""
        if not self.speech.generated:
            self.model_speaks()
            self.model_finishes()
        self.play(share)

    def start(self, name, arguments="{}", words=None, **how):
        """Unless other `words` are given, the user names the tool and its values."""
        self.user_says(words or f"Run the {name} {'' if arguments == '{}' else arguments}".strip())
        call_id = self.model_calls(name, arguments, **how).call_id
        self.model_finishes()
        return call_id

    def step(self, job, name, may_have_run=False):
        call_id = f"step_{next(self._ids)}"
        self.feed(facts.StepRequested(job, call_id, name, {}, may_have_run))
        return call_id

    def end(self, call_id, status="done", message="It worked.", misuse=False, way_back=None):
        del self.running[call_id]
        self.feed(facts.CallEnded(call_id, status, message, misuse, way_back=way_back))

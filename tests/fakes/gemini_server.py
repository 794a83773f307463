"""A strict stand-in for Gemini Live. What it says follows from what came over the wire."""

import asyncio
import base64
import json
import re
import warnings
from itertools import count

from google.genai import types

from meanwhile.core import prompts
from tests.fakes.scripted_model import Reply, voiced
from tests.fakes.socket_server import (
    SocketServer,
    SocketSession,
    follow,
    in_base64,
    is_loud,
    quoted_result,
)

_SCHEMA_KEYS = {
    *("type", "properties", "required", "items", "enum", "anyOf", "nullable", "description"),
    *("format", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
}


def validate(kind, message):
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # a wrong enum value only warns
        kind.model_validate_json(json.dumps(message))


def check_schema(schema):
    assert schema.keys() <= _SCHEMA_KEYS
    assert ("type" in schema) != ("anyOf" in schema)
    assert ("items" in schema) == (schema.get("type") == "ARRAY")
    assert all(isinstance(value, str) for value in schema.get("enum", []))
    properties = schema.get("properties", {})
    assert set(schema.get("required", [])) <= properties.keys()
    items = [schema["items"]] if "items" in schema else []
    for part in (*properties.values(), *schema.get("anyOf", []), *items):
        check_schema(part)


def check_declaration(declared):
    validate(types.FunctionDeclaration, declared)
    assert re.fullmatch(r"[A-Za-z_][\w.:-]{0,127}", declared["name"], re.ASCII)
    assert declared["behavior"] == "NON_BLOCKING"
    if "parameters" in declared:
        assert declared["parameters"]["properties"]
        check_schema(declared["parameters"])


class GeminiServer(SocketServer):
    path = "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"

    def __init__(self, model):
        super().__init__(model)
        self.handles = {}
        """The conversation that each restores."""
        self.gives_handles = False
        """One follows each turn, as documented. In recordings of 3.8, one follows a session's
        first request, and no more come. That one is taken to restore the session as it ended."""
        self.filler_delays = None
        """Words follow their call, as on 2.5: these seconds to their transcript, and to audio."""
        self.transcribes = self.marks_transcript_end = True
        self.ends_turns_of_calls = True
        self.stalls = False
        """Replies stay unfinished until they are interrupted."""
        self.lingers = False
        """A turn completes only when the next input comes, as if it were still being played."""

    def new_session(self, socket):
        return GeminiSession(self, socket)


class GeminiSession(SocketSession):
    def __init__(self, server, socket):
        super().__init__(server, socket)
        self.setup, self.known, self.open_calls = None, [], {}
        self._call_numbers = count(1)
        self._has_replied = False
        self._takes_history = self._in_activity = self._heard_voice = self._in_turn = False

    def check_incoming(self, message):
        [(kind, body)] = message.items()
        if kind == "setup":  # the SDK's type lacks this field, though the SDK itself sends it
            body = dict(body)
            validate(types.RealtimeInputConfig, body.pop("realtimeInputConfig"))
        validate(types.LiveClientMessage, {kind: body})

    def check_outgoing(self, message):
        validate(types.LiveServerMessage, message)

    def is_audio(self, message):
        return "audio" in message.get("realtimeInput", {})

    def frame(self, text):
        return text.encode()

    def of_type(self, kind):
        return [message[kind] for message in self.received if kind in message]

    def emit(self, **content):
        self.send({"serverContent": content})

    def open(self):
        """The client speaks first."""

    def handle(self, message):
        [(kind, body)] = message.items()
        assert (kind == "setup") == (self.setup is None), "Setup comes first, and once"
        assert kind == "clientContent" or not self._takes_history, "The history is not complete"
        handlers = {
            "setup": self._on_setup,
            "clientContent": self._on_content,
            "realtimeInput": self._on_input,
            "toolResponse": self._on_responses,
        }
        handlers[kind](body)

    def withdraw_calls(self):
        ids, self.open_calls = list(self.open_calls), {}
        self.send({"toolCallCancellation": {"ids": ids}})

    def _on_setup(self, setup):
        self.setup = setup
        assert setup["model"].startswith("models/")
        assert setup["generationConfig"]["responseModalities"] == ["AUDIO"]
        for declared in self._declarations:
            check_declaration(declared)
        if handle := setup["sessionResumption"].get("handle"):
            if handle not in self.server.handles:
                self.close(1007, "Request contains an invalid argument.")
                return
            self.known = list(self.server.handles[handle])
        self._takes_history = "historyConfig" in setup
        self.send({"setupComplete": {}})

    @property
    def _declarations(self):
        return [
            each for tool in self.setup.get("tools", []) for each in tool["functionDeclarations"]
        ]

    def _on_content(self, content):
        assert content["turns"]
        assert not self._in_activity
        text = ""
        for turn in content["turns"]:
            assert turn["role"] in ("user", "model")
            text = "".join(part["text"] for part in turn["parts"])
            if result := quoted_result(text):
                self.known.append(("tool", result[2], result[1]))
            elif text.startswith(prompts.app_note("")[:-1]):
                self.known.append(("note", text, None))
            else:
                self.known.append((turn["role"].replace("model", "assistant"), text, None))
        if content["turnComplete"] and self._takes_history:
            self._takes_history = False
        elif content["turnComplete"]:
            self._interrupt()
            results = {call_id: text for _, text, call_id in self.known}
            self._reply(follow(self.model, text, results) or self._answer())

    def _on_input(self, realtime):
        [(kind, body)] = realtime.items()
        assert self.setup["realtimeInputConfig"]["automaticActivityDetection"]["disabled"]
        assert self._in_activity == (kind != "activityStart")
        self._in_activity = kind != "activityEnd"
        if kind == "activityStart":
            self._heard_voice = False
            self._interrupt()
        elif kind == "audio":
            assert body["mimeType"] == "audio/pcm;rate=16000"
            self._heard_voice |= is_loud(base64.b64decode(body["data"], validate=True))
        else:
            assert self._heard_voice
            self._take_utterance(self.model.transcripts.popleft())

    def _take_utterance(self, text):
        if not text:
            self.emit(turnComplete=True)
            return
        self.known.append(("user", text, None))
        if self.server.transcribes:
            self.emit(inputTranscription={"text": text[:3]})
            end = {"finished": True} if self.server.marks_transcript_end else {}
            self.emit(inputTranscription={"text": text[3:], **end})
        self._reply(self._answer())

    def _on_responses(self, body):
        to_tell, interrupts = [], False
        for response in body["functionResponses"]:
            assert self.open_calls.get(response["id"]) == response["name"], "No such call is open"
            output = response["response"]["output"]
            assert output, "An empty result makes the model call again"
            self.known.append(("tool", output, response["id"]))
            if not response["willContinue"]:
                del self.open_calls[response["id"]]
            if response["scheduling"] != "SILENT":
                to_tell.append(output)
                interrupts |= response["scheduling"] == "INTERRUPT"
        if to_tell and self._in_turn and not interrupts:
            self.task.add_done_callback(lambda _: self._reply(self.model.report(to_tell)))
        elif to_tell:
            self._interrupt()
            self._reply(self.model.report(to_tell))

    def _answer(self):
        names = [declared["name"] for declared in self._declarations]
        return self.model.answer([each[:2] for each in self.known], names)

    def _interrupt(self):
        if self._in_turn:
            self.task.cancel()
            self.emit(interrupted=True)
            self._complete()

    def _reply(self, reply: Reply):
        self._in_turn = True
        if not (self._has_replied or self.server.gives_handles):
            self._give_handle(self.known)
        self._has_replied = True
        self.in_background(self._generate(reply))

    async def _generate(self, reply):
        await self.model.wake()
        if reply.fails:
            self._complete(turnCompleteReason="RESPONSE_REJECTED")
            return
        delays = reply.calls and self.server.filler_delays
        if reply.text and not delays:
            await self._speak(reply.text)
        if reply.calls:
            self.send({"toolCall": {"functionCalls": [self._call(*call) for call in reply.calls]}})
        if reply.text and delays:
            await asyncio.sleep(delays[0])
            await self._speak(reply.text, audio_delay=delays[1] - delays[0])
        if reply.calls and not self.server.ends_turns_of_calls:
            self._in_turn = False
        elif not self.server.stalls:
            self.emit(generationComplete=True)
            if not self.server.lingers:
                self._complete()

    async def _speak(self, text, audio_delay=0):
        self.known.append(("assistant", text, None))
        blob = {"data": in_base64(voiced(text).pcm), "mimeType": "audio/pcm;rate=24000"}
        self.emit(outputTranscription={"text": text[:5]})
        if audio_delay:
            await asyncio.sleep(audio_delay)
        self.emit(modelTurn={"role": "model", "parts": [{"inlineData": blob}]})
        self.emit(outputTranscription={"text": text[5:]})

    def _call(self, name, arguments):
        call_id = f"call_{next(self._call_numbers)}"  # each connection numbers its calls afresh
        self.open_calls[call_id] = name
        self.known.append(("call", name, None))
        return {"id": call_id, "name": name, "args": json.loads(arguments)}

    def _complete(self, **reason):
        self._in_turn = False
        usage = {"promptTokenCount": 100, "responseTokenCount": 20}
        self.send({"serverContent": {"turnComplete": True, **reason}, "usageMetadata": usage})
        if self.server.gives_handles:
            self._give_handle(list(self.known))

    def _give_handle(self, known):
        handle = f"handle_{len(self.server.sessions)}_{len(self.server.handles)}"
        self.server.handles[handle] = known
        self.send({"sessionResumptionUpdate": {"newHandle": handle, "resumable": True}})

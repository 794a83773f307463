"""A quick, lenient OpenAI Realtime server on loopback that notes when things happen.

It listens with a real voice detector, and nothing else takes time but the model's thought.
"""

import asyncio
import base64
import json
import random
import threading
import time
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from websockets.asyncio.server import broadcast, serve
from websockets.exceptions import ConnectionClosed

from tests.benchmarks.speed.model import Item
from tests.benchmarks.speed.server_vad import ServerVad
from tests.benchmarks.speed.tones import RATE

BYTES_PER_MS = 2 * RATE // 1000
THOUGHT = (0.03, 0.13)
"""Seconds before a response's output. The range keeps it out of step with anyone's blocks."""
_DELTA_BYTES = 200 * BYTES_PER_MS


class Note(NamedTuple):
    at: float
    text: str


class Server:
    """Runs on a thread of its own. `request` is what the user's next words will ask for."""

    def __init__(self, model):
        self.model, self.request = model, None
        self.random = random.Random(0)
        self._notes = {kind: [] for kind in ("response", "call", "output", "audio")}
        self._news = threading.Condition()

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._listener = self._loop.run_until_complete(self._listen())
        self.url = f"ws://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}/v1/realtime"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.run_until_complete(self._close())
        self._loop.close()

    def note(self, kind, text=""):
        with self._news:
            self._notes[kind].append(Note(time.monotonic(), text))
            self._news.notify_all()

    def first(self, kind, after, holding="", timeout=5):
        """Wait for the first note of that kind since `after`."""

        def found():
            return next((n for n in self._notes[kind] if n.at > after and holding in n.text), None)

        with self._news:
            if note := self._news.wait_for(found, timeout):
                return note
        raise TimeoutError(f"The server saw no {kind}")

    def latest(self, kind):
        return max((note.at for note in self._notes[kind][-1:]), default=0.0)

    async def _listen(self):
        options = {"compression": None, "max_size": None, "close_timeout": 0.1}
        return await serve(self._converse, "127.0.0.1", 0, **options)

    async def _close(self):
        self._listener.close()
        await self._listener.wait_closed()

    async def _converse(self, socket):
        session = Session(self, socket)
        session.emit("session.created", session={"type": "realtime"})
        with suppress(ConnectionClosed):
            async for frame in socket:
                event = json.loads(frame)
                getattr(session, "on_" + event["type"].replace(".", "_"))(event)
        session.cancel("client_cancelled")


class Session:
    def __init__(self, server, socket):
        self.server, self.socket, self.items = server, socket, []
        self._numbers = count(1)
        self._instructions = ""
        self._detection = {"create_response": True, "interrupt_response": True}
        self._response = self._thinking = self._speech_id = None
        self._vad = ServerVad()

    def emit(self, kind, **fields):
        event = {"type": kind, "event_id": self._new_id("event"), **fields}
        broadcast([self.socket], json.dumps(event))  # unlike `send`, it writes at once

    def on_session_update(self, event):
        settings = event["session"]
        self._instructions = settings.get("instructions") or self._instructions
        self._detection |= settings.get("audio", {}).get("input", {}).get("turn_detection") or {}
        self.emit("session.updated", session={"type": "realtime"})

    def on_input_audio_buffer_append(self, event):
        for now_ms in self._vad.changes(base64.b64decode(event["audio"])):
            if self._vad.speaking:
                self._speech_id = self._new_id("item")
                where = {"item_id": self._speech_id, "audio_start_ms": now_ms}
                self.emit("input_audio_buffer.speech_started", **where)
                if self._detection["interrupt_response"]:
                    self.cancel("turn_detected")
            else:
                where = {"item_id": self._speech_id, "audio_end_ms": now_ms}
                self.emit("input_audio_buffer.speech_stopped", **where)
                self.on_input_audio_buffer_commit(event)

    def on_input_audio_buffer_commit(self, event):
        item_id, self._speech_id = self._speech_id or self._new_id("item"), None
        self._vad.speaking = False
        self.emit("input_audio_buffer.committed", item_id=item_id, previous_item_id=self._last_id)
        fields = {"id": item_id, "type": "message", "role": "user"}
        self._add(Item(fields | {"content": [{"type": "input_audio"}]}, self.server.request))
        if self._detection["create_response"]:
            self.cancel("turn_detected")
            self._respond({})
        self.emit(
            "conversation.item.input_audio_transcription.completed",
            item_id=item_id,
            content_index=0,
            transcript=f"Look up entry {next(self._numbers)} for me.",
            usage={"type": "duration", "seconds": 1.0},
        )

    def on_conversation_item_create(self, event):
        item = Item({"id": self._new_id("item"), **event["item"]})
        if item.results:
            self.server.note("output", json.dumps(item.fields))
        self._add(item, event.get("previous_item_id"))

    def on_conversation_item_delete(self, event):
        self.items = [item for item in self.items if item.fields["id"] != event["item_id"]]
        self.emit("conversation.item.deleted", item_id=event["item_id"])

    def on_conversation_item_truncate(self, event):
        for item in self.items:
            if item.fields["id"] == event["item_id"]:
                item.seconds = min(item.seconds, event["audio_end_ms"] / 1000)
        where = {key: event[key] for key in ("item_id", "content_index", "audio_end_ms")}
        self.emit("conversation.item.truncated", **where)

    def on_response_create(self, event):
        if self._response:
            self._refuse(event, "conversation_already_has_active_response")
        else:
            self._respond(event.get("response") or {})

    def on_response_cancel(self, event):
        if self._response and event.get("response_id") in (None, self._response["id"]):
            self.cancel("client_cancelled")
        else:
            self._refuse(event, "response_cancel_not_active")

    def cancel(self, reason):
        if self._response:
            self._thinking.cancel()
            self._finish("cancelled", status_details={"type": "cancelled", "reason": reason})

    def _respond(self, options):
        self.server.note("response")
        self._response = {"id": self._new_id("resp"), "status": "in_progress", "output": []}
        self._response["metadata"] = options.get("metadata")
        self.emit("response.created", response=self._response)
        instructions = options.get("instructions") or self._instructions
        may_call = options.get("tool_choice") != "none"
        reply = self.server.model.reply(self.items, instructions, may_call)
        thought = self.server.random.uniform(*THOUGHT)
        self._thinking = asyncio.get_running_loop().call_later(thought, self._generate, reply)

    def _generate(self, reply):
        if pcm := reply.pcm:
            self._speak(pcm, reply.tells)
        if reply.call:
            self._call(**reply.call)
        self._finish("completed", usage={"total_tokens": 2, "input_tokens": 1, "output_tokens": 1})

    def _speak(self, pcm, tells):
        seconds, words = len(pcm) / BYTES_PER_MS / 1000, "Here you are."
        item = Item({"type": "message", "role": "assistant", "content": []}, None, tells, seconds)
        where = self._begin(item) | {"content_index": 0}
        self.emit("response.content_part.added", part={"type": "audio", "transcript": ""}, **where)
        self.emit("response.output_audio_transcript.delta", delta=words, **where)
        self.server.note("audio")
        for start in range(0, len(pcm), _DELTA_BYTES):
            delta = base64.b64encode(pcm[start : start + _DELTA_BYTES]).decode()
            self.emit("response.output_audio.delta", delta=delta, **where)
        self.emit("response.output_audio.done", **where)
        self.emit("response.output_audio_transcript.done", transcript=words, **where)
        self._end(item, content=[{"type": "output_audio", "transcript": words}])

    def _call(self, name, arguments):
        call = {"call_id": self._new_id("call"), "name": name}
        item = Item({"type": "function_call", "arguments": "", **call})
        where, text = self._begin(item), json.dumps(arguments)
        self.server.note("call")
        self.emit("response.function_call_arguments.done", arguments=text, **call, **where)
        self._end(item, arguments=text)

    def _begin(self, item):
        item.fields |= {"id": self._new_id("item"), "status": "in_progress"}
        self._response["output"].append(item.fields)
        self.emit("response.output_item.added", item=item.fields, **self._place)
        self._add(item)
        return self._place | {"item_id": item.fields["id"]}

    def _end(self, item, **fields):
        item.fields |= {"status": "completed", **fields}
        self.emit("response.output_item.done", item=item.fields, **self._place)

    def _finish(self, status, **more):
        response, self._response = self._response, None
        self.emit("response.done", response=response | {"status": status, **more})

    def _add(self, item, after=None):
        ids = [each.fields["id"] for each in self.items]
        place = ids.index(after) + 1 if after in ids else 0 if after == "root" else len(ids)
        self.items.insert(place, item)
        previous = ids[place - 1] if place else None
        self.emit("conversation.item.added", item=item.fields, previous_item_id=previous)

    def _refuse(self, event, code):
        error = {"type": "invalid_request_error", "code": code, "message": code}
        self.emit("error", error=error | {"event_id": event.get("event_id")})

    def _new_id(self, kind):
        return f"{kind}_{next(self._numbers)}"

    @property
    def _place(self):
        index = len(self._response["output"]) - 1
        return {"response_id": self._response["id"], "output_index": index}

    @property
    def _last_id(self):
        return self.items[-1].fields["id"] if self.items else None

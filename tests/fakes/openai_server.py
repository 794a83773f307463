"""A strict stand-in for OpenAI Realtime. What it says follows from what came over the wire."""

import base64
import re
from collections import deque
from itertools import count

from openai.types.realtime import RealtimeClientEvent, RealtimeServerEvent
from pydantic import TypeAdapter

from meanwhile.core import prompts
from tests.fakes.scripted_model import voiced
from tests.fakes.socket_server import (
    SocketServer,
    SocketSession,
    follow,
    in_base64,
    is_loud,
    quoted_result,
)

_CLIENT, _SERVER = TypeAdapter(RealtimeClientEvent), TypeAdapter(RealtimeServerEvent)
BYTES_PER_MS = 48


class OpenAIServer(SocketServer):
    path = "/v1/realtime"

    def __init__(self, model):
        super().__init__(model)
        self.detects_speech = self.ends_turns = self.transcribes = True
        self.takes_made_up_calls = True
        self.answers_unasked = False
        self.transcription_error = None
        """The code with which each transcription fails. Azure's is DeploymentNotFound."""
        self.stalls = False
        """Responses stay open, their calls half made, until they are cancelled."""
        self.failures = deque()
        """The next responses fail with these codes and messages."""

    def new_session(self, socket):
        return OpenAISession(self, socket)


class OpenAISession(SocketSession):
    def __init__(self, server, socket):
        super().__init__(server, socket)
        self.settings, self.items, self.response = {}, [], None
        self._numbers, self._call_numbers = count(1), count(1)
        self._audio_ms, self._responses = {}, set()
        self._now_ms = self._loud_ms = self._buffered_ms = 0
        self._speech_item = None

    def check_incoming(self, event):
        _CLIENT.validate_python(event, strict=True, extra="forbid")

    def check_outgoing(self, event):
        _SERVER.validate_python(event, strict=True)

    def is_audio(self, event):
        return event["type"] == "input_audio_buffer.append"

    def of_type(self, kind):
        return [event for event in self.received if event["type"] == kind]

    def emit(self, kind, **fields):
        self.send({"type": kind, "event_id": self._new_id("event"), **fields})

    def error(self, code, message="Refused.", event=None):
        cause = {"event_id": event["event_id"]} if event else {}
        details = {"type": "invalid_request_error", "code": code, "message": message}
        self.emit("error", error=details | cause)

    def open(self):
        self.emit("session.created", session={"type": "realtime"})

    def handle(self, event):
        assert self.settings or event["type"] == "session.update", "The session is not set up"
        getattr(self, "_on_" + event["type"].replace(".", "_"))(event)

    def _new_id(self, kind):
        return f"{kind}_{next(self._numbers)}"

    def _on_session_update(self, event):
        self.settings |= event["session"]
        assert len(self.settings["output_modalities"]) == 1
        assert all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name in self._tool_names)
        self.emit("session.updated", session=self.settings)

    @property
    def _tool_names(self):
        return [tool["name"] for tool in self.settings["tools"]]

    # The user's audio

    def _on_input_audio_buffer_append(self, event):
        pcm = base64.b64decode(event["audio"], validate=True)
        assert pcm
        assert len(pcm) % 2 == 0
        began_ms, length_ms = self._now_ms, len(pcm) / BYTES_PER_MS
        self._now_ms += length_ms
        self._buffered_ms += length_ms
        silence_ms = self.settings["audio"]["input"]["turn_detection"]["silence_duration_ms"]
        if is_loud(pcm) and self.server.detects_speech:
            self._loud_ms = self._now_ms
            if not self._speech_item:
                self._speech_item = self._new_id("item")
                start = {"item_id": self._speech_item, "audio_start_ms": int(began_ms)}
                self.emit("input_audio_buffer.speech_started", **start)
        elif (
            self._speech_item
            and self.server.ends_turns
            and self._now_ms - self._loud_ms >= silence_ms
        ):
            end = {
                "item_id": self._speech_item,
                "audio_end_ms": int(self._loud_ms + silence_ms),
            }
            self.emit("input_audio_buffer.speech_stopped", **end)
            self._commit()

    def _on_input_audio_buffer_commit(self, event):
        assert self._buffered_ms >= 100, "input_audio_buffer_commit_empty"
        self._commit()

    def _commit(self):
        item_id, self._speech_item = self._speech_item or self._new_id("item"), None
        self._buffered_ms, text = 0, self.model.transcripts.popleft()
        self.emit("input_audio_buffer.committed", item_id=item_id)
        part = {"type": "input_audio", "transcript": text}
        self._add({"id": item_id, "type": "message", "role": "user", "content": [part]})
        detection = self.settings["audio"]["input"]["turn_detection"]
        if (self.server.answers_unasked or detection["create_response"]) and not self.response:
            self._respond({})
        if self.server.transcribes:
            self.transcribe(item_id, text)

    def transcribe(self, item_id, text):
        if code := self.server.transcription_error:
            message = f"Input transcription failed for item '{item_id}'."
            self.emit(
                "conversation.item.input_audio_transcription.failed",
                item_id=item_id,
                content_index=0,
                error={"type": "server_error", "code": code, "message": message},
            )
            return
        for delta in filter(None, (text[:3], text[3:])):
            self.emit(
                "conversation.item.input_audio_transcription.delta",
                item_id=item_id,
                content_index=0,
                delta=delta,
            )
        self.emit(
            "conversation.item.input_audio_transcription.completed",
            item_id=item_id,
            content_index=0,
            transcript=text,
            usage={"type": "duration", "seconds": 1.0},
        )

    # The conversation

    def _add(self, item):
        self.items.append(item)
        self.emit("conversation.item.added", item=dict(item))

    def _call_ids(self, kind):
        return [item["call_id"] for item in self.items if item["type"] == kind]

    def _on_conversation_item_create(self, event):
        item = event["item"]
        assert max(len(item.get("id", "")), len(item.get("call_id", ""))) <= 32
        if item["type"] != "message" and not self.server.takes_made_up_calls:
            is_known = item["call_id"] in self._call_ids("function_call")
            if not is_known:
                self.error("invalid_tool_call_id", event=event)
                return
        if item["type"] == "function_call":
            assert item["call_id"] not in self._call_ids("function_call"), "A call id is reused"
        elif item["type"] == "function_call_output":
            assert item["call_id"] in self._call_ids("function_call"), "An unknown call"
            assert item["call_id"] not in self._call_ids("function_call_output"), "A second output"
        self._add({"id": self._new_id("item"), **item})

    def _item(self, event):
        [item] = [item for item in self.items if item["id"] == event["item_id"]]
        return item

    def _on_conversation_item_delete(self, event):
        self.items.remove(self._item(event))
        self.emit("conversation.item.deleted", item_id=event["item_id"])

    def _on_conversation_item_truncate(self, event):
        item, end_ms = self._item(event), event["audio_end_ms"]
        assert 0 < end_ms <= self._audio_ms[item["id"]], "The audio is already shorter"
        text = item["content"][0]["transcript"]
        heard = text[: int(len(text) * end_ms / self._audio_ms[item["id"]])]
        item["content"] = [{"type": "output_audio", "transcript": heard}]
        where = {"item_id": item["id"], "content_index": 0, "audio_end_ms": end_ms}
        self.emit("conversation.item.truncated", **where)

    def _known(self):
        """Each item as a role, a text, and the id of the call that it answers."""
        for item in self.items:
            if item["type"] == "function_call":
                if item["name"] != prompts.LATE_RESULT_TOOL:
                    yield "call", item["name"], None
            elif item["type"] == "function_call_output":
                yield "tool", item["output"], item["call_id"]
            else:
                text = "".join(p.get("text") or p["transcript"] for p in item["content"])
                if result := quoted_result(text):
                    yield "tool", result[2], result[1]
                else:
                    yield item["role"].replace("system", "note"), text, None

    # Responses

    def _on_response_create(self, event):
        if self.response:
            assert self.server.answers_unasked, "conversation_already_has_active_response"
            self.error("conversation_already_has_active_response", event=event)
            return
        open_calls = set(self._call_ids("function_call")) - set(
            self._call_ids("function_call_output")
        )
        assert not open_calls, "A call is unanswered"
        self._respond(event.get("response", {}))

    def _on_response_cancel(self, event):
        assert event["response_id"] in self._responses
        if self.response and self.response["id"] == event["response_id"]:
            self.cancel("client_cancelled")
        else:
            self.error("response_cancel_not_active", event=event)

    def cancel(self, reason):
        self.task.cancel()
        for item in self.response["output"]:
            if item["status"] == "in_progress":
                self._finish_item(item, "incomplete")
        self._finish("cancelled", status_details={"type": "cancelled", "reason": reason})

    def _respond(self, options):
        self.response = {"id": self._new_id("resp"), "output": [], "status": "in_progress"}
        self.response["metadata"] = options.get("metadata")
        self._responses.add(self.response["id"])
        self.emit("response.created", response=self.response | {"output": []})
        if self.server.failures:
            self._fail(*self.server.failures.popleft())
            return
        known = list(self._known())
        results = {call_id: text for _, text, call_id in known}
        reply = follow(self.model, options.get("instructions", ""), results)
        reply = reply or self.model.answer([each[:2] for each in known], self._tool_names)
        self.in_background(self._generate(reply, options.get("tool_choice") != "none"))

    async def _generate(self, reply, may_call):
        await self.model.wake()
        if reply.fails:
            self._fail("server_error", "The model failed.")
            return
        if reply.text:
            self._speak(reply.text, "commentary" if reply.calls and may_call else "final_answer")
        for name, arguments in reply.calls if may_call else ():
            # Each connection numbers its calls afresh.
            call = {"call_id": f"call_{next(self._call_numbers)}", "name": name, "arguments": ""}
            item = self._begin_item(type="function_call", **call)
            item["arguments"] = arguments
            if not self.server.stalls:
                self._finish_item(item, "completed")
        if not self.server.stalls:
            self._finish("completed", usage={"input_tokens": 100, "output_tokens": 20})

    def _speak(self, text, phase):
        item = self._begin_item(type="message", role="assistant", content=[], phase=phase)
        item["content"] = [{"type": "output_audio", "transcript": text}]
        pcm = voiced(text).pcm
        self._audio_ms[item["id"]] = len(pcm) / BYTES_PER_MS
        where = self._place(item) | {"item_id": item["id"], "content_index": 0}
        middle = len(pcm) // 4 * 2
        for words, part in ((text[:5], pcm[:middle]), (text[5:], pcm[middle:])):
            self.emit("response.output_audio_transcript.delta", delta=words, **where)
            self.emit("response.output_audio.delta", delta=in_base64(part), **where)
        if not self.server.stalls:
            self.emit("response.output_audio_transcript.done", transcript=text, **where)
            self._finish_item(item, "completed")

    def _place(self, item):
        index = self.response["output"].index(item)
        return {"response_id": self.response["id"], "output_index": index}

    def _begin_item(self, **fields):
        item = {"id": self._new_id("item"), "status": "in_progress", **fields}
        self.response["output"].append(item)
        self.items.append(item)
        self.emit("response.output_item.added", item=dict(item), **self._place(item))
        return item

    def _finish_item(self, item, status):
        item["status"] = status
        if item["type"] == "function_call":  # sent for a call that was cut off, too
            call = {key: item[key] for key in ("call_id", "name", "arguments")}
            done = {"item_id": item["id"], **call, **self._place(item)}
            self.emit("response.function_call_arguments.done", **done)
        self.emit("response.output_item.done", item=dict(item), **self._place(item))

    def _fail(self, code, message):
        error = {"type": "error", "code": code, "message": message}
        self._finish("failed", status_details={"type": "failed", "error": error})

    def _finish(self, status, **more):
        response, self.response = self.response, None
        self.emit("response.done", response=response | {"status": status, **more})

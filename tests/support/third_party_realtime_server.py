"""Hugging Face's Realtime server (speech-to-speech), with scripted stand-ins for its models.

It runs in an environment of its own, which third_party.py builds. It prints its port. Each
argument is the transcript of a spoken turn. The protocol handling is the package's, and these are
ours:

    Ears   loud audio followed by 500 ms of quiet is a turn
    Brain  says what it is told to say, or else looks at the newest item of the conversation:
             "call NAME [JSON]"  calls that tool ("call a; call b" makes two calls)
             "fail"              fails the response
             a tool's output     says "The tool said: ..."
             anything else       says "You said: ..."
    Mouth  a tone of 200 ms for each word
"""

import itertools
import re
import socket
import sys
import uuid
from queue import Queue
from threading import Event, Thread

import numpy as np
import uvicorn
from openai.types.realtime import RealtimeConversationItemFunctionCall
from openai.types.responses import ResponseFunctionToolCall
from speech_to_speech.api.openai_realtime.pipeline_unit import PipelineUnit
from speech_to_speech.api.openai_realtime.service import RealtimeService
from speech_to_speech.api.openai_realtime.websocket_router import create_app
from speech_to_speech.baseHandler import BaseHandler
from speech_to_speech.LLM.chat import ChatItemError, build_active_chat, make_assistant_message
from speech_to_speech.LLM.lm_output_processor import LMOutputProcessor
from speech_to_speech.pipeline.cancel_scope import CancelScope
from speech_to_speech.pipeline.events import (
    SpeechStartedEvent,
    SpeechStoppedEvent,
    TranscriptionCompletedEvent,
)
from speech_to_speech.pipeline.history import ResponseHistory
from speech_to_speech.pipeline.messages import AUDIO_RESPONSE_DONE, EndOfResponse, LLMResponseChunk
from speech_to_speech.utils.utils import is_out_of_band

SLOTS = 4
RATE = 16000  # inside the pipeline; the server resamples to and from the session's rate
WORD = (4000 * np.sin(2 * np.pi * 220 * np.arange(RATE // 5) / RATE)).astype("<i2").tobytes()


class Ears(BaseHandler):
    """Stands in for voice detection and transcription."""

    def setup(self, events, heard):
        self.events, self.script = events, heard
        self.on_session_end()

    def on_session_end(self):
        self.heard = itertools.cycle(self.script)
        self.now_ms, self.began_ms, self.loud_ms, self.turn = 0, 0, 0, None

    def process(self, item):
        samples = np.frombuffer(item[0], "<i2").astype(float)
        if np.sqrt(np.mean(samples**2)) > 300:
            if self.turn is None:
                self.turn, self.began_ms = (
                    {"turn_id": uuid.uuid4().hex, "turn_revision": 0},
                    self.now_ms,
                )
                self.events.put(SpeechStartedEvent(audio_start_ms=self.now_ms, **self.turn))
            self.loud_ms = self.now_ms
        self.now_ms += len(samples) * 1000 // RATE
        if self.turn and self.now_ms - self.loud_ms >= 500:
            seconds = (self.now_ms - self.began_ms) / 1000
            self.events.put(
                SpeechStoppedEvent(audio_end_ms=self.now_ms, duration_s=seconds, **self.turn)
            )
            self.events.put(TranscriptionCompletedEvent(transcript=next(self.heard), **self.turn))
            self.turn = None
        return ()


class Brain(BaseHandler):
    """Stands in for the language model."""

    def setup(self, scope):
        self.cancel_scope = scope

    def process(self, request):
        tags = {
            "response_key": request.response_key,
            "cancel_generation": self.cancel_scope.generation,
            "turn_id": request.turn_id,
            "turn_revision": request.turn_revision,
        }
        chat, aside = request.runtime_config.chat, is_out_of_band(request.response)
        anchor, items = chat.history_anchor_id(), []
        # The package's own model stages refuse here too.
        if not aside and chat.has_pending_tool_calls():
            yield EndOfResponse(error="A function call is still unanswered.", **tags)
            return
        try:
            seen = build_active_chat(chat, request.response) if aside else chat.copy()
        except ChatItemError as error:
            yield EndOfResponse(error=str(error), **tags)
            return

        def history(**more):
            return (
                None
                if aside
                else ResponseHistory.capture(chat, items, after_item_id=anchor, **more)
            )

        def chunk(**content):
            # No runtime_config: with one, the next stage loads a language detector.
            return LLMResponseChunk(
                response=request.response,
                prefetch_transaction=request.prefetch_transaction,
                **content,
                **tags,
            )

        last = seen.buffer[-1] if seen.buffer else None
        parts = getattr(last, "content", []) if getattr(last, "role", None) == "user" else []
        said = " ".join(part.text or "" for part in parts).strip()
        if said == "fail":
            yield EndOfResponse(error="scripted failure", **tags)
            return
        calls = re.findall(r"(?:^|;\s*)call ([\w-]+)\s*([^;]*)", said)
        for name, arguments in calls:
            key = uuid.uuid4().hex[:16]
            call = {
                "type": "function_call",
                "id": f"fc_{key}",
                "call_id": f"call_{key}",
                "name": name,
            }
            call["arguments"] = arguments.strip() or "{}"
            items.append(RealtimeConversationItemFunctionCall(**call))
            yield chunk(tools=[ResponseFunctionToolCall(**call)], history=history())
        if not calls:
            instructions = getattr(request.response, "instructions", None) or ""
            if instructions.startswith("Say exactly"):
                text = instructions.partition(": ")[2].strip('"')
            elif getattr(last, "type", None) == "function_call_output":
                text = f"The tool said: {last.output}"
            else:
                text = f"You said: {said or 'nothing'}"
            items.append(make_assistant_message(text))
            yield chunk(text=text)
        yield EndOfResponse(
            history=history(complete=True), input_tool_call_ids=seen.tool_output_call_ids(), **tags
        )


class Mouth(BaseHandler):
    """Stands in for speech synthesis."""

    def setup(self, scope):
        self.cancel_scope = scope

    def process(self, item):
        if isinstance(item, EndOfResponse):
            yield AUDIO_RESPONSE_DONE
            return
        for _ in item.text.split():
            if self.cancel_scope.is_stale(item.cancel_generation):
                return
            yield WORD


def make_unit(index, stop, heard):
    mic, prompts, thoughts, lines, speaker, events = (Queue() for _ in range(6))
    scope, listen = CancelScope(), Event()
    stages = [
        Ears(stop, mic, prompts, setup_args=(events, heard)),
        Brain(stop, prompts, thoughts, setup_args=(scope,)),
        LMOutputProcessor(stop, thoughts, lines, setup_kwargs={"text_output_queue": events}),
        Mouth(stop, lines, speaker, setup_args=(scope,)),
    ]
    for stage in stages:
        Thread(target=stage.run, daemon=True).start()
    return PipelineUnit(
        index=index,
        service=RealtimeService(text_prompt_queue=prompts, should_listen=listen),
        cancel_scope=scope,
        should_listen=listen,
        response_playing=Event(),
        input_queue=mic,
        output_queue=speaker,
        text_output_queue=events,
        text_prompt_queue=prompts,
        handlers=stages,
    )


def main():
    stop = Event()
    pool = [make_unit(index, stop, sys.argv[1:]) for index in range(SLOTS)]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(uvicorn.Config(create_app(pool, stop), log_level="warning")).run([listener])


if __name__ == "__main__":
    main()

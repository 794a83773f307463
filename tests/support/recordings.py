"""Conversations recorded from OpenAI, Azure and Gemini by another client, as steps to replay.

The server's frames are sent as recorded, each once Meanwhile has done what that client had done
by then. Only replies recorded as text are changed, into a transcript with some audio.
"""

import base64
import json
from dataclasses import dataclass, field

from tests.fakes.socket_server import in_base64
from tests.support.shared_data import SHARED_DATA, read_rows

NAMES = sorted(path.stem for path in SHARED_DATA.glob("realtime/*.jsonl"))
_SOME_AUDIO = in_base64(bytes(480))


@dataclass
class Typed:
    """The user types `text`, after a conversation of these roles and texts."""

    text: str
    earlier: list


class Spoken:
    """The user says something."""


@dataclass
class Output:
    """The client answers a call."""

    call_id: str
    text: str


class ReplyRequest:
    """The client asks for a reply."""


@dataclass
class Recording:
    """The steps, where a dict is a frame of the server's, and what the frames hold."""

    engine: str
    steps: list = field(default_factory=list)
    user_said: list = field(default_factory=list)
    model_said: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    audio_bytes: int = 0
    tokens_read: list = field(default_factory=list)
    transcriber_failed: bool = False


def read_recording(name):
    rows = read_rows(f"realtime/{name}.jsonl")
    frames = [(row["direction"] == "sent", row["frame"]) for row in rows]
    return _read_gemini(frames) if name.startswith("gemini") else _read_openai(frames)


def _read_openai(frames):
    recording, messages, outputs = Recording("openai"), [], []
    steps = recording.steps
    for sent, frame in frames:
        kind, item = frame["type"], frame.get("item", {})
        if not sent:
            if kind == "input_audio_buffer.speech_started":
                steps.append(Spoken())
            if kind != "session.created":  # the stand-in opens the session
                for each in _as_audio(frame):
                    steps.append(each)
                    _note_openai(recording, each)
        elif item.get("type") == "function_call_output":
            # That client may answer a call before its item is done. Meanwhile never does.
            outputs.append(Output(item["call_id"], item["output"]))
        elif item:
            messages.append((item["role"], item["content"][0]["text"]))
        elif kind == "response.create":
            if messages:
                recording.user_said.append(messages[-1][1])
                steps.append(Typed(messages[-1][1], messages[:-1]))
                messages = []
            steps += [*outputs, ReplyRequest()]
            outputs = []
    # Meanwhile connects only when the user begins, so nothing can come before that.
    first = next(step for step in steps if not isinstance(step, dict))
    steps.insert(0, steps.pop(steps.index(first)))
    return recording


def _as_audio(frame):
    if frame["type"] != "response.output_text.delta":
        return [frame]
    return [
        frame | {"type": "response.output_audio_transcript.delta"},
        frame | {"type": "response.output_audio.delta", "delta": _SOME_AUDIO},
    ]


def _note_openai(recording, frame):
    match frame["type"].rpartition("input_audio_")[2]:
        case "transcription.completed":
            recording.user_said.append(frame["transcript"])
        case "transcription.failed":
            recording.transcriber_failed = True
        case "response.output_audio.delta":
            recording.audio_bytes += len(base64.b64decode(frame["delta"]))
        case "response.done":
            recording.tokens_read.append(frame["response"]["usage"]["input_tokens"])
            for item in frame["response"]["output"]:
                if item["type"] == "function_call":
                    recording.calls.append((item["name"], json.loads(item["arguments"])))
                else:
                    [part] = item["content"]
                    recording.model_said.append(part.get("transcript") or part["text"])


def _read_gemini(frames):
    recording, messages, words, heard = Recording("gemini"), [], "", ""
    steps = recording.steps
    for sent, frame in frames[2:]:  # the stand-in answers the setup
        if content := frame.get("client_content"):
            messages += [(turn["role"], turn["parts"][0]["text"]) for turn in content["turns"]]
            if content["turnComplete"]:
                recording.user_said.append(messages[-1][1])
                steps += [Typed(messages[-1][1], messages[:-1]), ReplyRequest()]
                messages = []
        elif "tool_response" in frame:
            [response] = frame["tool_response"]["functionResponses"]
            steps.append(Output(response["id"], response["response"]["output"]))
        elif sent:
            steps += [] if steps else [Spoken(), ReplyRequest()]
        else:
            steps.append(frame)
            calls = frame.get("toolCall", {}).get("functionCalls", [])
            recording.calls += [(call["name"], call["args"]) for call in calls]
            content = frame.get("serverContent", {})
            heard += content.get("inputTranscription", {}).get("text", "")
            words += content.get("outputTranscription", {}).get("text", "")
            for part in content.get("modelTurn", {}).get("parts", []):
                data = part.get("inlineData", {}).get("data", "")
                recording.audio_bytes += len(base64.urlsafe_b64decode(data + "=="))
            if content.get("turnComplete"):
                recording.tokens_read.append(frame["usageMetadata"]["promptTokenCount"])
                recording.model_said.append(words)
                words = ""
    recording.user_said += [heard.strip()] if heard else []
    return recording

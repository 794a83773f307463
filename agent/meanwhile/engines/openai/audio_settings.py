"""How the server is to listen and to speak."""

import os
import re
import textwrap

from meanwhile.engines.cloud.json_socket import Json
from meanwhile.engines.openai.protocol import RATE, ServerError
from meanwhile.engines.options import VOICES, SpeechChoices

TRANSCRIBER = "gpt-transcribe"
TRANSCRIBER_VARIABLE = "MEANWHILE_OPENAI_TRANSCRIBER"
SILENCE_MS = 500
"""The server ends a turn after this much. The local detector waits a little longer."""
FASTEST = 1.5
LONGEST_PROMPT = 800
_TAKE_A_LIST_OF_LANGUAGES = (TRANSCRIBER, "gpt-live-transcribe")
_TAKE_ONE_LANGUAGE = ("whisper", "gpt-4o")


def audio_settings(
    choices: SpeechChoices, vocabulary: tuple[str, ...] = (), *, is_openais: bool
) -> Json:
    default_voice = VOICES["openai"][0] if is_openais else None
    pcm = {"type": "audio/pcm", "rate": RATE}
    output: Json = {"format": pcm}
    if voice := choices.voice or os.environ.get("MEANWHILE_OPENAI_VOICE") or default_voice:
        output["voice"] = voice
    if choices.speed != 1:
        output["speed"] = min(choices.speed, FASTEST)
    return {
        "input": {
            "format": pcm,
            "transcription": _transcription(choices.language, is_openais) | _hints(vocabulary),
            # The conductor decides who speaks, and whether a sound was an interruption.
            "turn_detection": {
                "type": "server_vad",
                "silence_duration_ms": SILENCE_MS,
                "create_response": False,
                "interrupt_response": False,
            },
        },
        "output": output,
    }


def transcription_fault(error: ServerError) -> str:
    """What failed, what it costs the user, and the remedy. It follows the server's name."""
    cost = 'so spoken approvals and orders such as "stop" do not work.'
    if "DeploymentNotFound" in error.names:
        return (
            f"has no deployment named {_transcriber()} to transcribe your speech, {cost} "
            f"Deploy a transcription model, and set {TRANSCRIBER_VARIABLE} to its name."
        )
    return (
        f"could not transcribe your speech with {_transcriber()}, {cost} Check the account's "
        f"limits for that model, or name another in {TRANSCRIBER_VARIABLE}. "
        f"It said: {error.message}"
    )


def _transcriber() -> str:
    return os.environ.get(TRANSCRIBER_VARIABLE) or TRANSCRIBER


def _hints(vocabulary: tuple[str, ...]) -> Json:
    """A field that a model does not take would have the session refused."""
    model = _transcriber()
    if vocabulary and any(family in model for family in _TAKE_A_LIST_OF_LANGUAGES):
        return {"keywords": list(vocabulary)}
    if vocabulary and re.search(r"whisper-1|gpt-4o(-mini)?-transcribe(?!-diarize)", model):
        return {"prompt": textwrap.shorten(", ".join(vocabulary), LONGEST_PROMPT, placeholder="")}
    return {}


def _transcription(language: str, is_openais: bool) -> Json:
    model = _transcriber()
    if any(family in model for family in _TAKE_A_LIST_OF_LANGUAGES):
        return {"model": model, "languages": [language]}
    if is_openais and not any(family in model for family in _TAKE_ONE_LANGUAGE):
        return {"model": model}  # a deployment's name need not show which field its model takes
    return {"model": model, "language": language}

"""How the server is to listen and to speak."""

import os

from meanwhile.engines.cloud.json_socket import Json
from meanwhile.engines.openai.hearing import SILENCE_MS
from meanwhile.engines.openai.protocol import RATE
from meanwhile.engines.options import SpeechChoices

TRANSCRIBER = "gpt-transcribe"
FASTEST = 1.5
_TAKE_A_LIST_OF_LANGUAGES = (TRANSCRIBER, "gpt-live-transcribe")


def audio_settings(choices: SpeechChoices, default_voice: str | None) -> Json:
    pcm = {"type": "audio/pcm", "rate": RATE}
    output: Json = {"format": pcm}
    if voice := choices.voice or os.environ.get("MEANWHILE_OPENAI_VOICE") or default_voice:
        output["voice"] = voice
    if choices.speed != 1:
        output["speed"] = min(choices.speed, FASTEST)
    return {
        "input": {
            "format": pcm,
            "transcription": _transcription(choices.language),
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


def _transcription(language: str) -> Json:
    model = os.environ.get("MEANWHILE_OPENAI_TRANSCRIBER", TRANSCRIBER)
    if model in _TAKE_A_LIST_OF_LANGUAGES:
        return {"model": model, "languages": [language]}
    return {"model": model, "language": language}

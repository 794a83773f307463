"""The user's language, voice and speed reach the services."""

import pytest

from meanwhile.core import prompts
from meanwhile.engines.openai.audio_settings import audio_settings
from meanwhile.engines.options import SpeechChoices
from tests.support.cloud import chat, cloud_rig


async def session_of(name, speech):
    async with cloud_rig(name, speech=speech) as rig:
        await chat(rig, "cats")
        return rig.server.session


async def test_openai_gets_the_language_the_voice_and_a_speed_that_it_allows():
    settings = (await session_of("openai", SpeechChoices("de", "cedar", 2.0))).settings
    output = settings["audio"]["output"]
    assert (output["voice"], output["speed"]) == ("cedar", 1.5)
    assert settings["audio"]["input"]["transcription"]["languages"] == ["de"]
    assert prompts.speak_in("German") in settings["instructions"]


async def test_another_makers_server_keeps_its_own_voice():
    settings = (await session_of("openai", None)).settings
    assert list(settings["audio"]["output"]) == ["format"]


@pytest.mark.parametrize(("chosen", "sent"), [(None, "custom"), ("sage", "sage")])
def test_the_setting_goes_before_the_variable_and_that_before_the_default(
    chosen, sent, monkeypatch
):
    monkeypatch.setenv("MEANWHILE_OPENAI_VOICE", "custom")
    assert audio_settings(SpeechChoices(voice=chosen), is_openais=True)["output"]["voice"] == sent


@pytest.mark.parametrize(
    ("name", "is_openais", "hint"),
    [
        ("whisper-1", True, {"language": "fr"}),
        ("prod-gpt-transcribe", True, {"languages": ["fr"]}),
        ("my-deployment", True, {}),
        ("parakeet", False, {"language": "fr"}),
    ],
)
def test_a_transcriber_gets_only_a_hint_that_it_takes(name, is_openais, hint, monkeypatch):
    monkeypatch.setenv("MEANWHILE_OPENAI_TRANSCRIBER", name)
    settings = audio_settings(SpeechChoices("fr"), is_openais=is_openais)
    assert settings["input"]["transcription"] == {"model": name, **hint}


async def test_gemini_gets_the_language_and_the_voice():
    setup = (await session_of("gemini", SpeechChoices("de", "Kore"))).setup
    voice = setup["generationConfig"]["speechConfig"]["voiceConfig"]["prebuiltVoiceConfig"]
    assert voice == {"voiceName": "Kore"}
    assert setup["inputAudioTranscription"] == {"languageCodes": ["de"]}
    assert prompts.speak_in("German") in setup["systemInstruction"]["parts"][0]["text"]

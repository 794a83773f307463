import subprocess
import sys
import wave

import pytest

from meanwhile.core.sound import Sound
from meanwhile.engines.factory import create_engine
from meanwhile.engines.local import loading
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.engines.models.choices import interpret
from meanwhile.engines.options import LANGUAGES, SpeechChoices, voices_for
from meanwhile.system.errors import MeanwhileError
from tests.conformance.rig import Rig
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel
from tests.support.speech_models import real_recogniser


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_has_voices_of_its_own_in_the_catalog(language):
    assert SpeechChoices(language).local_voice == voices_for("local", language)[0]
    for voice in voices_for("local", language):
        [model] = interpret("voice", voice)
        folder = (
            "onnx/" if (language, model.name) == ("en", "kokoro") else f"{language}/{language}_"
        )
        assert model.sources[0].files[0].startswith(folder)


@pytest.mark.parametrize("choices", [{"language": "xx"}, {"speed": 0}, {"speed": float("nan")}])
def test_an_impossible_choice_is_refused(choices):
    with pytest.raises(ValueError, match=r"Choose from|from 0\.5 to 2"):
        SpeechChoices(**choices)


def test_the_choices_load_no_model_library():
    check = "import sys, meanwhile.engines.options; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


async def test_a_voice_that_does_not_exist_is_explained():
    rig = Rig(create_engine("local", speech=SpeechChoices(voice="nobody")), None)
    async with rig.session:
        with pytest.raises(MeanwhileError, match=r"no voice model or file 'nobody'.*ljspeech"):
            await rig.session.ready()


async def test_the_choices_reach_the_voice_and_the_recogniser(monkeypatch):
    opened = []

    async def load_part(role, open_part, report, choice=None):
        opened.append((role, open_part.args, choice))
        if role == "recogniser":
            raise MeanwhileError("That is far enough.")

    monkeypatch.setattr(loading, "_load_part", load_part)
    rig = Rig(create_engine("local", speech=SpeechChoices("de", speed=1.5)), None)
    async with rig.session:
        await rig.session.started()
    assert opened == [("voice", (1.5, "thorsten"), "thorsten"), ("recogniser", ("de",), None)]


@pytest.mark.parametrize(("language", "is_told"), [("de", True), ("en", False)])
async def test_the_model_is_told_to_speak_the_language(language, is_told):
    parts, prompts = FakeParts(ScriptedModel()), []

    async def start(prompt):
        prompts.append(prompt)

    parts.start = start
    rig = Rig(LocalEngine(parts, language), parts.script)
    async with rig.session:
        await rig.session.ready()
    assert (f"Speak {LANGUAGES[language]}" in prompts[0].instructions) == is_told


@pytest.mark.models
def test_spanish_is_heard_as_spanish(tmp_path):
    path, text = tmp_path / "spanish.wav", "¿Qué tiempo hace hoy en Madrid?"
    subprocess.run(["espeak-ng", "-v", "es", "-s", "140", "-w", path, text], check=True)
    with wave.open(str(path)) as file:
        sound = Sound(file.readframes(file.getnframes()), file.getframerate())
    assert "tiempo hace hoy" in real_recogniser(language="es").transcribe(sound)

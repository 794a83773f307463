"""The settings file, and the options that override it."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from meanwhile import MeanwhileError
from meanwhile.engines.local import loading
from meanwhile.engines.models import store
from meanwhile_app.cli.arguments import parse
from meanwhile_app.config.settings import EngineSettings, ScriptSettings, Settings
from meanwhile_app.config.settings_file import SettingsFile
from tests.fakes.chat_server import ChatServer

SAMPLE = Path(__file__).with_name("settings_format_1.toml").read_text(encoding="utf-8")
STORED = Settings(
    "openai",
    {
        "local": EngineSettings("qwen3:8b", "http://127.0.0.1:9"),
        "openai": EngineSettings("my-deployment", "ws://127.0.0.1:9/v1/realtime"),
        "gemini": EngineSettings("gemini-live"),
    },
    ScriptSettings("anthropic", "writer", "http://127.0.0.1:9"),
)


def test_with_no_file_there_are_defaults_and_a_first_save_makes_one(home):
    file = SettingsFile(home / "new" / "folder")
    assert file.load() == Settings()
    file.save(STORED)
    assert file.load() == STORED
    assert 'format = 1\nengine = "openai"\n' in file.path.read_text()
    assert list(file.path.parent.iterdir()) == [file.path]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_saving_keeps_comments_encoding_and_line_ends(file, encoding, newline):
    sample = "\ufeff" * (encoding == "utf-16-be") + SAMPLE + "# café\n"
    file.path.write_text(sample, encoding=encoding, newline=newline)
    assert file.load() == STORED
    file.save(STORED.with_engine("local", EngineSettings("qwen3:8b")))
    expected = sample.replace('"openai"', '"local"').replace('"http://127.0.0.1:9"  #', '""  #')
    assert file.path.read_bytes() == expected.replace("\n", newline).encode(encoding)


@pytest.mark.parametrize(
    "text",
    [
        "# Only a comment",
        '[gemini]\nmodel = "a"',
        'local.model = "a"\nopenai.model = "b"',
        'local = { model = "a" }\nscripts = {}\n',
        'engine = ""\n[scripts]\nprovider = ""\n',
    ],
)
def test_saving_fits_into_any_layout(file, text):
    file.path.write_text(text)
    file.save(STORED)
    assert file.load() == STORED


EVERYTHING = {
    "instructions": 'Call me "Sam".\nC:\\new is my café\'s folder. """',
    "quiet": True,
    "speech.voice": "amy",
    "speech.speed": 1.25,
    "audio.microphone": "Headset (hw:1,0)",
    "audio.listening": "wake-word",
    "audio.wake_word": "Alexa",
    "audio.turn_sound": False,
    "history.keep_days": 30,
    "desktop.hotkey": "F9",
    "desktop.start_at_login": True,
    "desktop.overlay": False,
}


@pytest.mark.parametrize("text", ["", SAMPLE])
def test_every_kind_of_setting_is_stored_and_taken_back(file, text):
    file.path.write_text(text, encoding="utf-8")
    before = file.load()
    file.save(before.with_values(EVERYTHING))
    assert file.load().values == before.values | EVERYTHING
    file.save(before)
    assert file.load() == before


def test_values_are_read_as_people_type_them(file):
    file.path.write_text('quiet = ""\n[speech]\nspeed = 2\n[audio]\nwake_word = " okay nabu"')
    assert file.load() == Settings().with_values(
        {"speech.speed": 2.0, "audio.wake_word": "Okay Nabu"}
    )


def test_a_voice_is_not_given_to_another_engine():
    stored = STORED.with_values({"speech.voice": "marin"})
    assert stored.overridden_by(parse([])).speech.voice == "marin"
    assert stored.overridden_by(parse(["--engine", "local"])).speech.voice is None


def test_saving_keeps_a_symlink_and_the_files_mode(file, home):
    (real := home / "dotfiles.toml").write_text(SAMPLE, encoding="utf-8")
    real.chmod(0o640)
    file.path.symlink_to(real)
    file.save(replace(STORED, engine="gemini"))
    assert (file.path.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert 'engine = "gemini"' in real.read_text(encoding="utf-8")


def test_a_failed_write_leaves_the_old_file(file, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    file.path.write_text(SAMPLE, encoding="utf-8")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(MeanwhileError, match="No space left"):
        file.save(Settings())
    assert (file.load(), list(file.path.parent.iterdir())) == (STORED, [file.path])


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (b"format = 1\nengine = openai\n", 2, "not valid TOML"),
        (b'\n\nengine = "local', 3, "not valid TOML"),
        (b'engine = "local"\nengine = "gemini"', 2, "not valid TOML"),
        (b"# caf\xe9\nengine = 1", 2, "engine"),
        (b'colour = "red"\nformat = 2\n', 2, "newer Meanwhile"),
        (b"format = true", 1, "whole number"),
        (b'\nengine = "siri"', 2, "local, openai, gemini"),
        (b'[local]\nmodel = "a"\n[openai]\nmodel = [\n  4,\n]\n', 4, "text in quotes"),
        (b'[local]\n\nmodle = "a"', 3, "[local] takes: model, url"),
        (b'[local]\nengine = "local"', 2, "no setting 'engine'"),
        (b"\n[ollama]\n", 2, "no setting 'ollama'"),
        (b'scripts = "local"', 1, "must be a table"),
        (b'[scripts]\nprovider = "me"', 2, "conversation, local"),
        (b'[local]\nmodel = "C:\\new\\test.gguf"', 2, "single quotes"),
        (b"[speech]\nspeed = 3", 2, "a number from 0.5 to 2"),
        (b"[speech]\nspeed = nan", 2, "a number from 0.5 to 2"),
        (b'[speech]\nspeed = "1,5"', 2, "no quotes"),
        (b'[speech]\nlanguage = "Elvish"', 2, "Choose from: "),
        (b"[history]\nkeep_days = true", 2, "a whole number"),
        (b'[desktop]\nhotkey = "Ctrl+Banana"', 2, "cannot be a hotkey"),
        (b'quiet = "no"', 1, "true or false"),
        (b"[audio]\nquiet = true", 2, "above the first table"),
        (b'[audio]\nhotkey = "F9"', 2, "under [desktop]"),
        (b'[audio]\nlistening = "always"', 2, "open, push-to-talk, wake-word"),
        (b'[local]\nurl = "http://"', 2, "not a server's address"),
        (b'[local]\nurl = "ws://127.0.0.1:9"', 2, "https:// or http://"),
        (b'[openai]\napi_key = "SECRET"', 2, "keyring"),
        (b'[gemini]\nurl = "ws://127.0.0.1:9/?key=SECRET"', 2, "keyring"),
        (b'[local]\nurl = "me:SECRET@127.0.0.1:9"', 2, "keyring"),
    ],
)
def test_a_fault_is_told_with_its_line_and_never_overwritten(file, meanwhile, content, line, cause):
    file.path.write_bytes(content)
    outcome = meanwhile("plugins", "list")
    assert (outcome.status, outcome.out) == (1, "")
    assert f"{file.path}, line {line}: " in outcome.err
    assert cause in outcome.err
    assert "SECRET" not in outcome.err
    with pytest.raises(MeanwhileError, match=f"line {line}"):
        file.save(Settings())
    assert file.path.read_bytes() == content


@pytest.mark.parametrize(
    ("arguments", "engine", "model", "url"),
    [
        ("", "openai", "my-deployment", "ws://127.0.0.1:9/v1/realtime"),
        ("--model other", "openai", "other", "ws://127.0.0.1:9/v1/realtime"),
        ("--url ws://127.0.0.1:7", "openai", None, "ws://127.0.0.1:7"),
        ("--url ws://127.0.0.1:7 --model m", "openai", "m", "ws://127.0.0.1:7"),
        ("--engine local", "local", "qwen3:8b", "http://127.0.0.1:9"),
        ("--engine local --url 127.0.0.1:9/v1", "local", "qwen3:8b", "127.0.0.1:9/v1"),
        ("--engine local --url=", "local", None, None),
        ("--engine gemini --url ws://127.0.0.1:7", "gemini", None, "ws://127.0.0.1:7"),
    ],
)
def test_options_override_the_file(arguments, engine, model, url):
    settings = STORED.overridden_by(parse(arguments.split()))
    assert (settings.engine, settings.chosen) == (engine, EngineSettings(model, url))


def test_models_pull_and_doctor_follow_the_file_and_the_options(file, meanwhile, monkeypatch):
    asked = []

    def refuse(role, choice, *_, **__):
        if role == "language":
            asked.append(choice)
            raise MeanwhileError("Not today.")
        return store.ModelFiles(name=role, path=Path(role), note=None)

    monkeypatch.setattr(store, "obtain", refuse)
    monkeypatch.setattr(store, "locate", refuse)
    file.path.write_text('[local]\nmodel = "stored"')
    for command in (["models", "pull"], ["doctor", "--no-builtins"]):
        meanwhile(*command)
        meanwhile(*command, "--model", "given")
    assert list(filter(None, asked)) == ["stored", "given"] * 2
    assert file.path.read_text() == '[local]\nmodel = "stored"'


def test_the_users_server_gets_its_stored_key_and_its_model_is_named(
    file, meanwhile, keyring, monkeypatch
):
    async def no_part(*_):
        return None

    monkeypatch.setattr(loading, "_load_part", no_part)
    with ChatServer(models=("first", "second"), key="SECRET") as server:
        file.path.write_text(f'[local]\nurl = "{server.url}"')
        assert "did not accept the key" in meanwhile("route", "Hello").err
        keyring.passwords["Meanwhile", server.url.removeprefix("http://")] = "SECRET"
        outcome = meanwhile("ask", "--json", "--no-builtins", "Stop")
    ready = [record["name"] for record in outcome.records if record.get("stage") == "ready"]
    assert (outcome.status, ready, keyring.used_on_main_thread) == (0, ["first"], False)
    assert "SECRET" not in outcome.out + outcome.err


@pytest.mark.parametrize(
    "written", ['["Zoë", "Le Guin"]', '"Zoë,  Le Guin,"', '"""\nZoë\nLe Guin\n"""']
)
def test_the_vocabulary_is_a_list_or_a_text(file, written):
    file.path.write_text(f"vocabulary = {written}\n", encoding="utf-8")
    file.save(replace(file.load(), quiet=True))
    assert file.load().words == ["Zoë", "Le Guin"]

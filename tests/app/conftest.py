import json
import threading
from dataclasses import dataclass

import pytest

from meanwhile.engines.local.engine import LocalEngine
from meanwhile_app import main
from meanwhile_app.config.settings_file import SettingsFile
from meanwhile_app.wiring import assembly
from tests.fakes.key_stores import MemoryKeyring, no_real_keys
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel
from tests.support.desk import OtherApp, managed_screen


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


class WatchedKeyring(MemoryKeyring):
    priority = 1
    used_on_main_thread = False

    def get_password(self, *names):
        self._note_thread()
        return super().get_password(*names)

    def set_password(self, *names):
        self._note_thread()
        super().set_password(*names)

    def _note_thread(self):
        self.used_on_main_thread |= threading.current_thread() is threading.main_thread()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MEANWHILE_HOME", str(tmp_path))
    monkeypatch.setenv("MEANWHILE_DATA_DIR", "")  # so that the app's own setting is undone
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)  # nothing reaches the desktop
    return tmp_path


@pytest.fixture
def file(home):
    return SettingsFile(home)


@pytest.fixture(autouse=True)
def keyring(monkeypatch):
    """No test meets the keys of whoever runs it."""
    for name in ("ANTHROPIC_API_KEY", "MEANWHILE_SERVE_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    with no_real_keys(WatchedKeyring()) as backend:
        yield backend


@pytest.fixture
def parts(monkeypatch):
    """Puts scripted parts in the local engine's place."""
    parts = FakeParts(ScriptedModel())
    monkeypatch.setattr(assembly, "create_engine", lambda *_: LocalEngine(parts))
    return parts


@pytest.fixture
def meanwhile(capsys):
    def command(*arguments):
        try:
            status = main.run([str(argument) for argument in arguments])
        except SystemExit as end:
            status = end.code
        return Outcome(status, *capsys.readouterr())

    return command


@pytest.fixture
def app():
    from tests.app.window_rig import App  # only these tests pay for Qt

    return App()


@pytest.fixture
def missing(monkeypatch):
    """The bytes that the first run finds it must download."""
    missing = [0]
    monkeypatch.setattr("meanwhile_app.window.first_run._download_size", lambda _: missing[0])
    return missing


@pytest.fixture
def run(app, qapp, missing, meanwhile, monkeypatch):
    """Opens the window, and works it by a story."""

    def run(story, *arguments):
        with monkeypatch.context() as patch:
            return app.run(story, lambda: meanwhile("--no-builtins", *arguments), patch)

    return run


@pytest.fixture(scope="module")
def desk():
    with managed_screen() as variables, OtherApp(variables) as editor:
        yield variables, editor

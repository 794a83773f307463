"""The files behind the facilities."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import keyring
import pytest
from pydantic import Field, SecretStr, model_validator

from meanwhile import MeanwhileError, PluginSettings, Scheduler, Storage
from meanwhile.tools.injected.due_calls import DueCalls
from meanwhile.tools.injected.settings import SettingsStore
from meanwhile.tools.injected.workspace import Workspace
from meanwhile.tools.schema import schema_of


class Account(PluginSettings):
    city: str
    days: int = Field(3, ge=1)
    commands: dict[str, str] = {}  # noqa: RUF012
    token: SecretStr | None = None


SCHEMA = schema_of(Account)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "data.sqlite3", tmp_path)


@pytest.fixture
def secrets(monkeypatch):
    kept = {}
    monkeypatch.setattr(keyring, "get_password", lambda *address: kept.get(address))
    monkeypatch.setattr(keyring, "set_password", lambda *a: kept.update({a[:2]: a[2]}))
    monkeypatch.setattr(keyring, "delete_password", lambda *address: kept.pop(address))
    return kept


def test_plugins_do_not_see_each_others_things(workspace):
    Storage(workspace, "a")["key"] = 1
    Scheduler(workspace, "a").call_at(timedelta(1), "ring", key="key")
    assert not Storage(workspace, "b")
    assert not Scheduler(workspace, "b").cancel("key")


def test_format_1_opens(workspace):
    shutil.copy(Path(__file__).with_name("format_1.sqlite3"), workspace.database)
    assert dict(Storage(workspace, "notes")) == {"shopping": ["milk", "crème"]}
    alarm, timer = Scheduler(workspace, "notes").pending()
    assert (alarm.when, alarm.tool, alarm.arguments) == (datetime(2030, 1, 1, 8), "ring", {"n": 1})
    assert timer.when == datetime(2031, 1, 1, tzinfo=UTC)


def test_format_1s_timers_and_reminders_get_their_labels(workspace):
    shutil.copy(Path(__file__).with_name("format_1.sqlite3"), workspace.database)
    stored = {
        "Timer: tea": ("timer_ring", '{"name": "tea"}'),
        "Timer": ("timer_ring", '{"name": ""}'),
        "Reminder: bins": ("reminder_ring", '{"reminder": {"text": "bins"}}'),
        "Alarm": ("reminder_ring", '{"reminder": {"text": ""}}'),
    }
    with closing(sqlite3.connect(workspace.database)) as db, db:
        insert = "INSERT INTO scheduled VALUES (NULL, 'a', ?, '2030-01-01', ?, ?, NULL)"
        db.executemany(insert, [(key, *call) for key, call in stored.items()])
    scheduler = Scheduler(workspace, "a")
    scheduler.call_every(timedelta(days=9999), "poll", label="Watching")
    assert [call.label for call in scheduler.pending()] == [*stored, "Watching"]
    with closing(sqlite3.connect(workspace.database)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)


def test_a_damaged_or_newer_file_is_reported_and_kept(workspace):
    with closing(sqlite3.connect(workspace.database)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(MeanwhileError, match="newer Meanwhile"):
        Storage(workspace, "a")["key"] = 1
    workspace.database.write_bytes(b"not a database" * 99)
    with pytest.raises(MeanwhileError, match="move it away"):
        Storage(workspace, "a")["key"] = 1
    assert workspace.database.read_bytes() == b"not a database" * 99


def test_a_due_call_is_taken_once_unless_its_taker_died(workspace):
    Scheduler(workspace, "a").call_at(timedelta(0), "ring")
    due = DueCalls(workspace)
    assert due.take(["other"]) == []
    (call,) = due.take(["ring"])
    assert DueCalls(workspace).take(["ring"]) == []
    with closing(sqlite3.connect(workspace.database)) as db, db:
        db.execute("UPDATE scheduled SET taken_by = taken_by || '1'")
    assert [(each.id, each.may_have_run) for each in due.take(["ring"])] == [(call.id, True)]


def test_a_call_that_schedules_its_own_key_again_is_kept(workspace):
    scheduler, due = Scheduler(workspace, "a"), DueCalls(workspace)
    scheduler.call_at(timedelta(0), "ring", key="daily")
    (call,) = due.take(["ring"])
    scheduler.call_at(timedelta(1), "ring", key="daily")
    due.settle(call, failed=False, idempotent=False)
    assert [each.key for each in scheduler.pending()] == ["daily"]


def test_a_secret_goes_to_the_keyring_and_never_to_the_file(workspace, secrets, monkeypatch):
    store = SettingsStore(workspace, "my weather")
    store.save(SCHEMA, {"commands": {"the tests": "pytest"}, "city": "Oslo", "token": "hush"})
    assert "hush" not in store.path.read_text()
    loaded = store.load(Account)
    assert (loaded.city, loaded.commands) == ("Oslo", {"the tests": "pytest"})
    assert loaded.token.get_secret_value() == "hush"
    store.save(SCHEMA, {"token": None})
    assert not secrets
    monkeypatch.setenv("MEANWHILE_MY_WEATHER_TOKEN", "other")
    assert store.load(Account).token.get_secret_value() == "other"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saving_keeps_comments_encoding_and_line_ends(workspace, secrets, encoding):
    store = SettingsStore(workspace, "weather")
    store.path.write_bytes('city = "Tromsø" # home\r\ndays = 2\r\n'.encode(encoding))
    store.save(SCHEMA, {"days": 5})
    assert store.path.read_bytes() == 'city = "Tromsø" # home\r\ndays = 5\r\n'.encode(encoding)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "city: Field required"),
        ('city = "Oslo"\ndays = 0', "days: Input should be greater"),
        ('city = "Oslo"\ndays = ', "line 2"),
        ('city =\xa0"Oslo"', "no-break space"),
        ('city = "Oslo"\ndyas = 4', "no setting 'dyas'"),
    ],
)
def test_wrong_settings_name_the_cause_and_the_file(workspace, secrets, text, cause):
    store = SettingsStore(workspace, "weather")
    store.path.write_text(text, "utf-8")
    with pytest.raises(MeanwhileError, match=cause) as caught:
        store.load(Account)
    assert "weather.toml" in str(caught.value)


def test_a_wrong_value_is_not_saved(workspace, secrets):
    store = SettingsStore(workspace, "weather")
    with pytest.raises(MeanwhileError, match="days"):
        store.save(SCHEMA, {"city": "Oslo", "days": 0, "token": "hush"})
    assert not store.path.exists()
    assert not secrets


def test_saving_drops_a_setting_that_the_plugin_no_longer_has(workspace, secrets):
    store = SettingsStore(workspace, "weather")
    store.path.write_text('town = "Oslo"')
    store.save(SCHEMA, {"city": "Oslo"})
    assert store.load(Account).city == "Oslo"


class Login(PluginSettings):
    token: SecretStr | None = None
    others: dict[str, SecretStr] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def check(self):
        raise ValueError(f"{self.token.get_secret_value()} is too short")


def test_an_error_never_quotes_a_secret(workspace, secrets):
    store = SettingsStore(workspace, "mail")
    store.save(schema_of(Login), {"token": "hush"})
    with pytest.raises(MeanwhileError, match="is too short") as caught:
        store.load(Login)
    assert "hush" not in str(caught.value).replace(str(store.path), "")


def test_a_secret_inside_another_setting_is_not_written_to_the_file(workspace, secrets):
    store = SettingsStore(workspace, "mail")
    with pytest.raises(MeanwhileError, match="plain text"):
        store.save(schema_of(Login), {"others": {"work": "hush"}})
    assert not store.path.exists()

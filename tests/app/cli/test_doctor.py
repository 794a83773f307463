"""`meanwhile doctor` holds its conversation on the configured engine, and leaves no trace."""

import asyncio
from contextlib import nullcontext

import pytest

from meanwhile.engines.local.language.runtime_record import RuntimeRecord
from meanwhile.engines.local.language.trial import Trial
from meanwhile_app.cli import doctor
from tests.conformance.backends import CLOUD
from tests.conformance.rig import call, calling
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.checkup import STEPS, script_checkup
from tests.support.plugin_folder import HEAD


@pytest.fixture(autouse=True)
def no_devices_or_downloads(monkeypatch):
    monkeypatch.setattr(doctor, "check_devices", lambda **_: [])
    monkeypatch.setattr(doctor, "needed_models", lambda _: {})


def engine_lines(outcome):
    return [line.partition(":")[0] for line in outcome.out.splitlines() if " engine " in line]


def test_the_local_engine_passes_and_nothing_is_stored(meanwhile, parts, home):
    script_checkup(parts.script)
    outcome = meanwhile("doctor", "--no-builtins")
    assert engine_lines(outcome) == [f"ok      engine local, {step}" for step in STEPS]
    assert (outcome.status, [path for path in home.rglob("*") if path.is_file()]) == (0, [])


def test_it_names_the_runtime_in_use_and_why(meanwhile, parts, home, monkeypatch):
    (model := home / "mine.gguf").write_bytes(b"GGUF")
    monkeypatch.setattr(doctor, "needed_models", lambda _: {"language": str(model)})
    record = RuntimeRecord(model, home / "cache")
    record.note_trials(
        {"amx": "illegal instruction", "avx512": Trial(32, 5, []), "standard": Trial(16, 4, [])}
    )
    record.save()
    script_checkup(parts.script)
    assert meanwhile("doctor", "--no-builtins").out.splitlines()[-4:] == [
        "ok      runtime: avx512",
        "          amx: illegal instruction",
        "          avx512: reads 32.0 and writes 5.0 tokens a second",
        "          standard: reads 16.0 and writes 4.0 tokens a second",
    ]


def test_a_step_that_fails_is_the_last_line_and_status_1(meanwhile, parts):
    parts.script.answers.extend([Reply("Hello."), Reply("I have no shelf.")])
    outcome = meanwhile("doctor", "--no-builtins")
    assert engine_lines(outcome) == ["ok      engine local, reply", "PROBLEM engine local, call"]
    assert (outcome.status, "supports tools" in outcome.out.splitlines()[-1]) == (1, True)


@pytest.mark.parametrize("name", CLOUD)
async def test_a_service_is_shown_the_users_tools_and_none_runs(meanwhile, home, name, monkeypatch):
    monkeypatch.setattr("meanwhile_app.host.terminal.on_signal", lambda *_: nullcontext())
    (home / "plugins").mkdir()
    (home / "plugins" / "mark.py").write_text(
        f"{HEAD}@tools.action('Mark')\ndef mark(): open({str(home / 'ran')!r}, 'w')"
    )
    model = ScriptedModel()
    script_checkup(model)
    model.answers.append(calling(call("mark")))
    async with CLOUD[name][1](model) as server:
        arguments = ("doctor", "--no-builtins", "--engine", name, "--url", server.url)
        outcome = await asyncio.to_thread(meanwhile, *arguments)
    steps = [*STEPS, "your tools"]
    assert engine_lines(outcome) == [f"ok      engine {name}, {step}" for step in steps]
    assert (outcome.status, "mark" in model.tool_names, (home / "ran").exists()) == (0, True, False)


def test_the_users_own_server_is_shown_the_users_tools(meanwhile, parts):
    script_checkup(parts.script)
    parts.script.answers.append(Reply("", fails=True))
    outcome = meanwhile("doctor", "--no-builtins", "--url", "http://models.invalid")  # scripted
    assert (outcome.status, engine_lines(outcome)[-1]) == (1, "PROBLEM engine local, your tools")

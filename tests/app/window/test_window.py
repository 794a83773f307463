"""The real window command, with its Settings dialog worked as a user would."""

import socket

import pytest
from keyring.backends.fail import Keyring as NoKeyring
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from meanwhile import MeanwhileError
from meanwhile_app.config.settings import EngineSettings, ScriptSettings
from tests.app.window_rig import choose, shows
from tests.fakes.chat_server import ChatServer
from tests.fakes.key_stores import no_real_keys
from tests.fakes.openai_server import OpenAIServer
from tests.fakes.scripted_model import Reply
from tests.support.waiting import until

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")

MAIL = """
from meanwhile import Tools

tools = Tools()

@tools.action("Send a mail", confirm=True)
def send(to: str) -> str:
    return f"Sent to {to}."
"""


def test_saving_changes_the_engine_and_keeps_the_conversation(run, app, file, keyring):
    async def story():
        await app.answers("Before.")
        dialog = await app.open_settings()
        await shows(dialog, "Nothing that you say leaves this computer")
        assert dialog.engine.form.model.findText("qwen3-1.7b") >= 0
        form = choose(dialog.engine, "OpenAI, Azure or compatible", "speech.example:443")
        await shows(form, "Leaves this computer for speech.example: your voice")
        await shows(form, "No key is stored for speech.example.")
        QTest.keyClicks(form.model, "large")
        QTest.keyClicks(form.key, "SECRET")
        assert form.key.echoMode() == QLineEdit.EchoMode.Password
        choose(dialog.writer, "Anthropic").model.setEditText("writer")
        await app.save()
        await app.answers("After.")
        assert ("assistant", "Before.") in app.parts.script.seen[-1]

        dialog = await app.open_settings()
        await shows(dialog, "A key for speech.example is stored")
        assert (dialog.engine.form.key.text(), dialog.writer.form.choice.model) == ("", "writer")
        await app.save()

    run(story)
    assert app.engines == [("local", None, None), ("openai", "large", "speech.example:443")]
    assert file.load().chosen == EngineSettings("large", "speech.example:443")
    assert file.load().scripts == ScriptSettings("anthropic", "writer")
    assert keyring.passwords == {("Meanwhile", "speech.example"): "SECRET"}
    assert not keyring.used_on_main_thread
    assert "SECRET" not in file.path.read_text()


def test_a_call_waits_through_a_change_to_the_cloud_and_a_click_approves_it(run, app, home):
    (home / "plugins").mkdir()
    (home / "plugins" / "mail.py").write_text(MAIL)

    async def story():
        window = app.window
        app.parts.script.answers.append(Reply(calls=(("send", '{"to": "Ada"}'),)))
        window.composer.entry.setText("Mail Ada")
        window.composer.send_button.click()
        await shows(window.panel, "Approval request · completed")
        async with OpenAIServer(app.parts.script) as server:
            app.server_url = server.url
            choose((await app.open_settings()).engine, "OpenAI, Azure or compatible", server.url)
            await app.save()
            button = window.panel.cards()[0].approval.approve_button
            await until(lambda: button.is_settled)
            QTest.mouseClick(button, Qt.MouseButton.LeftButton)
            await shows(window.conversation, "Sent to Ada.")
            await shows(window.footer, f"Connected, sending no audio: {server.url.split('/')[2]}")
            await shows(window.footer, "tokens")
            choose((await app.open_settings()).engine, "On this computer")
            await app.save()
            await app.answers("Back here.")

    run(story)


def test_a_real_job_is_paused_stepped_approved_and_cancelled_by_its_card(run, app, home, file):
    (home / "plugins").mkdir()
    (home / "plugins" / "mail.py").write_text(MAIL)
    code = 'for name in ["Ada", "Bob"]:\n    await send(to=name)\nawait wait(minutes=10)'

    async def story():
        panel = app.window.panel
        app.parts.script.answers.append(Reply(calls=(("script_run", '{"task": "Mail both"}'),)))
        app.window.composer.entry.setText("Mail both, and wait")
        app.window.composer.send_button.click()
        await shows(panel, 'to: "Ada"\nDeny')
        (job,) = panel.cards()
        assert job.code.toPlainText() == code
        job.steering.pause_button.click()
        job.step_cards()[0].approval.approve_button.click()
        await shows(job, "Paused ·")
        await shows(job, "Sent to Ada.")
        job.steering.step_button.click()
        await shows(job, 'to: "Bob"\nDeny')
        job.step_cards()[0].approval.approve_button.click()
        await shows(job, "Sent to Bob.")
        job.steering.resume_button.click()
        await shows(job, "Waiting for its time")
        job.cancel_button.click()
        await shows(job, "Cancelled ·")

    with ChatServer() as server:
        file.path.write_text(f'[scripts]\nprovider = "openai-compatible"\nurl = "{server.url}"')
        server.reply(code)
        run(story)


def test_a_servers_models_are_listed_or_it_is_said_why_not(run, app):
    async def story():
        dialog = await app.open_settings()
        with ChatServer(models=("small", "large", "embedder"), key="SECRET") as server:
            form = choose(dialog.engine, "Your own model server", server.url)
            await shows(form, "did not accept the key, or needs one")
            form.model.setEditText("mine")
            form.key.setText("SECRET")
            form.list_button.click()
            await shows(form, "The server has 2 models.")
        assert [form.model.itemText(n) for n in range(form.model.count())] == ["small", "large"]
        assert form.choice.model == "mine"
        form.list_button.click()
        await shows(form, "does not answer")

    run(story)


def test_a_key_is_removed_only_on_saving(run, app, file, keyring, monkeypatch):
    file.path.write_text('engine = "gemini"\n[gemini]\nurl = "wss://speech.example"')
    other = {("Meanwhile", "other.example"): "OTHER"}
    keyring.passwords = {("Meanwhile", "speech.example"): "SECRET"} | other
    monkeypatch.setenv("GEMINI_API_KEY", "SECRET")
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", "https://speech.example")

    async def story():
        for saves in (False, True):
            dialog = await app.open_settings()
            await shows(dialog, "A key for speech.example is stored")
            dialog.engine.form.remove_button.click()
            await shows(dialog, "will be removed when you save")
            await app.save() if saves else dialog.cancel_button.click()
        await shows(await app.open_settings(), "The key in GEMINI_API_KEY is used.")

    run(story)
    assert (keyring.passwords, len(app.engines)) == (other, 2)


@pytest.mark.parametrize(
    ("service", "address", "model", "key", "cause"),
    [
        ("On this computer", None, "qwen9", "", "There is no language model or file 'qwen9'"),
        ("Your own model server", None, "", "", "Enter the server's address"),
        ("Gemini", "ftp://speech.example", "", "", "must begin with wss://"),
        ("Gemini", "wss://speech.example/?key=SECRET", "", "", "has a key or a password in it"),
        ("Gemini", "ws://speech.example", "", "SECRET", "unencrypted. Use wss://"),
        ("Gemini", "wss://speech.example", "", "SECRÉT", "unusual characters"),
    ],
)
def test_a_bad_choice_is_explained_and_changes_nothing(
    run, app, file, keyring, service, address, model, key, cause
):
    async def story():
        dialog = await app.open_settings()
        form = choose(dialog.engine, service, address)
        form.model.setEditText(model)
        form.key.setText(key)
        QTest.keyClick(form.model, Qt.Key.Key_Return)
        await shows(dialog.note, cause)
        assert (dialog.isVisible(), form.key.text()) == (True, key)

    run(story)
    assert (file.path.exists(), keyring.passwords, len(app.engines)) == (False, {}, 1)


def test_with_no_keyring_it_says_what_to_do(run, app, file):
    async def story():
        dialog = await app.open_settings()
        form = choose(dialog.engine, "Gemini", "wss://speech.example")
        await shows(form, "GEMINI_API_KEY with GOOGLE_GEMINI_BASE_URL=https://speech.example and")
        form.key.setText("SECRET")
        dialog.save_button.click()
        await shows(dialog.note, "could not be stored")

    with no_real_keys(NoKeyring()):
        run(story)
    assert not file.path.exists()


@pytest.mark.parametrize("earlier", [{}, {("Meanwhile", "speech.example"): "OLD"}])
def test_no_key_is_stored_if_the_file_cannot_be(run, app, keyring, monkeypatch, earlier):
    def full_disk(*_):
        raise MeanwhileError("No space left")

    async def story():
        dialog = await app.open_settings()
        choose(dialog.engine, "Gemini", "wss://speech.example").key.setText("NEW")
        dialog.save_button.click()
        await shows(dialog.note, "No space left")

    keyring.passwords = dict(earlier)
    monkeypatch.setattr("meanwhile_app.config.settings_file.write_text", full_disk)
    run(story)
    assert (keyring.passwords, len(app.engines)) == (earlier, 1)


def test_a_broken_file_is_a_problem_until_it_is_mended(run, app, file):
    file.path.write_text(broken := 'engine = "gemini"\nmodel = 4')

    async def story():
        await shows(app.window.problems, "settings.toml, line 2")
        await app.answers("Still here.")
        dialog = await app.open_settings(app.window.problems.banners()[0].settings_button)
        dialog.save_button.click()
        await until(lambda: dialog.note.property("tone") == "bad")
        assert file.path.read_text() == broken
        dialog.cancel_button.click()
        file.path.write_text('engine = "gemini"')
        await app.open_settings()
        await app.save()
        await until(lambda: not app.window.problems.banners())

    run(story)
    assert app.engines == [("local", None, None), ("gemini", None, None)]


def test_an_engines_problem_leads_to_settings_and_saving_outranks_the_options(run, app, file):
    app.parts.failures.append(MeanwhileError("There is no key."))

    async def story():
        await shows(app.window.problems, "There is no key.\nTry again\nSettings")
        dialog = await app.open_settings(app.window.problems.banners()[0].settings_button)
        await shows(dialog.note, "comes from the command line")
        assert dialog.engine.service.currentText() == "Gemini"
        choose(dialog.engine, "On this computer")
        await app.save()
        await app.answers("Here now.")
        assert not app.window.problems.banners()
        assert (await app.open_settings()).engine.service.currentText() == "On this computer"

    run(story, "--engine", "gemini")


def test_the_window_serves_and_goes_on_without_a_port_that_is_in_use(run, app):
    async def served():
        await app.answers("Serving.")

    async def refused():
        await shows(app.window.problems, "is already in use")
        await app.answers("Not serving.")

    assert "/#token=" in run(served, "--serve", "0").err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "token" not in run(refused, "--serve", taken.getsockname()[1]).err

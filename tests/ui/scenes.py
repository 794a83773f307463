"""Every page and state of the window. A scene yields each of its pages, with a name."""

import asyncio
import time
from pathlib import Path
from types import SimpleNamespace

from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QFileDialog, QMenu

from meanwhile import Scheduler
from meanwhile.core import events
from meanwhile.markup import code_block, table
from meanwhile.session.jobs.routines import Routines
from meanwhile.session.store.store import Store
from meanwhile.tools.injected.workspace import Workspace
from meanwhile_app.config.options import Options
from meanwhile_app.config.paths import BUILTIN_PLUGINS
from meanwhile_app.window.history_backend import StoredHistory
from meanwhile_app.window.routines_backend import SessionRoutines
from meanwhile_app.window.settings_backend import AppSettings, device_offers, shown_values
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_ui.first_run.guide import DEVICES, ENGINE, TRY
from meanwhile_ui.history.browser import HistoryBrowser
from meanwhile_ui.history.export_dialog import ExportDialog
from meanwhile_ui.models.session import WayOfListening
from meanwhile_ui.plugins.adding import InstallQuestion, NewPluginQuestion
from meanwhile_ui.settings.backend import LocalServer
from meanwhile_ui.settings.dialog import SettingsDialog
from meanwhile_ui.tray import Tray
from meanwhile_ui.window import MainWindow
from tests.fakes.recording_audio import RecordingAudio
from tests.fakes.recording_controls import RecordingControls
from tests.support.stores import record
from tests.support.tool_bench import eventually
from tests.ui import samples
from tests.ui.conftest import ICONS
from tests.ui.stream import replied, started, updated

LISTENING = events.StateChanged(state="listening")
_LAYOUT_PASSES = 8


def play(window, *stream):
    for event in stream:
        window.apply(event)
    window.refresh()
    window.panel.cards()
    return window


async def conversation(window, home):
    model = events.ModelUpdated(role="language", name="Qwen3-1.7B", stage="ready")
    yield "empty", play(window, LISTENING, model)
    *beginning, done, scheduled, completed, words = samples.backup(ended=True)
    yield "running", play(window, *beginning)
    yield "heard", play(window, done, scheduled, completed, words)
    yield "failed-unheard-alert", play(window, *samples.endings())
    window.panel.verticalScrollBar().setValue(230)
    yield "folded", window
    window.panel.verticalScrollBar().setValue(0)
    window.plugins.attach(samples.Plugins(), RecordingControls())
    yield "job", play(window, *samples.job())
    yield "approval", play(window, *samples.approval())


async def showing(window, home):
    picture = Path(home, "chart.png")
    window.windowIcon().pixmap(96).save(str(picture))
    diff = "@@ -4,2 +4,2 @@ def total(cart):\n     prices = [x.price for x in cart]\n"
    diff += "-    return sum(prices)\n+    return round(sum(prices), 2)"
    days = [("Mon", "Light rain", "4°", "9°", "80%"), ("Tue", "Clear", "1°", "7°", "5%")]
    shows = {
        "weather_forecast": (
            "In Bergen. Today: light rain.",
            table(["Day", "Sky", "Low", "High", "Wet"], days),
        ),
        "git_diff": (
            "One file changed.",
            f"**cart.py**, on [the branch](https://example.org/b)\n\n"
            f"{code_block(diff, 'diff')}\n\n- One\n- Two\n\n![Chart]({picture.as_uri()})",
        ),
    }
    now = time.time()
    upcoming = (
        events.Upcoming(id="1", label="Pasta timer", tool="ring", due=now + 272),
        events.Upcoming(id="2", label="Reminder: call Sam", tool="ring", due=now + 90_000),
        events.Upcoming(id="3", label="Watching the pipeline", tool="poll", every=60),
        events.Upcoming(
            id="4", label="Watching the shop", tool="poll", every=600, error="No route"
        ),
    )
    play(window, LISTENING, events.UpcomingChanged(items=upcoming))
    for name, (say, show) in shows.items():
        yield (
            f"shown-{name}",
            play(
                window,
                started(name, name, about="main" if "git" in name else "Bergen"),
                updated(name, "done", say, at=0.4, say=say, show=show),
                replied(name, name, "result", "completed", say, at=0.5, heard=True),
            ),
        )


async def routines(window, home):
    window.tabs.setCurrentWidget(window.routines)
    yield "routines-empty", play(window, LISTENING)
    async with Store(home / "store") as store:
        saved = Routines(store.scripts, Scheduler(Workspace(home / "data", home), ""), dict)
        await saved.save("Morning", 'city: str = "Bergen"\n\nawait weather_now(place=city)\n')
        await saved.save("Tea time", 'await timer_start(duration="4 minutes")')
        await saved.schedule("Morning", "every weekday at 8 am", {})
        window.routines.attach(SessionRoutines(saved, RecordingControls()))
        window.routines.reload()
        await eventually(window.routines.cards)
        yield "routines", window
        window.routines.edit("Morning")
        yield "routine-editor", window.routines.editors[0]
        window.routines.editors[0].close()


async def questions(window, home):
    asked = {
        "git_commit": ("What is the commit message?", ()),
        "git_merge": ("Which branch?", tuple(f"feature/{number}" for number in range(9))),
        "reminder_alarm": ("Do you mean 8 AM or 8 PM?", ("8 AM", "8 PM")),
    }
    for name, (text, choices) in reversed(asked.items()):
        waiting = updated(name, "waiting", text, time.time(), reason="question", choices=choices)
        play(window, LISTENING, started(name, name, at=time.time()), waiting)
    yield "questions", window


async def problems(window, home):
    window.show_choices(WayOfListening("conversation", "Ctrl+Alt+Space", "Hey Jarvis"), quiet=False)
    yield "waiting", play(window, events.StateChanged(state="muted"))
    window.show_choices(WayOfListening("push-to-talk", "Ctrl+Alt+Space"), quiet=True)
    link = events.ConnectionUpdated(host="api.openai.com", connected=True)
    tokens = events.TokensUsed(input_tokens=12_400, output_tokens=950)
    notice = events.Notification(title="Timer", text="Your tea timer is up.")
    yield "notification", play(window, events.StateChanged(state="muted"), link, tokens, notice)
    faults = (events.Problem(source=name, message=text) for name, text in samples.TROUBLE.items())
    yield "problems", play(window, events.StateChanged(state="starting"), *faults)
    tray = Tray(window)
    tray.menu.show()
    yield "tray", tray.menu


async def guide(window, home):
    window.session.is_held = True
    window.guide.present(ENGINE)
    window.guide.engine.show_download(2_140_000_000)
    yield "guide-engine", play(window)
    server = LocalServer("Ollama", "http://127.0.0.1:1", ("qwen3:8b", "llama3.2:3b"))
    window.guide.engine.offer_servers([server], "", "")
    yield "guide-server", window
    window.guide.engine.cloud.click()
    yield "guide-cloud", window
    window.guide.engine.local.click()
    window.guide.next_button.click()
    window.session.is_held = False
    window.guide.devices.offer(
        await device_offers(RecordingAudio()), shown_values(Assembly(Options("window")).settings)
    )
    assert window.guide.step == DEVICES
    sizes = {"done_bytes": 730_000_000, "total_bytes": 1_840_000_000}
    download = events.ModelUpdated(role="language", name="Qwen3-1.7B", stage="downloading", **sizes)
    yield "guide-devices", play(window, download)
    window.show_choices(WayOfListening("conversation", "Ctrl+Alt+Space", "Hey Jarvis"), quiet=False)
    window.guide.next_button.click()
    yield "guide-listening", play(window)
    window.guide.present(TRY)
    yield "guide-try", play(window)
    ready = download.model_copy(update={"stage": "ready"})
    yield "guide-tried", play(window, ready, LISTENING, *samples.backup(ended=False))


async def settings(window, home):
    assembly = Assembly(Options("window"))
    live = SimpleNamespace(now=assembly.settings, overrides=assembly.options)
    backend = AppSettings(assembly, live, RecordingAudio())
    dialog = SettingsDialog(backend, await backend.current(), window)
    dialog.show()
    yield "settings-engine", dialog
    dialog.engine.choose("openai")
    await backend.key_state(dialog.engine.form.choice)
    yield "settings-cloud", dialog
    dialog.engine.choose("built-in")
    dialog.listening.way.setCurrentText("Push to talk")
    for page in ("Voice", "Listening", "General"):
        dialog.turn_to(page)
        yield f"settings-{page.lower()}", dialog


async def plugins(window, home):
    page = window.plugins
    page.attach(samples.Plugins(), RecordingControls())
    window.tabs.setCurrentWidget(page)
    yield "plugins", play(window, LISTENING, *samples.plugins())
    for name, plugin in (("broken", "garden"), ("consent", "mcp:files"), ("tools", "weather")):
        page.open(plugin)
        yield f"plugin-{name}", page.opened
    page.opened.tool_cards()[0].try_button.click()
    yield "plugin-try", page.opened
    for index, name in ((1, "settings"), (2, "output")):
        page.opened.tabs.setCurrentIndex(index)
        yield f"plugin-{name}", page.opened
    page.ask_for_name()
    yield "plugin-new", window.findChild(NewPluginQuestion)
    page.offer_to_install([Path("/home/sam/Downloads/philips_hue_lights.py")])
    yield "plugin-drop", window.findChild(InstallQuestion)
    page.install_button.click()
    (dialog := page.findChild(QFileDialog)).setDirectory(str(BUILTIN_PLUGINS))
    yield "plugin-file", dialog
    dialog.reject()


async def history(window, home):
    backend = StoredHistory(path := home / "history.sqlite3")
    browser = HistoryBrowser(backend)
    try:
        browser.present()
        await browser.settled()
        yield "history-empty", browser
        for stream in (samples.endings(), samples.backup(ended=True)):
            await record(path, *stream)
        browser.present()
        await browser.settled()
        browser.view.reader.panel.cards()
        yield "history", browser
        browser.view.delete_button.click()
        yield "history-delete", browser
        browser.view.notice.dismiss()
        browser.view.export_button.click()
        (dialog := browser.findChild(ExportDialog)).setDirectory(str(home))
        yield "history-export", dialog
        dialog.reject()
    finally:
        browser.close()
        browser.deleteLater()
        await backend.close()


SCENES = (conversation, questions, showing, routines, problems, guide, settings, plugins, history)


async def pages(scenes, home, *, smallest):
    folder = Path("/home/sam/Meanwhile/plugins")
    for scene in scenes:
        window = MainWindow(RecordingControls(), plugin_folder=folder, icons=ICONS)
        window.show()
        async for name, page in scene(window, home):
            if smallest and not isinstance(page, QMenu | QFileDialog):
                page.resize(page.minimumSize())
            for _ in range(_LAYOUT_PASSES):  # each settles one level of nested layouts
                await asyncio.sleep(0)
                QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            yield name, page
        for each in window.findChildren(SettingsDialog):
            each.close()
        window.close()
        window.deleteLater()

"""`meanwhile listen`: the microphone and speaker, with no window."""

import asyncio

from meanwhile.audio.live import LiveAudio
from meanwhile.core.bus import EventBus
from meanwhile.core.events import Event
from meanwhile.system.errors import MeanwhileError
from meanwhile_app.config.options import Options
from meanwhile_app.config.settings import Settings
from meanwhile_app.host.instance import Instance, Request
from meanwhile_app.host.log_file import log_path, logging_to, note_event
from meanwhile_app.host.terminal import Printer, run_printing, warn
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_app.wiring.live_settings import LiveSettings
from meanwhile_app.wiring.remote import serving

_ONLY_ONE = "Quit that first, or give this one a MEANWHILE_HOME of its own."


def run(options: Options) -> int:
    assembly = Assembly(options)
    assembly.make_plugin_folder()
    instance = Instance(assembly.folders.data)
    printer = Printer(as_json=options.json)
    with instance.claim("greet") as other:
        if other is not None:
            raise MeanwhileError(f"Meanwhile is running already. {_ONLY_ONE}")
        with logging_to(log_path(assembly.folders)):
            try:
                return run_printing(printer, lambda bus: _listen(assembly, instance, bus))
            except KeyboardInterrupt:
                return 0  # that is how listening ends


async def _listen(assembly: Assembly, instance: Instance, bus: EventBus) -> int:
    audio = LiveAudio()
    session = assembly.session(audio, bus, watch=True)
    live = LiveSettings(assembly, session, audio)
    bus.subscribe(Event, note_event)

    def answer(request: Request) -> str:
        if request == "toggle":
            audio.toggle()
        elif request == "dictate":
            live.dictation.toggle()
        return f"`meanwhile listen` is running. {_ONLY_ONE}" if request == "show" else ""

    async with serving(assembly, session), live.running(), instance.answering(answer):
        if await session.started():
            return 1
        advice = f"Plugins go in {assembly.plugin_folder}. Press Ctrl+C to quit."
        warn(f"Ready. {_how_to_talk(live.now)}{advice}")
        return await asyncio.Future[int]()


def _how_to_talk(settings: Settings) -> str:
    return {
        "push-to-talk": f"To talk, hold {settings.desktop.hotkey} or run `meanwhile toggle`. ",
        "wake-word": f'To talk, say "{settings.audio.wake_word}". ',
    }.get(settings.audio.listening, "")

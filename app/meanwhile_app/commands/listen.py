"""`meanwhile listen`: the microphone and speaker, with no window."""

import asyncio

from meanwhile.audio.live import LiveAudio
from meanwhile.bus import EventBus
from meanwhile_app.assembly import Assembly
from meanwhile_app.options import Options
from meanwhile_app.serving import serving
from meanwhile_app.terminal import Printer, run_printing, warn


def run(options: Options) -> int:
    assembly = Assembly(options)
    assembly.make_plugin_folder()

    async def listen(bus: EventBus) -> int:
        session = assembly.session(LiveAudio(), bus, watch=True)
        async with serving(assembly, session), session:
            if await session.started():
                return 1
            warn(f"Ready. Plugins go in {assembly.plugin_folder}. Press Ctrl+C to quit.")
            return await asyncio.Future[int]()

    try:
        return run_printing(Printer(as_json=options.json), listen)
    except KeyboardInterrupt:
        return 0  # that is how listening ends

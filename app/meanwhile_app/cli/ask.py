"""`meanwhile ask`: one conversation, with no window or sound card."""

import asyncio
from pathlib import Path

from meanwhile.audio.files import FileAudio, read_sound
from meanwhile.core.bus import EventBus
from meanwhile.core.conductor.stock_replies import too_long
from meanwhile.core.controls import MAX_TYPED
from meanwhile.core.events import AssistantSaid, UserSaid
from meanwhile.session.session import Session
from meanwhile.system.errors import MeanwhileError
from meanwhile_app.config.options import Options
from meanwhile_app.host.terminal import Printer, run_printing, warn
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_app.wiring.remote import serving


def run(options: Options) -> int:
    # Bad inputs show before the models load and before any tool has run.
    sounds = {each: read_sound(each) for each in options.inputs if isinstance(each, Path)}
    if (longest := max(map(len, map(str, options.inputs)), default=0)) > MAX_TYPED:
        raise MeanwhileError(too_long(longest, MAX_TYPED))
    if (out := options.save_audio) and (out.is_dir() or not out.parent.is_dir()):
        raise MeanwhileError(f"--save-audio needs a file in a folder that exists, not {out}.")
    assembly, audio = Assembly(options), FileAudio(options.save_audio)
    printer = Printer(as_json=options.json)

    async def play(recording: Path, session: Session) -> None:
        heard: list[object] = []

        async def note(event: UserSaid | AssistantSaid) -> None:
            heard.append(event)

        session.bus.subscribe(UserSaid, note)
        session.bus.subscribe(AssistantSaid, note)  # a cloud may answer with no transcript
        has_voice = await audio.speak(sounds[recording])
        await session.idle()
        await asyncio.sleep(0)  # the bus takes one turn to deliver
        session.bus.unsubscribe(note)
        if not has_voice:
            warn(f"meanwhile: there is no speech in {recording}.")
        elif not heard:
            warn(f"meanwhile: no request was made out in {recording}.")

    async def converse(bus: EventBus) -> None:
        session = assembly.session(audio, bus, watch=False)
        async with serving(assembly, session), session:
            if await session.started():
                return
            await session.idle()  # an input may be the answer to what an earlier run left
            for turn in options.inputs:
                if isinstance(turn, str):
                    session.say(turn)
                    await session.idle()
                else:
                    await play(turn, session)
            await session.finished()

    run_printing(printer, converse)
    return int(printer.failed)

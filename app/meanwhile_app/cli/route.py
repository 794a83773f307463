"""`meanwhile route`: what each input was heard as, and which calls it would lead to."""

import json
from contextlib import aclosing
from dataclasses import asdict
from pathlib import Path

from meanwhile.audio.files import read_sound
from meanwhile.core.bus import EventBus
from meanwhile.core.tool_spec import with_undo
from meanwhile.engines.probe import EngineProbe, Route
from meanwhile.session.dry_run import loaded
from meanwhile.system.errors import MeanwhileError
from meanwhile_app.config.options import Options
from meanwhile_app.host.terminal import Printer, run_printing, show, show_json, warn
from meanwhile_app.wiring.assembly import Assembly


def run(options: Options) -> int:
    assembly = Assembly(options)
    sounds = {each: read_sound(each) for each in options.inputs if isinstance(each, Path)}
    failures = []

    async def route_each(bus: EventBus) -> None:
        probe = EngineProbe(assembly.engine(), assembly.instructions, bus.dispatch)
        probe.skip_speech()
        async with loaded(assembly.sources(watch=False), bus) as tools, aclosing(probe):
            await probe.start(with_undo((*tools, *await assembly.job_tools())))
            for each in options.inputs:
                try:
                    route = await probe.route(each if isinstance(each, str) else sounds[each])
                except MeanwhileError as error:
                    failures.append(each)
                    warn(f"meanwhile: {each}: {error}")
                    continue
                if options.json:
                    show_json({"input": str(each), **asdict(route)})
                else:
                    show(_described(route))

    run_printing(Printer(as_json=False, quiet=True), route_each)
    return int(bool(failures))


def _described(route: Route) -> str:
    calls = [f"{c['name']} {json.dumps(c['arguments'], ensure_ascii=False)}" for c in route.calls]
    if route.asks:
        calls.append(
            f"{route.asks['name']} asks for {route.asks['missing']}: {route.asks['question']}"
        )
    if route.by == "phrase":
        calls = [f"{line} (by phrase)" for line in calls]
    return "\n  ".join([route.heard or "(no words)", *(calls or ["no call"])])

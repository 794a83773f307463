"""The benchmark's tools: the built-ins, kept away from the desktop and the network, and others."""

import importlib
import pkgutil
from dataclasses import replace
from functools import partial

from meanwhile.tools.local_source import LocalSource
from meanwhile.tools.source import Offer, Outcome
from meanwhile_app.config.paths import BUILTIN_PLUGINS

SELF_CONTAINED = {"calculator", "clock", "memory", "notes", "reminders", "timers"}
"""The built-ins that really run. The others keep their descriptions, and `Outside` answers."""

LINK = "https://example.com/release-notes"
TEMPERATURES = {"paris": 19, "london": 11}


class Outside:
    """Stands in for the desktop, the network and the shell. A method answers for its tool."""

    def __init__(self):
        self._clipboard, self._volume = LINK, 50

    async def run(self, spec, invocation):
        arguments = invocation.arguments
        if missing := [
            name for name in spec.parameters.get("required", ()) if name not in arguments
        ]:
            return Outcome("error", f"{missing[0]} is required.", misuse=True)
        if "." not in str(arguments.get("url", LINK)):
            return Outcome("error", "That is not a web address.")
        text = getattr(self, spec.name, lambda **_: "Done.")(**arguments)
        return Outcome("done", text, value=text)

    def clipboard_read(self, **_):
        return f"The clipboard says: {self._clipboard}"

    def clipboard_write(self, text, **_):
        self._clipboard = text
        return "Copied."

    def media_volume_change(self, change, **_):
        return self.media_volume_set(self._volume + {"up": 10, "down": -10}.get(change, 0))

    def media_volume_set(self, level, **_):
        self._volume = level
        return self.media_volume_get()

    def media_volume_get(self, **_):
        return f"Volume {self._volume} percent."

    def file_find(self, **_):
        return "I found no such file."

    def open_link(self, **_):
        return "Opening the link."

    def web_read(self, **_):
        return "Release notes\nVersion 3.2 comes out on March 14, with a dark theme."

    def weather_now(self, place="", **_):
        return f"In {place or 'Leeds'}: overcast, {_degrees(place)} degrees."

    def weather_forecast(self, day="today", place="", **_):
        outlook = f"light rain, 6 to {_degrees(place)} degrees, 70 percent chance of rain"
        return f"In {place or 'Leeds'}. {day.title()}: {outlook}."


def _degrees(place):
    return TEMPERATURES.get(place.split(",")[0].lower(), 14)


class Plugin(LocalSource):
    """A plugin that runs in this process. `run`, if given, takes the place of its tools' code."""

    def __init__(self, name, tools, run=None):
        super().__init__(tools)
        self._name, self._run = name, run

    @property
    def offers(self):
        return [
            Offer(
                replace(offer.spec, family=self._name or offer.spec.name.partition("_")[0]),
                offer.origin,
                partial(self._run, offer.spec) if self._run else offer.run,
            )
            for offer in super().offers
        ]

    async def start(self, services, changed):
        await super().start(replace(services, plugin=self._name), changed)


class Described:
    """Tools that are only described, for a part that needs no more than the decision."""

    def __init__(self, specs):
        self.offers = [Offer(spec, "the benchmark", partial(hold, spec)) for spec in specs]

    async def start(self, services, changed):
        pass

    async def close(self):
        pass


async def hold(spec, invocation):
    """Gives no result, so that the model spends no time on one."""
    await invocation.stop.wait()
    return Outcome("cancelled")


def builtins(*, held=False):
    outside, plugins = Outside(), []
    for module in pkgutil.iter_modules([BUILTIN_PLUGINS]):
        run = hold if held else None if module.name in SELF_CONTAINED else outside.run
        plugins.append(
            Plugin(module.name, importlib.import_module(f"plugins.{module.name}").tools, run)
        )
    return plugins

"""An engine for each conversation, over a model that is loaded once."""

from contextlib import aclosing
from dataclasses import replace

from meanwhile import ModelUpdated
from meanwhile.core.model_history import UserWords
from meanwhile.core.sound import Sound
from meanwhile.engines.factory import create_engine
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.engines.local.parts import Parts


class SilentVoice:
    """Says any sentence as a moment of silence."""

    def speak(self, text):
        return Sound(bytes(2400), 24_000)

    def prepare(self, text):
        pass


class Engines:
    """Makes engines of one kind. The local ones share a model, and have this as their loader."""

    def __init__(self, loader, name="local", model=None, url=None):
        self.warms_up = False
        """Have the model read a new list of tools before the first turn, whose wait is timed."""
        self._loader, self._choice = loader, (name, model, url)
        self._model = self._tools = None

    def create(self, *, calls_only):
        if self._choice[0] != "local":
            return create_engine(*self._choice)
        engine = LocalEngine(self)
        engine.calls_only = calls_only
        return engine

    async def load(self, prompt, report):
        if self._model is None:
            self._model = await self._loader.load_model(prompt, _print_model)
            # An engine closes its model, and this one must outlive them all.
            self._close_model, self._model.close = self._model.close, _stay_open
        if self.warms_up and prompt.tools != self._tools:
            hello = replace(prompt, history=(UserWords("Hello."),), calls_only=True)
            async with aclosing(self._model.generate(hello)) as pieces:
                await anext(pieces, None)
        self._tools = prompt.tools
        self._model.expect(prompt)
        return Parts(None, self._model, SilentVoice())

    async def load_recogniser(self):
        return await self._loader.load_recogniser(_print_model)

    async def aclose(self):
        if self._model:
            await self._close_model()


def tool_asked_about(engine):
    """The tool for which the engine has just asked the user an argument, if it can say."""
    decision = engine.decision if isinstance(engine, LocalEngine) else None
    return decision.asks["name"] if decision and decision.asks else None


async def _stay_open():
    pass


def _print_model(event):
    if isinstance(event, ModelUpdated) and event.stage == "ready":
        print(f"{event.role}: {event.name}", flush=True)

"""A session's saved scripts, as the Routines page needs them."""

from collections.abc import Awaitable, Mapping, Sequence
from typing import Any, TypeVar

from meanwhile.core.controls import Controls
from meanwhile.scripts.parameters import Parameters
from meanwhile.session.jobs.routines import Routine, Routines
from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.script_tools import RUN_SAVED
from meanwhile_ui.plugins.backend import PluginsError, Schema

T = TypeVar("T")


class SessionRoutines:
    """Implements `RoutinesBackend`."""

    def __init__(self, routines: Routines, controls: Controls) -> None:
        self._routines, self._controls = routines, controls

    def functions(self) -> Mapping[str, str]:
        return self._routines.functions()

    def parameters(self, code: str) -> Schema:
        return Parameters(code).schema

    def run(self, name: str, values: Mapping[str, Any]) -> None:
        given = {"arguments": dict(values)} if values else {}
        self._controls.call(RUN_SAVED, {"name": name, **given})

    async def all(self) -> Sequence[Routine]:
        return await _explained(self._routines.all())

    async def check(self, code: str) -> Sequence[str]:
        return await _explained(self._routines.check(code))

    async def save(self, name: str, code: str, replaces: str | None) -> None:
        await _explained(self._routines.save(name, code, replaces=replaces))

    async def schedule(self, name: str, words: str, values: Mapping[str, Any]) -> None:
        routines = self._routines
        await _explained(
            routines.schedule(name, words, values) if words else routines.unschedule(name)
        )

    async def delete(self, name: str) -> None:
        await _explained(self._routines.delete(name))


async def _explained(work: Awaitable[T]) -> T:
    try:
        return await work
    except MeanwhileError as error:
        raise PluginsError(str(error)) from error

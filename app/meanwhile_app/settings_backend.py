"""The Settings dialog's other side: the file, the keyring, and the running session."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

from meanwhile import keys
from meanwhile.engines.choice import default_model
from meanwhile.errors import MeanwhileError
from meanwhile.events import ProblemSolved
from meanwhile.models.catalog import CATALOG
from meanwhile.models.choices import interpret
from meanwhile.session import Session
from meanwhile.threads import in_thread
from meanwhile_app.assembly import Assembly
from meanwhile_app.options import Options
from meanwhile_app.services import TABLES, key_variable, server_url, usual_url
from meanwhile_app.settings import SCRIPT_PROVIDERS, EngineSettings, ScriptSettings, Settings
from meanwhile_ui.settings.backend import (
    Choice,
    Current,
    Destination,
    KeyState,
    Preset,
    SettingsError,
)

LISTING_PATIENCE = 15.0

_BUILT_IN = ("built-in", "local")
_OVERRIDDEN = "Some of this comes from the command line, for this run only. Saving keeps it."


class AppSettings:
    """Implements `SettingsBackend`."""

    def __init__(self, assembly: Assembly, session: Session) -> None:
        self._assembly, self._session = assembly, session
        self._file = assembly.settings_file
        self._overrides = assembly.options

    async def current(self) -> Current:
        try:
            stored = await in_thread(self._file.load)  # it may have been edited since the start
        except MeanwhileError as error:
            return _current(self._assembly.settings, f"{error} Mend it before you save.")
        settings = stored.overridden_by(self._overrides)
        return _current(settings, "" if settings == stored else _OVERRIDDEN)

    def destination(self, choice: Choice) -> Destination:
        with _told():
            url = server_url(choice)
        parts = urlsplit(url)
        is_here = keys.is_loopback(parts.hostname or "")
        return Destination(keys.host_of(url), is_here, parts.scheme in ("https", "wss"))

    async def key_state(self, choice: Choice) -> KeyState:
        with _told():
            return await in_thread(_key_state, choice)

    async def list_models(self, choice: Choice) -> list[str]:
        from meanwhile.engines.local.language.server import list_models

        with _told():
            url, key = server_url(choice), choice.key
            if key is None:
                key = await in_thread(keys.find_key, url, key_variable(choice))
            try:
                return await asyncio.wait_for(list_models(url, key), LISTING_PATIENCE)
            except TimeoutError:
                raise MeanwhileError(
                    f"{keys.host_of(url)} takes too long to answer. Check the server, or try again."
                ) from None

    async def save(self, engine: Choice, writer: Choice) -> None:
        with _told():
            settings = await in_thread(self._store, engine, writer)
        before, self._assembly.settings = self._assembly.settings, settings
        self._overrides = Options(self._overrides.command)
        self._session.bus.dispatch(ProblemSolved(source="settings"))
        is_same = (before.engine, before.chosen) == (settings.engine, settings.chosen)
        if is_same and engine.key is None:
            self._session.retry()  # does nothing to an engine that has started
        else:
            self._session.bus.dispatch(ProblemSolved(source="reply"))
            self._session.use_engine(self._assembly.engine())

    def _store(self, engine: Choice, writer: Choice) -> Settings:
        """All that can be checked is checked before anything changes."""
        for title, choice in (("Engine", engine), ("Scripts", writer)):
            try:
                _check(choice)
            except MeanwhileError as error:
                raise MeanwhileError(f"{title}: {error}") from None
        chosen = EngineSettings(engine.model or None, engine.url or None)
        settings = replace(
            self._file.load().with_engine(TABLES.get(engine.service, "local"), chosen),
            scripts=ScriptSettings(writer.service, writer.model or None, writer.url or None),
        )
        for choice in (engine, writer):
            if choice.key:
                keys.store_key(server_url(choice), choice.key)
            elif choice.key is not None:
                keys.delete_key(server_url(choice))
        self._file.save(settings)
        return settings


def _check(choice: Choice) -> None:
    if choice.service in TABLES:
        keys.check_key(server_url(choice), choice.key)
    if not choice.model.isprintable():
        raise MeanwhileError("The model's name has an invisible character in it. Type it again.")
    if choice.service in _BUILT_IN:
        interpret("language", choice.model or None)
    if choice.service == "anthropic" and not choice.model:
        raise MeanwhileError("Enter the name of the model.")


def _current(settings: Settings, note: str) -> Current:
    local, scripts = settings.engines["local"], settings.scripts
    local_service = "server" if local.url else "built-in"
    stored: dict[str, EngineSettings | ScriptSettings] = {
        local_service: local,
        "openai": settings.engines["openai"],
        "gemini": settings.engines["gemini"],
        scripts.provider: scripts,
    }
    presets = {}
    for service in ("built-in", *TABLES, *SCRIPT_PROVIDERS):
        values = stored.get(service, EngineSettings())
        presets[service] = Preset(
            url=(values.url or "") if service in TABLES else "",
            model=values.model or "",
            default_url=usual_url(service),
            default_model=default_model(service) or "",
            models=tuple(each.name for each in CATALOG["language"] if service in _BUILT_IN),
        )
    engine = local_service if settings.engine == "local" else settings.engine
    return Current(engine, scripts.provider, presets, note)


def _key_state(choice: Choice) -> KeyState:
    import keyring

    try:
        has_keyring = keyring.get_keyring().priority > 0
    except Exception:  # one that is named in the user's configuration may not load
        has_keyring = False
    variable = key_variable(choice)
    is_set = bool(variable and os.environ.get(variable, "").strip())
    return KeyState(has_keyring, keys.has_stored_key(server_url(choice)), variable, is_set)


@contextmanager
def _told() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise SettingsError(str(MeanwhileError.wrap(error, "That did not work"))) from error

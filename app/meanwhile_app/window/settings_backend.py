"""The Settings dialog's other side: the file, the keyring, and the running session."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from urllib.parse import urlsplit

from PySide6.QtGui import QGuiApplication

from meanwhile.audio.choices import WAKE_WORDS
from meanwhile.audio.live import LiveAudio
from meanwhile.core.events import Event, ModelUpdated
from meanwhile.engines.local.loading import preview_voice
from meanwhile.engines.models.catalog import CATALOG
from meanwhile.engines.models.choices import interpret
from meanwhile.engines.options import LANGUAGES, SpeechChoices, default_model, voices_for
from meanwhile.system import keys
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile_app.config.endpoints import TABLES, key_variable, server_url, usual_url
from meanwhile_app.config.settings import SCRIPT_PROVIDERS, EngineSettings, ScriptSettings, Settings
from meanwhile_app.config.settings_rules import checked, hotkey_clash
from meanwhile_app.window.diagnostics import diagnostics
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_app.wiring.live_settings import LiveSettings
from meanwhile_ui.settings.backend import (
    Choice,
    Current,
    Destination,
    KeyState,
    LocalServer,
    Preset,
    SettingsError,
    Values,
)

Offers = dict[str, dict[str, str]]

LISTING_PATIENCE = 15.0

_BUILT_IN = ("built-in", "local")
_OVERRIDDEN = "Some of this comes from the command line, for this run only. Saving keeps it."


class AppSettings:
    """Implements `SettingsBackend`."""

    def __init__(self, assembly: Assembly, live: LiveSettings, audio: LiveAudio) -> None:
        self._assembly, self._live, self._audio = assembly, live, audio
        self._default_voice = ""

    async def current(self) -> Current:
        self._default_voice = await in_thread(_default_voice)
        offers = await device_offers(self._audio) | {
            "speech.language": dict(sorted(LANGUAGES.items(), key=lambda pair: pair[1])),
            "audio.wake_word": {word: word for word in WAKE_WORDS},
        }
        try:
            stored = await in_thread(self._assembly.settings_file.load)
        except MeanwhileError as error:
            return _current(self._live.now, offers, f"{error} Mend it before you save.")
        settings = stored.overridden_by(self._live.overrides)
        return _current(settings, offers, "" if settings == stored else _OVERRIDDEN)

    def voices(self, service: str, language: str) -> Sequence[str]:
        voices = voices_for(TABLES.get(service, "local"), language)
        default = self._default_voice if self.can_preview(service) else None
        return sorted(voices, key=lambda voice: voice != default)

    def can_preview(self, service: str) -> bool:
        return TABLES.get(service, "local") == "local"

    async def preview(
        self, language: str, voice: str, speed: float, downloading: Callable[[int, int], None]
    ) -> str:
        def report(event: Event) -> None:
            if isinstance(event, ModelUpdated) and event.total_bytes:
                downloading(event.done_bytes or 0, event.total_bytes)

        with _told():
            sample = await preview_voice(SpeechChoices(language, voice or None, speed), report)
            self._audio.play_sample(sample.sound)
        if not sample.is_slow:
            return ""
        return f"Replies will begin later: this sample took {sample.took:.1f} s to make here."

    async def diagnostics(self) -> str:
        screen = QGuiApplication.platformName()
        return await in_thread(diagnostics, self._live.now, self._assembly.folders, screen)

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
        from meanwhile.engines.local.language.discovery import list_models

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

    async def find_servers(self) -> list[LocalServer]:
        with _told():
            return await local_servers()

    async def save(self, engine: Choice, writer: Choice, changes: Values) -> None:
        def edit(settings: Settings) -> Settings:
            """All that can be checked is checked before anything changes."""
            for title, choice in (("Engine", engine), ("Scripts", writer)):
                try:
                    _check(choice)
                except MeanwhileError as error:
                    raise MeanwhileError(f"{title}: {error}") from None
            chosen = EngineSettings(engine.model or None, engine.url or None)
            edited = replace(
                settings.with_engine(TABLES.get(engine.service, "local"), chosen),
                scripts=ScriptSettings(writer.service, writer.model or None, writer.url or None),
            ).with_values({name: checked(name, value) for name, value in changes.items()})
            if clash := hotkey_clash(edited.desktop):
                raise MeanwhileError(clash)
            return edited

        with _told():
            await self._live.save(
                edit, _keys_changed(engine, writer), restart=engine.key is not None
            )


async def local_servers() -> list[LocalServer]:
    def search() -> list[LocalServer]:
        from meanwhile.engines.local.language.discovery import find_servers  # slow to import

        return [LocalServer(s.name, s.url, s.models) for s in asyncio.run(find_servers())]

    return await in_thread(search)


async def device_offers(audio: LiveAudio) -> Offers:
    devices = await audio.devices()
    found = {"audio.microphone": devices.microphones, "audio.speaker": devices.speakers}
    default = {"": "The system's default"}
    return {name: default | {each: each for each in names} for name, names in found.items()}


def shown_values(settings: Settings) -> Values:
    return {name: "" if value is None else value for name, value in settings.values.items()}


@contextmanager
def _keys_changed(*choices: Choice) -> Iterator[None]:
    """If anything fails, here or in the body, the keyring is put back as it was."""

    def restore(url: str, key: str | None) -> None:
        with suppress(MeanwhileError):  # the first failure is the one to tell
            _set_key(url, key)

    with ExitStack() as undo:
        for choice in choices:
            if choice.key is not None:
                url = server_url(choice)
                earlier = keys.find_key(url, None)
                _set_key(url, choice.key)
                undo.callback(restore, url, earlier)
        yield
        undo.pop_all()


def _set_key(url: str, key: str | None) -> None:
    if key:
        keys.store_key(url, key)
    else:
        keys.delete_key(url)


def _check(choice: Choice) -> None:
    if choice.service in TABLES:
        keys.check_key(server_url(choice), choice.key)
    if not choice.model.isprintable():
        raise MeanwhileError("The model's name has an invisible character in it. Type it again.")
    if choice.service in _BUILT_IN:
        interpret("language", choice.model or None)
    if choice.service == "anthropic" and not choice.model:
        raise MeanwhileError("Enter the name of the model.")


def _current(settings: Settings, offers: Offers, note: str) -> Current:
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
    return Current(engine, scripts.provider, presets, shown_values(settings), offers, note)


def _default_voice() -> str:
    from meanwhile.engines.local.voice_choice import current_voice  # slow to import

    return current_voice(SpeechChoices())


def _key_state(choice: Choice) -> KeyState:
    import keyring

    try:
        has_keyring = keyring.get_keyring().priority > 0
    except Exception:  # one that is named in the user's configuration may not load
        has_keyring = False
    url, variable = server_url(choice), key_variable(choice)
    applies = variable and keys.is_meant_for(url, variable)
    is_set = bool(variable and applies and os.environ.get(variable, "").strip())
    to_set = variable and keys.variables_for(url, variable)
    return KeyState(has_keyring, keys.has_stored_key(url), to_set, is_set)


@contextmanager
def _told() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise SettingsError(str(MeanwhileError.wrap(error, "That did not work"))) from error

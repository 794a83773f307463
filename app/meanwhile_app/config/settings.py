"""What the user has chosen. settings_file.py stores it, and docs/user/settings.md describes it."""

import re
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from meanwhile.audio.choices import AudioChoices
from meanwhile.engines.options import ENGINE_NAMES, SpeechChoices, default_url
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.keys import host_of
from meanwhile_app.config.options import Options

NO_KEYS = "off"
SCRIPT_PROVIDERS = ("conversation", "local", "openai-compatible", "anthropic")


@dataclass(frozen=True)
class EngineSettings:
    """None stands for the engine's own default."""

    model: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class ScriptSettings:
    """Which language model writes scripts."""

    provider: str = "conversation"
    model: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class HistorySettings:
    keep_days: int = 0
    """0 keeps everything."""


@dataclass(frozen=True)
class DesktopSettings:
    """The hotkeys, and how the app starts and stays on the desktop."""

    hotkey: str = "Ctrl+Shift+Space" if sys.platform == "darwin" else "Ctrl+Alt+Space"
    """To talk. On a Mac, Ctrl+Alt+Space changes the keyboard's language."""
    dictation_hotkey: str = "Ctrl+Alt+H"
    """Or `NO_KEYS`."""
    start_at_login: bool = False
    keep_in_tray: bool = False
    overlay: bool = True


@dataclass(frozen=True)
class Settings:
    """Every setting, with its default."""

    engine: str = "local"
    engines: Mapping[str, EngineSettings] = field(
        default_factory=lambda: dict.fromkeys(ENGINE_NAMES, EngineSettings())
    )
    scripts: ScriptSettings = ScriptSettings()
    speech: SpeechChoices = field(default_factory=SpeechChoices)
    audio: AudioChoices = field(default_factory=lambda: AudioChoices(listening="conversation"))
    history: HistorySettings = HistorySettings()
    desktop: DesktopSettings = DesktopSettings()
    instructions: str = ""
    """The user's own, which follow Meanwhile's."""
    vocabulary: str = ""
    """Names for the recogniser to expect, between commas or on lines of their own."""
    quiet: bool = False

    @property
    def words(self) -> list[str]:
        return [word.strip() for word in re.split(r"[,;\n]", self.vocabulary) if word.strip()]

    @property
    def values(self) -> dict[str, Any]:
        """Every setting by its name in the file, such as "speech.speed"."""
        tree = asdict(self)
        return flattened(tree.pop("engines") | tree)

    def with_values(self, values: Mapping[str, Any]) -> "Settings":
        """The names are those of `values`. Empty text brings back the default."""
        defaults, settings = Settings().values, self
        for name, given in values.items():
            value = defaults[name] if given == "" else given
            table, _, key = name.rpartition(".")
            if table in self.engines:
                engine = replace(settings.engines[table], **{key: value})
                key, value = "engines", {**settings.engines, table: engine}
            elif table:
                key, value = table, replace(getattr(settings, table), **{key: value})
            settings = replace(settings, **{key: value})
        return settings

    @property
    def chosen(self) -> EngineSettings:
        return self.engines[self.engine]

    def with_engine(self, name: str, chosen: EngineSettings) -> "Settings":
        return replace(self, engine=name, engines={**self.engines, name: chosen})

    def overridden_by(self, options: Options) -> "Settings":
        """An empty `--url` or `--model` brings back the default."""
        name = options.engine or self.engine
        model, url = self.engines[name].model, self.engines[name].url
        if options.url is not None:
            before, url = url, options.url or None
            if _host(before or default_url(name)) != _host(url or default_url(name)):
                model = None  # a model's name means nothing to another server
        if options.model is not None:
            model = options.model or None
        # Nor does a voice's to another engine.
        speech = self.speech if name == self.engine else replace(self.speech, voice=None)
        audio = self.audio
        if options.command == "listen" and audio.listening == "conversation":
            audio = replace(audio, listening="open")  # it has no window to show that it waits
        return replace(self, speech=speech, audio=audio).with_engine(
            name, EngineSettings(model, url)
        )


def flattened(tree: Mapping[str, Any]) -> dict[str, Any]:
    flat = {name: value for name, value in tree.items() if not isinstance(value, dict)}
    for name in tree:
        if name not in flat:
            flat |= {f"{name}.{key}": value for key, value in tree[name].items()}
    return flat


def _host(url: str | None) -> str | None:
    try:
        return url and host_of(url)
    except MeanwhileError:
        return url  # the engine says what is wrong with it

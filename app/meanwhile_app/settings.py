"""What the user has chosen. settings_file.py stores it, and docs/settings.md describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from meanwhile.engines.choice import ENGINE_NAMES, default_url
from meanwhile.errors import MeanwhileError
from meanwhile.keys import host_of
from meanwhile_app.options import Options

SCRIPT_PROVIDERS = ("conversation", "local", "openai-compatible", "anthropic")


@dataclass(frozen=True)
class EngineSettings:
    """None stands for the engine's own default."""

    model: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class ScriptSettings:
    provider: str = "conversation"
    model: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class Settings:
    engine: str = "local"
    engines: Mapping[str, EngineSettings] = field(
        default_factory=lambda: dict.fromkeys(ENGINE_NAMES, EngineSettings())
    )
    scripts: ScriptSettings = ScriptSettings()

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
        return self.with_engine(name, EngineSettings(model, url))


def _host(url: str | None) -> str | None:
    try:
        return url and host_of(url)
    except MeanwhileError:
        return url  # the engine says what is wrong with it

"""Makes an engine from its name."""

from typing import TYPE_CHECKING

from meanwhile.engines.options import SpeechChoices, check_engine_name

if TYPE_CHECKING:
    from meanwhile.engines.base import Engine


def create_engine(
    name: str, model: str | None = None, url: str | None = None, speech: SpeechChoices | None = None
) -> "Engine":
    """Quick, and cannot fail for a valid name: all loading and connecting is in `start`."""
    check_engine_name(name)
    if name == "openai":
        from meanwhile.engines.openai.engine import OpenAIEngine

        return OpenAIEngine(model, url, speech)
    if name == "gemini":
        from meanwhile.engines.gemini.engine import GeminiEngine

        return GeminiEngine(model, url, speech)
    from meanwhile.engines.local.engine import LocalEngine
    from meanwhile.engines.local.loading import PartsLoader

    speech = speech or SpeechChoices()
    return LocalEngine(PartsLoader(model, url, speech), speech.language)

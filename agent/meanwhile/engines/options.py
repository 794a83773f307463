"""The engines' names, languages, voices and defaults. Quick to import."""

from dataclasses import dataclass

from meanwhile.engines.models import voices

ENGINE_NAMES = ("local", "openai", "gemini")

_DEFAULT_URLS = {
    "openai": "wss://api.openai.com/v1/realtime",
    "gemini": "wss://generativelanguage.googleapis.com/ws/"
    "google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent",
}
_DEFAULT_MODELS = {"openai": "gpt-realtime-2.1", "gemini": "gemini-3.8-live"}

VOICES = {
    "openai": (
        *("marin", "alloy", "ash", "ballad", "cedar"),
        *("coral", "echo", "sage", "shimmer", "verse"),
    ),
    "gemini": (
        *("Puck", "Achernar", "Achird", "Algenib", "Algieba", "Alnilam", "Aoede", "Autonoe"),
        *("Callirrhoe", "Charon", "Despina", "Enceladus", "Erinome", "Fenrir", "Gacrux"),
        *("Iapetus", "Kore", "Laomedeia", "Leda", "Orus", "Pulcherrima", "Rasalgethi"),
        *("Sadachbia", "Sadaltager", "Schedar", "Sulafat", "Umbriel", "Vindemiatrix"),
        *("Zephyr", "Zubenelgenubi"),
    ),
}
"""The services' own voices, the default first. Each speaks every language."""

LANGUAGES = {code: language.name for code, language in voices.BY_CODE.items()}
"""By ISO 639-1 code."""


@dataclass(frozen=True)
class SpeechChoices:
    """The language, voice and speed that the user has chosen."""

    language: str = "en"
    voice: str | None = None
    """None for the engine's default in that language."""
    speed: float = 1.0
    """From 0.5 to 2."""

    def __post_init__(self) -> None:
        if self.language not in LANGUAGES:
            known = ", ".join(LANGUAGES)
            raise ValueError(f"There is no language {self.language!r}. Choose from: {known}.")
        if not 0.5 <= self.speed <= 2:
            raise ValueError(f"The speed of speech must be from 0.5 to 2, not {self.speed}.")

    @property
    def local_voice(self) -> str:
        """A name in the catalog, or a file."""
        return self.voice or voices_for("local", self.language)[0]


def voices_for(engine_name: str, language: str) -> tuple[str, ...]:
    """The default first."""
    if engine_name != "local":
        return VOICES.get(engine_name, ())
    piper = map(voices.short_name, voices.BY_CODE[language].voices)
    return (*piper, *(voices.KOKORO_SPEAKERS if language == "en" else ()))


def check_engine_name(name: str) -> None:
    if name not in ENGINE_NAMES:
        raise ValueError(f"There is no engine {name!r}. Choose from: {', '.join(ENGINE_NAMES)}.")


def default_url(engine_name: str) -> str | None:
    """Where the engine connects if no address is given. The local engine connects nowhere."""
    return _DEFAULT_URLS.get(engine_name)


def default_model(engine_name: str) -> str | None:
    """None for the local engine, which chooses to suit the computer."""
    return _DEFAULT_MODELS.get(engine_name)

"""The languages that Meanwhile speaks, and their voices. Light to import."""

from typing import NamedTuple


class Language(NamedTuple):
    name: str
    """In English."""
    voices: tuple[str, ...]
    """Piper's names for them, the default first."""


BY_CODE = {
    "en": Language("English", ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")),
    "cs": Language("Czech", ("cs_CZ-jirka-medium",)),
    "de": Language("German", ("de_DE-thorsten-medium",)),
    "es": Language("Spanish", ("es_ES-davefx-medium",)),
    "fr": Language("French", ("fr_FR-siwis-medium",)),
    "it": Language("Italian", ("it_IT-paola-medium",)),
    "nl": Language("Dutch", ("nl_BE-nathalie-medium",)),
    "pl": Language("Polish", ("pl_PL-gosia-medium",)),
    "pt": Language("Portuguese", ("pt_BR-faber-medium",)),
    "ro": Language("Romanian", ("ro_RO-mihai-medium",)),
    "ru": Language("Russian", ("ru_RU-denis-medium",)),
    "sv": Language("Swedish", ("sv_SE-nst-medium",)),
    "vi": Language("Vietnamese", ("vi_VN-vais1000-medium",)),
    "zh": Language("Chinese", ("zh_CN-huayan-medium",)),
}
"""The codes are ISO 639-1, which Whisper uses too."""

KOKORO = "kokoro"
KOKORO_SPEAKERS = {
    KOKORO: "af_heart",
    "kokoro-bella": "af_bella",
    "kokoro-michael": "am_michael",
    "kokoro-fenrir": "am_fenrir",
    "kokoro-emma": "bf_emma",
    "kokoro-george": "bm_george",
}
"""More English voices, all of one model. Its makers' names begin with the accent and the sex."""


def short_name(voice: str) -> str:
    return voice.split("-")[1]


def hub_file(voice: str) -> str:
    """Its place in rhasspy/piper-voices."""
    locale, speaker, quality = voice.split("-")
    return f"{locale.partition('_')[0]}/{locale}/{speaker}/{quality}/{voice}.onnx"

"""What each setting may be, and what to say where it is not."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, get_args
from urllib.parse import parse_qs, urlsplit

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from meanwhile.audio.choices import WAKE_WORDS, Listening
from meanwhile.engines.options import ENGINE_NAMES, LANGUAGES
from meanwhile.system import keys
from meanwhile.system.errors import MeanwhileError
from meanwhile_app.config.settings import NO_KEYS, SCRIPT_PROVIDERS, DesktopSettings, Settings
from meanwhile_app.host.hotkey.keys import parse_keys

FORMAT = 1

KeyPath = tuple[str, ...]

_KEYS_ELSEWHERE = "Keys go in the system keyring, by the Settings window, or in the environment."
_DEFAULTS = Settings().values
_TABLES = dict.fromkeys(name.partition(".")[0] for name in _DEFAULTS if "." in name)
_CHOICES: dict[str, Collection[str]] = {
    "engine": ENGINE_NAMES,
    "scripts.provider": SCRIPT_PROVIDERS,
    "speech.language": LANGUAGES,
    "audio.listening": get_args(Listening),
    "audio.wake_word": WAKE_WORDS,
}
_RANGES = {"speech.speed": (0.5, 2), "history.keep_days": (0, 36500)}
_LONGEST_INSTRUCTIONS = 4000


def faults(found: Mapping[str, Any]) -> Iterator[tuple[KeyPath, str]]:
    """Yields (key path, message) for each invalid setting in a parsed file."""
    version = found.get("format", FORMAT)
    if type(version) is not int or version < 1:
        yield ("format",), f"The format must be a whole number. Write format = {FORMAT}."
    elif version > FORMAT:
        advice = "Update Meanwhile, or move the file away."
        yield ("format",), f"A newer Meanwhile wrote this file (format {version}). {advice}"
    for name, value in found.items():
        if name in _TABLES and isinstance(value, dict):
            for key, each in value.items():
                if fault := _fault_in(name, key, each):
                    yield (name, key), fault
        elif name in _TABLES:
            yield (name,), f"{name} must be a table. Write [{name}], and its settings below it."
        elif name != "format" and (fault := _fault_in("", name, value)):
            yield (name,), fault


def checked(name: str, value: object) -> Any:
    """The value as `Settings` holds it. Raises `MeanwhileError`, saying what it must be."""
    key, default = name.rpartition(".")[2], _DEFAULTS[name]
    if name == "vocabulary" and isinstance(value, list) and all(type(v) is str for v in value):
        value = ", ".join(value)
    if isinstance(value, str) and not (value := value.strip()):
        return ""
    kind: Any = Annotated[str, AfterValidator(partial(_checked_text, name))]
    expected = f"The {key} must be text in quotes."
    if isinstance(default, bool):
        kind, expected = bool, f"{key} must be true or false, with no quotes."
    elif name in _RANGES:
        least, most = _RANGES[name]
        kind = Annotated[type(default), Field(ge=least, le=most)]
        number = "a whole number" if isinstance(default, int) else "a number"
        expected = f"{key} must be {number} from {least} to {most}, with no quotes."
    try:
        return TypeAdapter(kind).validate_python(value, strict=True)
    except ValidationError:
        raise MeanwhileError(expected) from None


def hotkey_clash(desktop: DesktopSettings) -> str | None:
    """It is no fault of the file, whose keys for talking may be older than the other default."""
    keys = desktop.dictation_hotkey
    if keys == NO_KEYS or parse_keys(keys) != parse_keys(desktop.hotkey):
        return None
    return f"{keys} is for talking already. Choose other keys for dictation."


def address_fault(table: str, url: str) -> str | None:
    """Why `url` cannot be stored there, if it cannot. It is never quoted: it may hold a key."""
    try:
        keys.host_of(url)
    except MeanwhileError as error:
        return str(error)
    parts = urlsplit(url if "://" in url else f"http://{url}")
    if parts.username or parts.password or keys.KEY_PARAMETERS & parse_qs(parts.query).keys():
        return f"The address has a key or a password in it. Take that out. {_KEYS_ELSEWHERE}"
    if re.search(r"\s", url):
        return "The address has a space in it. Take that out."
    schemes = ("https", "http") if table in ("local", "scripts") else ("wss", "ws", "https", "http")
    if parts.scheme not in schemes:
        return f"The address must begin with {schemes[0]}:// or {schemes[1]}://."
    return None


def _fault_in(table: str, key: str, value: object) -> str | None:
    places = [name.rpartition(".") for name in _DEFAULTS]
    known = [each for place, _, each in places if place == table]
    if key in known:
        try:
            checked(f"{table}.{key}" if table else key, value)
        except MeanwhileError as error:
            return str(error)
        return None
    homes = [place for place, _, each in places if each == key]
    if re.search("(?<!hot)key|token|secret|password", key, re.IGNORECASE):
        advice = _KEYS_ELSEWHERE
    elif len(homes) == 1:
        advice = f"It belongs {f'under [{homes[0]}]' if homes[0] else 'above the first table'}."
    elif table:
        advice = f"[{table}] takes: {', '.join(known)}."
    else:
        everything = ("format", *known, *(f"[{name}]" for name in _TABLES))
        advice = f"The top of the file takes: {', '.join(everything)}."
    return f"There is no setting {key!r} here. {advice}"


def _checked_text(name: str, text: str) -> str:
    table, _, key = name.rpartition(".")
    if name in _CHOICES:
        for choice in _CHOICES[name]:
            if choice.casefold() == text.casefold():
                return choice
        raise MeanwhileError(f"The {key} cannot be that. Choose from: {', '.join(_CHOICES[name])}.")
    if name == "instructions" and len(text) > _LONGEST_INSTRUCTIONS:
        raise MeanwhileError(
            f"The instructions have over {_LONGEST_INSTRUCTIONS:,} characters. Shorten them."
        )
    if name not in ("instructions", "vocabulary") and re.search(r"[\x00-\x1f\x7f]", text):
        raise MeanwhileError(
            f"The {key} has a control character in it. Put a path in 'single quotes'."
        )
    if key == "dictation_hotkey" and text.casefold() == NO_KEYS:
        return NO_KEYS
    if key.endswith("hotkey"):
        parse_keys(text)
    if key == "url" and (fault := address_fault(table, text)):
        raise MeanwhileError(fault)
    return text

"""Values as people read them."""

import json
import re
from collections.abc import Mapping

_LONG_ARGUMENT = 200
_OWN_TOOLS = {
    "script_run": "Script",
    "saved_script_run": "Routine",
    "scheduled_routine": "Routine",
    "saved_script_list": "Routines",
    "scheduled_cancel": "Cancel",
}
_ID = re.compile(r"[0-9a-f-]{12,}|upcoming:.*|\d{4}-\d\d-\d\dT\S+")
# Python calls these printable, but they are drawn as nothing, or as a blank.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U000e0100-\U000e01ef]"
)


def duration(seconds: float) -> str:
    seconds = max(seconds, 0)  # the system clock can be set back
    if round(seconds, 1) < 10:
        return f"{seconds:.1f} s"
    minutes, whole_seconds = divmod(max(int(seconds), 10), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes:02} min"
    return f"{minutes} min {whole_seconds:02} s" if minutes else f"{whole_seconds} s"


def size(byte_count: int) -> str:
    megabytes = round(byte_count / 1e6)
    return f"{byte_count / 1e9:.2f} GB" if megabytes >= 1000 else f"{megabytes} MB"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def arguments(values: Mapping[str, object]) -> str:
    return "\n".join(f"{name}: {_exact(value)}" for name, value in values.items())


def exact_arguments(values: Mapping[str, object]) -> str:
    """With nothing hidden. Long ones come last, where they push no other out of sight."""
    lines = (
        f"{name if name.isidentifier() else _exact(name)}: {_exact(value)}"
        for name, value in values.items()
    )
    return "\n".join(sorted(map(_revealed, lines), key=lambda line: len(line) > _LONG_ARGUMENT))


def exact_lines(text: str) -> str:
    return "\n".join(map(_revealed, text.split("\n")))


def _exact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _revealed(line: str) -> str:
    hidden = (c for c in set(line) if not c.isprintable() or _BLANKS.match(c))
    return line.translate({ord(c): c.encode("unicode_escape").decode() for c in hidden})


def clipped(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… ({counted(len(text) - limit, 'more character')})"


def title(name: str, values: Mapping[str, object]) -> str:
    """A call in plain words: "Back up · photos"."""
    words = (
        _OWN_TOOLS.get(name) or re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().capitalize()
    )
    plain = (value for value in values.values() if isinstance(value, str) and value.strip())
    about = next((each for each in plain if not _ID.fullmatch(each)), "")
    return " · ".join(filter(None, [words or name, about[:_LONG_ARGUMENT]]))

"""Values as people read them."""

import json
from collections.abc import Mapping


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
    return "\n".join(
        f"{name}: {json.dumps(value, ensure_ascii=False, default=str)}"
        for name, value in values.items()
    )


def clipped(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… ({counted(len(text) - limit, 'more character')})"

"""Comparing a spoken name with a written one."""

import re
import unicodedata


def words(name: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [word for word in re.findall(r"[^\W_]+", plain) if word not in ("the", "my", "dot")]


def is_called(name: str, wanted: list[str]) -> bool:
    return "".join(words(name)) == "".join(wanted)


def mentions(name: str, wanted: list[str]) -> bool:
    letters = "".join(words(name))
    return all(word in letters for word in wanted)

"""Comparing a spoken name with a written one."""

import re
import unicodedata


def words(name: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [word for word in re.findall(r"[^\W_]+", plain) if word not in ("the", "my", "dot")]


def is_called(name: str, wanted: list[str]) -> bool:
    return "".join(words(name)) == "".join(wanted)


def has_words(name: str, wanted: list[str]) -> bool:
    """Whether each wanted word begins a word of `name`, so that "cat" is not in "education"."""
    parts = words(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", name))
    tails = ["".join(parts[at:]) for at in range(len(parts))]
    # Some scripts have no spaces between words.
    return all(
        any(tail.startswith(word) if word.isascii() else word in tail for tail in tails)
        for word in wanted
    )


def mentions(name: str, wanted: list[str]) -> bool:
    letters = "".join(words(name))
    return all(word in letters for word in wanted)

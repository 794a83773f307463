"""A question that a running tool puts to the user, and which choice some words pick."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from meanwhile.spoken.numbers import ORDINAL_WORDS, with_digits
from meanwhile.spoken.words import bare, plain

AWAITING_ANSWER = (
    "Started, and the app is now asking the user a question for it. Its outcome will follow in a "
    "later message. Do not call it again, and do not ask that question yourself."
)
NO_ANSWER = "Stopped, as its question got no answer:"
YES_OR_NO = ("Yes", "No")

_FILLERS = frozenset(
    re.findall(
        r"\w+",
        """the a an my our that this one it its is i id mean meant want like would use take pick
        choose go with make lets say said in at on to for of called option them yes yeah""",
    )
)
_SYNONYMS = {"morning": "am", "both": "all", "all": "both"} | dict.fromkeys(
    ("afternoon", "evening", "night", "tonight"), "pm"
)


@dataclass(frozen=True)
class Question:
    """What a tool asks. With no `choices`, any words answer it."""

    text: str
    choices: tuple[str, ...] = ()
    exact: str = ""
    """Makes it a request for approval, of this command or file. It is shown, and not spoken."""

    @property
    def is_yes_or_no(self) -> bool:
        return sorted(map(plain, self.choices)) == ["no", "yes"]

    def named(self, words: str) -> str | None:
        """The choice that `words` are, whole."""
        return the_same(words, self.choices) or the_same(bare(words), self.choices)

    def described(self, words: str) -> list[str]:
        """The choices that have all of `words` in them, as "PM" or "the pasta one" may.

        A word that is left over, such as "not", may change the meaning, so then none fits.
        """
        offered = {
            choice: _singulars(plain(with_digits(choice)).split()) for choice in self.choices
        }
        known = set[str]().union(*offered.values())
        said = re.sub(r"(?<=\w) one$", "", plain(bare(words)))
        said = re.sub(r"(?<![a-z])([ap]) ?m\b", r" \1m", with_digits(said))
        tokens = [w if _singulars([w]) <= known else _SYNONYMS.get(w, w) for w in said.split()]
        wanted = _singulars([word for word in tokens if word not in _FILLERS])
        wanted -= _singulars(plain(self.text).split()) - known - {"not", "no"}
        return [choice for choice, has in offered.items() if wanted and wanted <= has]

    def picked(self, words: str) -> str | None:
        """The one choice that `words` name, describe, or give the place of."""
        if choice := self.named(words):
            return choice
        if fitting := self.described(words):
            return None if fitting[1:] else fitting[0]
        said = [word for word in plain(bare(words)).split() if word not in _FILLERS]
        said = [word for word in said if word not in plain(self.text).split()]
        listed = [choice for choice in self.choices if plain(choice) not in ("all", "both")]
        place = (ORDINAL_WORDS | {"last": len(listed)}).get(said[0], 0) if len(said) == 1 else 0
        return listed[place - 1] if 0 < place <= len(listed) else None


def the_same(words: str, values: Sequence[str]) -> str | None:
    """The one of `values` that `words` are, but for case, spaces, punctuation and numerals."""
    if words in values:
        return words
    for form in (str.casefold, _letters):
        if (wanted := form(words)) and (found := [v for v in values if form(v) == wanted]):
            return None if found[1:] else found[0]
    return None


def _letters(text: str) -> str:
    # What stands between two digits is kept: 1.10 is not 11.0.
    spelt = with_digits(re.sub("_| (?:slash|dash|underscore) ", " ", text)).casefold()
    return re.sub(r"(?<!\d)[^\w+#]|[^\w+#](?!\d)", "", spelt)


def _singulars(words: Sequence[str]) -> set[str]:
    """Not stems, as "close" and "closed" may be two choices."""
    return {
        part.removesuffix("s") or part for word in words for part in re.split("[/@]", word) if part
    }

"""Dictated utterances as one text, with the punctuation that the speaker has named."""

import re

_MARKS = {
    "comma": ",",
    "fullstop": ".",
    "period": ".",
    "questionmark": "?",
    "exclamationmark": "!",
    "exclamationpoint": "!",
    "colon": ":",
    "semicolon": ";",
    "newline": "\n",
    "newparagraph": "\n\n",
    "openbracket": "(",
    "closebracket": ")",
    "openquote": "\u201c",
    "closequote": "\u201d",
}
_OPENING = ("(", "\u201c", "\n")
_NAMED = re.compile(
    r"\b(comma|full[ -]?stop|period|question mark|exclamation (?:mark|point)|(?:semi[ -]?)?colon"
    r"|new[ -]?line|new paragraph|(?:open|close) (?:bracket|quote))\b(?![-']| of\b)[,.;:!?\u2026]*",
    re.IGNORECASE,
)
_IS_A_NOUN_AFTER = re.compile(r"(?i)\b(?:an?|the|my|your|our|their|its|each|every|another|no) $")
_EVERYDAY_WORDS = ("period", "colon")
"""These are marks only where the recogniser has set them apart, unlike in "the trial period"."""
_GUESSED = " ,.;:!?\u2026"
"""What a recogniser puts before the name of a mark."""
_NEVER_LAST = re.compile(r"(?i)\b(?:a|an|the|my|your|our|their|and|or|but|because|if|than)\.+$")
_NEVER_A_NAME = re.compile(
    r"(?:A|An|The|And|Or|But|Because|If|That|This|To|Of|In|On|At|For|With|It|We|You|They|He|She"
    r"|My|Your|Our|So|Then|Which|When|Is|Are|Was|Were|How|What|Please)\b"
)
_WITHOUT_SPACES = ("ja", "zh", "th")


class Prose:
    """Only ever grows at its end, because what has been typed cannot be changed."""

    def __init__(self, language: str = "en") -> None:
        self.text = ""
        self.space = "" if language in _WITHOUT_SPACES else " "
        self._is_english = language == "en"

    def add(self, utterance: str) -> str:
        """Returns what it adds to `text`."""
        start, rest = len(self.text), 0
        for named in _NAMED.finditer(utterance) if self._is_english else ():
            name, before = re.sub(r"\W", "", named[1]).lower(), utterance[rest : named.start()]
            follows_a_word = before.rstrip()[-1:].isalnum()
            if _IS_A_NOUN_AFTER.search(before) or (name in _EVERYDAY_WORDS and follows_a_word):
                continue
            self._add_words(before, _MARKS[name])
            self._add_mark(_MARKS[name])
            rest = named.end()
        last = utterance[rest:]
        # A recogniser ends every utterance with a full stop, even where the speaker only thinks.
        is_unfinished = self._is_english and _NEVER_LAST.search(last)
        self._add_words(last.rstrip(".") if is_unfinished else last)
        return self.text[start:]

    def _add_words(self, words: str, next_mark: str = "\n") -> None:
        if not (words := words.strip() if "\n" in next_mark else words.rstrip(_GUESSED).strip()):
            return
        if self.text.rstrip("\u201d)").endswith((".", "?", "!", "\n")):
            words = words[0].upper() + words[1:] if words.split()[0].islower() else words
        elif self.text and not self.text.endswith("\u201c") and _NEVER_A_NAME.match(words):
            words = words[0].lower() + words[1:]
        self.text += self._gap() + words

    def _add_mark(self, mark: str) -> None:
        if mark in ("(", "\u201c"):
            self.text += self._gap() + mark
        elif "\n" in mark or not self.text.endswith(mark):
            self.text += mark

    def _gap(self) -> str:
        return self.space if self.text and not self.text.endswith(_OPENING) else ""

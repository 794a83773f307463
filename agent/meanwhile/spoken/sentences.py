"""A model's streamed text as plain sentences, fit both to be spoken and to be shown as captions.

Numbers and symbols stay as they were written: pronouncing them is the voice's job.
"""

import html
import re
import textwrap
from typing import Literal

# A sentence is synthesised whole before it plays, so a long one is a long silence.
_COMFORTABLE_LENGTH = 160
_LONGEST_SENTENCE = 240
_LONGEST_PENDING = 2000
# The first sentence is what the user waits for, so it goes to the voice at its first clause,
# if saying that takes long enough for the rest to be made.
_SHORTEST_FIRST_CLAUSE = 24
_WIDE_SENTENCE_ENDS = "\u3002\uff01\uff1f"  # Chinese and Japanese, with no space after them

_SENTENCE_END = re.compile(r"([^\s(\[\"'*_`\u201c]*?)([.!?\u2026]+)[\"'\u201d\u2019)\]*_`~]* $")
_NEVER_LAST = re.compile(r"Dr|Mr|Mrs|Ms|Mx|Prof|Rev|Capt|Sgt|Mt|St|vs|cf|[eE]\.g|i\.e|[A-HJ-Z]")
_SELDOM_LAST = re.compile(
    r"(?:\w*[a-z]\.)+[a-z]|etc|approx|no|inc|ltd|co|jr|sr|ave|rd|dept|fig|ft|lbs?|oz|min|tb?sp"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:\u2014] ")
_LINE_MARKERS = re.compile(r"(?:> |#{1,6} |[-*+\u2022] (?:\[[ xX]\] )?|\| )*")
_ITEM_NUMBER = re.compile(r"[*_]*(\d{1,3})[.)][*_]* ")
_FENCE = re.compile(r"(?:```+|~~~+) ?[\w+#.-]* ?$")
_ADDRESS = (
    r"(?:\b(?:https?|ftp)://|\bwww\.|(?<![\w/.-])(?:[\w-]+\.)+(?:com|org|net|io|gov|edu)/)"
    r"(?:[^\s<>()]|\([^\s()]*\))*[^\s<>()\[\].,;:!?'\"*_`]"
)
_EMOJI = (
    "[\U0001f000-\U0001faff\U000e0020-\U000e007f\u2194-\u21ff\u2300-\u23ff\u24c2\u2500-\u27bf"
    "\u2934\u2935\u2b00-\u2bff\u203c\u2049\u2122\u2139\u3030\u303d\u3297\u3299]"
)
_EMOJI_OPERATORS = {"\u2795": "plus", "\u2796": "minus", "\u2716": "times", "\u2797": "divided by"}
_CLEANUPS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("[\x00-\x1f\x7f\u200b-\u200f\u20e3\ud800-\udfff\ufe0e\ufe0f\ufeff\ufffd]", ""),
        *((rf"(?<=\d) ?{sign} ?(?=\d)", f" {word} ") for sign, word in _EMOJI_OPERATORS.items()),
        (rf"{_EMOJI}|(?<!\S)(?::[a-z_]{{2,}}:|[:;]-?[()DP])(?![\w(])", " "),
        (r"\]\((?:[^()]|\([^()]*\))*(?:\)|$)", "]"),  # a link's target, even if cut short
        (r"^\[[^\]]+\]: ?\w+://.*|\[\^\w+\]|!(?=\[)", ""),  # references, footnotes, images
        (rf" ?\({_ADDRESS}\)", ""),
        (rf"<{_ADDRESS}>|{_ADDRESS}", "a link"),
        (r"</?(?:br|p|li|ul|ol|div|h[1-6]) ?/?>", " "),
        (r"</?(?:b|i|u|em|strong|code|pre|span|sub|sup)>|<a [^<>]*>|</a>", ""),
        (r"\\([*_`#$\[\]()])", r"\1"),
        (r"(?<=[\d)]) ?\*\* ?(?=-?\d)(?<! \*\*)(?<!\d\*\* )|(?<=\d) \*\* (?=\d)", "^"),
        (r"(?<=[\w)*`%]) \* (?=\.?[\w(*`$-])|(?<=[\d)])\*(?=[\w(])", " times "),
        (r"(?<=[a-z])\*(?=\d)|(?<=\b[a-z])\*(?=[a-z]\b)", " times "),
        (r"[*`]+|~~|(?<![^\W_])_+|_+(?![^\W_])|(?<!\S)#+(?!\S)", ""),
        (r"(?<=\w)\[", " "),
        (r"[\[\]]", ""),
        (r"\|\s*$", ""),
        (r" ?\|+ ?", ", "),
        (r"\s+", " "),
        (r" (?=[.,!?;:]+(?: |$))", ""),
    )
]


class SentenceSplitter:
    """Cuts streamed text into sentences to speak, the same however the text was chunked."""

    def __init__(self) -> None:
        self._may_end_at_clause = True
        self._pending = ""
        self._starts_line = True
        self._is_item = False
        self._last_item_number = 0

    def feed(self, text: str) -> list[str]:
        """The sentences that `text` completes."""
        return [sentence for character in text for sentence in self._add(character)]

    def flush(self) -> list[str]:
        """What is left at the end of a reply. The splitter can then take another."""
        sentences = self._end_line()
        self._last_item_number, self._may_end_at_clause = 0, True
        return sentences

    def _add(self, character: str) -> list[str]:
        if character in "\r\n":
            return self._end_line()
        if not character.isspace():
            begins_sentence = character.isupper() and self._ending() == "unsure"
            begins_clause = character.isalpha() and self._ends_first_clause()
            is_full = len(self._pending) >= _LONGEST_PENDING
            is_due = begins_sentence or begins_clause or is_full
            sentences = self._take(len(self._pending)) if is_due else []
            self._pending += character
            if character in _WIDE_SENTENCE_ENDS:
                sentences += self._take(len(self._pending))
            return sentences
        if not self._pending or self._pending.endswith(" "):
            return []
        self._pending += " "
        if self._ending() == "sure":
            return self._take(len(self._pending))
        return self._split_run_on() if len(self._pending) > _COMFORTABLE_LENGTH else []

    def _ending(self) -> Literal["sure", "unsure", "no"]:
        """Whether the pending text ends a sentence. If unsure, a capital letter decides."""
        if not self._pending.endswith(" "):
            return "no"
        match = _SENTENCE_END.search(self._pending[-40:])
        if not match or (self._starts_line and _ITEM_NUMBER.fullmatch(self._unmarked())):
            return "no"
        word, marks = match.groups()
        if marks == "." and _NEVER_LAST.fullmatch(word):
            return "no"
        may_go_on = marks.endswith(("..", "\u2026")) or self._pending[-2] in '")\u201d'
        return "unsure" if may_go_on or (marks == "." and _SELDOM_LAST.fullmatch(word)) else "sure"

    def _ends_first_clause(self) -> bool:
        if not (self._may_end_at_clause and _CLAUSE_END.fullmatch(self._pending[-2:])):
            return False
        is_in_markup = any(mark in self._pending for mark in "[(<&|")
        return len(self._pending) >= _SHORTEST_FIRST_CLAUSE and not is_in_markup

    def _split_run_on(self) -> list[str]:
        clause_ends = [match.end() for match in _CLAUSE_END.finditer(self._pending, 40)]
        if clause_ends:
            return self._take(clause_ends[-1])
        # Only between two words, so that "4 * 5" stays in one piece.
        gaps = [match.end() for match in re.finditer(r"[^\W\d] (?=[^\W\d])", self._pending)]
        return self._take(gaps[-1]) if gaps else []

    def _end_line(self) -> list[str]:
        is_fence = self._starts_line and _FENCE.match(self._pending)
        sentences = [] if is_fence else self._take(len(self._pending))
        if sentences and self._is_item and sentences[-1][-1].isalnum():
            sentences[-1] += "."  # or the items of a list would run together in the caption
        self._pending, self._starts_line, self._is_item = "", True, False
        return sentences

    def _take(self, length: int) -> list[str]:
        rest = self._pending[length:]
        self._pending = self._pending[:length]
        text = self._without_line_markup() if self._starts_line else self._pending
        self._pending, self._starts_line = rest, False
        text = re.sub(r"&#?\w{1,8};", lambda match: html.unescape(match[0]), text)
        for pattern, replacement in _CLEANUPS:
            text = pattern.sub(replacement, text)
        parts = textwrap.wrap(text.strip(), _LONGEST_SENTENCE, break_on_hyphens=False)
        parts = [part for part in parts if any(map(str.isalnum, part))]
        self._may_end_at_clause &= not parts
        return parts

    def _unmarked(self) -> str:
        return _LINE_MARKERS.sub("", self._pending, count=1)

    def _without_line_markup(self) -> str:
        text = self._unmarked()
        match = _ITEM_NUMBER.match(text)
        # A number out of sequence, or with nothing after it, is an answer and not a list's.
        if match and int(match[1]) in (1, self._last_item_number + 1) and text[match.end() :]:
            self._last_item_number = int(match[1])
            text = text[match.end() :]
        self._is_item = text != self._pending
        return text


def sentences_of(text: str) -> list[str]:
    splitter = SentenceSplitter()
    return splitter.feed(text) + splitter.flush()

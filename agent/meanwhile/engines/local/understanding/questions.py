"""Asking for an argument that the user left out, and reading the answer."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding import finding
from meanwhile.engines.local.understanding.samples import readable
from meanwhile.spoken import with_digits, words
from meanwhile.tools.phrases import slots
from meanwhile.tools.phrases.schemas import alternatives, choices, fields

MAX_CHOICES_READ_OUT = 5
MAX_DESCRIPTION_WORDS = 10
_BY_FORMAT = {"spoken-duration": "For how long?", "spoken-time": "For what time?"}
_LEAD_IN = re.compile(r"^(?:(?:it['\u2019]s|it is|make it|call it|let['\u2019]s say|say)\W+)", re.I)
_DECLINES = re.compile(r"no|nope|nothing|none|no thanks|i dont know|not sure|forget about it")


@dataclass(frozen=True)
class Draft:
    """A call that may still lack arguments."""

    tool: ToolSpec
    arguments: dict[str, Any]

    @property
    def missing(self) -> str | None:
        required = (name for name, _, must in fields(self.tool.parameters) if must)
        return next((name for name in required if name not in self.arguments), None)

    @property
    def question(self) -> str:
        name, schema = self._wanted()
        about = " ".join(str(schema.get("description", "")).split())
        if about.endswith("?"):
            return about
        values = [readable(str(value)) for value in choices(schema)]
        if 1 < len(values) <= MAX_CHOICES_READ_OUT:
            return f"Which {readable(name)}: {', '.join(values[:-1])} or {values[-1]}?"
        about = re.split(r"[.,:;(]", about)[0].strip()
        if len(about.split()) <= MAX_DESCRIPTION_WORDS and not re.search(r"\buser\b", about):
            if re.match(r"(?:What|Which|Where|When|Who|How|Whether|Words)\b", about, re.I):
                return f"Can you tell me {about[0].lower()}{about[1:]}?"
            if re.match(r"the\b", about, re.I):
                return f"What is t{about[1:]}?"
        for option in alternatives(schema):
            if option.get("format") in _BY_FORMAT:
                return _BY_FORMAT[option["format"]]
        is_count = schema.get("type") in ("integer", "number") and name.endswith("s")
        return f"How many {readable(name)}?" if is_count else f"What is the {readable(name)}?"

    @property
    def takes_any_words(self) -> bool:
        return slots.is_free(self._wanted()[1])

    def answered(self, text: str) -> "Draft | None":
        """With the missing argument, if `text` gives it."""
        name, schema = self._wanted()
        if declines(text):
            return None
        answer = words.bare(text) if not self.takes_any_words else _own_words(text)
        more = {} if self.takes_any_words else finding.find(self.tool, text).arguments
        numbers = re.findall(r"-?\d+(?:\.\d+)?", with_digits(text))
        is_number = not slots.is_spoken(schema) and len(numbers) == 1
        for said in (_LEAD_IN.sub("", answer), *numbers[:is_number]):
            with suppress(ValueError):
                more[name] = slots.read(said, schema)
                break
        return Draft(self.tool, more | self.arguments) if name in more else None

    def _wanted(self) -> tuple[str, dict[str, Any]]:
        name = self.missing or ""
        schema = self.tool.parameters["properties"][name]
        return name, schema if isinstance(schema, dict) else {}


def declines(text: str) -> bool:
    return bool(_DECLINES.fullmatch(words.plain(text))) or not words.words_of(text)


def _own_words(text: str) -> str:
    """Free text keeps its opening, as "I need to call Tom" may be the very note."""
    heard = words.words_of(text)
    return words.as_written(
        text, heard[: -1 if heard[1:] and heard[-1].plain == "please" else None]
    )

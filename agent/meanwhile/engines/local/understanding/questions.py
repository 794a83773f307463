"""Asking for an argument that the user left out, and reading the answer."""

import re
from dataclasses import dataclass
from typing import Any

from meanwhile.core.conductor.evidence import IDENTIFIER
from meanwhile.core.conductor.wording import label
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.parts import Question
from meanwhile.spoken import words
from meanwhile.tools.phrases import slots
from meanwhile.tools.phrases.schemas import alternatives, choices, fields

MAX_CHOICES_READ_OUT = 5
MAX_DESCRIPTION_WORDS = 10
_BY_FORMAT = {"spoken-duration": "For how long?", "spoken-time": "For what time?"}
_LEAD_IN = re.compile(r"^(?:it['\u2019]s|it is|make it|call it|let['\u2019]s say|say)\W+", re.I)
_DECLINES = re.compile(r"no|nope|nothing|none|no thanks|i dont know|not sure|forget about it")


@dataclass(frozen=True)
class Draft:
    """A call that may still lack arguments."""

    tool: ToolSpec
    arguments: dict[str, Any]
    lost_a_value: bool = False
    """The model gave one that nobody had said, so leaving it out may be wrong too."""
    odds: float = 1.0
    """Of the least likely value among those that the user did not say."""
    has_users_words: bool = False
    """One of its values is in the request."""
    has_new_words: bool = False
    """A value has a word that is nowhere in the conversation."""

    @property
    def missing(self) -> str | None:
        required = (name for name, _, must in fields(self.tool.parameters) if must)
        return next((name for name in required if name not in self.arguments), None)

    @property
    def identifier(self) -> str:
        """If the missing argument is an id or the like, some words on what it identifies."""
        if not self.missing:
            return ""
        name, schema = self._wanted()
        about = [label(name), str(schema.get("description", ""))]
        subject = label(self.tool.name) if IDENTIFIER.fullmatch(label(name)) else ""
        return " ".join([subject, *about]) if any(map(IDENTIFIER.search, about)) else ""

    @property
    def question(self) -> str:
        name, schema = self._wanted()
        about = " ".join(str(schema.get("description", "")).split())
        if about.endswith("?"):
            return about
        values = [label(str(value)) for value in choices(schema)]
        if 1 < len(values) <= MAX_CHOICES_READ_OUT:
            return f"Which {label(name)}: {', '.join(values[:-1])} or {values[-1]}?"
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
        return f"How many {label(name)}?" if is_count else f"What is the {label(name)}?"

    def asked(self, text: str) -> Question:
        """`text`, marked as the question about this call."""
        question = Question(text)
        question.about = {"name": self.tool.name, "arguments": self.arguments}
        question.about |= {"missing": self.missing, "question": text}
        return question

    def answered(self, text: str) -> "Draft | None":
        """With the missing argument, if the whole of `text` gives it."""
        name, schema = self._wanted()
        plain = words.plain(text)
        if not plain or _DECLINES.fullmatch(plain) or words.negated(text):
            return None
        answer = _own_words(text) if slots.is_free(schema) else words.bare(text)
        answer = _LEAD_IN.sub("", answer)
        try:
            return Draft(self.tool, self.arguments | {name: slots.read(answer, schema)})
        except ValueError:
            return None

    def _wanted(self) -> tuple[str, dict[str, Any]]:
        name = self.missing or ""
        schema = self.tool.parameters["properties"][name]
        return name, schema if isinstance(schema, dict) else {}


def _own_words(text: str) -> str:
    """Free text keeps its opening, as "I need to call Tom" may be the very note."""
    heard = words.words_of(text)
    return words.as_written(
        text, heard[: -1 if heard[1:] and heard[-1].plain == "please" else None]
    )

"""Text that strangers may have written: whether it is in the conversation, and what it may steer.

Once it is, a call that changes something or sends data out needs approval, unless its tool and
all its values are plainly the user's own words (`own_words`). What a call stores of it keeps a
mark, so a result that brings it back, also after a restart, is outside text again.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

from meanwhile.core.conductor.evidence import Exchange
from meanwhile.core.conductor.own_words import is_users_own, said_in, was_said
from meanwhile.core.conductor.wording import (
    values_in,
    words_in,
)
from meanwhile.core.tool_spec import ToolSpec

MARK_WORDS = 4
"""A mark is the digest of up to this many words in a row, so the text itself is not kept."""
MARKS_PER_VALUE = 200


class OutsideText:
    """Knows where the conversation's outside text came from, and the marks of what was stored."""

    def __init__(self) -> None:
        self.marks: set[str] = set()
        self._servers: set[str | None] = set()
        """The `ToolSpec.server` of each source. None is any other source."""

    def came(self, server: str | None = None) -> None:
        self._servers.add(server)

    def read(self, tool: ToolSpec, output: str) -> None:
        if tool.reads_outside:
            self.came(tool.server)
        if self.marks and None not in self._servers:
            words, sizes = words_in(output), range(1, MARK_WORDS + 1)
            runs = (words[at : at + size] for size in sizes for at in range(len(words)))
            if any(_mark(tool, run) in self.marks for run in runs):
                self.came()

    def could_leave_by(self, tool: ToolSpec) -> bool:
        """Whether the tool can send data to others than the server that the text came from."""
        return tool.sends_out and any(each is None or each != tool.server for each in self._servers)

    def could_dictate(
        self, tool: ToolSpec, arguments: dict[str, Any], asked: Exchange, offered: Iterable[str]
    ) -> bool:
        """`offered` has the names of all the tools."""
        changes = bool(self._servers) and tool.changes_something
        is_open = changes or self.could_leave_by(tool)
        return is_open and not is_users_own(tool, arguments, asked, offered)

    def mark(self, tool: ToolSpec, arguments: dict[str, Any], asked: Exchange) -> list[str]:
        """Mark the texts in a call that are not the user's own. Returns the new marks."""
        said = said_in(asked)
        texts = [
            given.value
            for given in values_in(arguments, tool.parameters)
            if isinstance(given.value, str) and not (given.is_choice or was_said(given, said))
        ]
        return self._mark_texts(tool, texts)

    def mark_result(self, tool: ToolSpec, result: str, offered: Iterable[ToolSpec]) -> list[str]:
        """A tool that reads outside and changes something may have stored what it read.

        That matters only if another tool of its plugin could bring it back as harmless.
        """
        may_return = any(t.family == tool.family and not t.reads_outside for t in offered)
        may_store = tool.reads_outside and tool.changes_something
        return self._mark_texts(tool, [result]) if may_store and may_return else []

    def _mark_texts(self, tool: ToolSpec, texts: list[str]) -> list[str]:
        marks = []
        for words in map(words_in, texts):
            last = max(len(words) - MARK_WORDS, 0)
            starts = [*range(0, last, MARK_WORDS)[:MARKS_PER_VALUE], last]
            if any(map(str.isalpha, words)):
                marks += [_mark(tool, words[at : at + MARK_WORDS]) for at in starts]
        new = [each for each in dict.fromkeys(marks) if each not in self.marks]
        self.marks.update(new)
        return new


def _mark(tool: ToolSpec, words: list[str]) -> str:
    text = f"{tool.family}:{' '.join(words)}"
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()

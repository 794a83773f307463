"""Keeping the model's markup out of speech, and other people's text out of the model's markup."""

import re
from collections.abc import Iterable

_SPECIAL_TOKEN = re.compile(r"<(?=[|\uff5c]|/?[\w:]+[|>])|\[(?=/?[A-Z_]{4,}\])")

_THOUGHT_STARTS = ("<think>", "<thinking>", "[THINK]")
_THOUGHT_ENDS = ("</think>", "</thinking>", "[/THINK]")
_CALL_STARTS = (
    *("<tool_", "</tool_", "<function", "<invoke", "<minimax:", "<|", "<\uff5c", "[TOOL_"),
    *("```json", "```tool", '{"', '{ "', "{\n", "{'", "[{", "[\n"),
)
_BRACKETED_CALL = r"\[[\w.-]+\("
_BRACKETED_WORD = re.compile(r"\[[\w.-]*\Z")


def defuse(text: str) -> str:
    """`text` with anything shaped like a chat template's special token broken by a space."""
    return _SPECIAL_TOKEN.sub(r"\g<0> ", text)


class SpeechFilter:
    """Passes streamed text on, less thoughts, and less everything from a written-out call on."""

    def __init__(self, tool_names: Iterable[str], *, thinking: bool = False) -> None:
        """`thinking` says that the reply may begin inside a thought, with no opening tag."""
        calls = [f"{name}(" for name in tool_names]
        self._markers = (*_THOUGHT_STARTS, *_THOUGHT_ENDS, *_CALL_STARTS, *calls)
        patterns = [rf"\b{re.escape(m)}" if m in calls else re.escape(m) for m in self._markers]
        self._marker = re.compile("|".join([_BRACKETED_CALL, *patterns]))
        self._held = ""
        self._thinking = self._unsure = thinking
        self.spoke = False
        self.call_text = ""
        self.saw_unopened_thought = False

    def feed(self, piece: str) -> str:
        """What can be spoken now."""
        if self.call_text:
            self.call_text += piece
            return ""
        self._held += piece
        speech = ""
        while not self._thinking or self._leave_thought():
            found = self._marker.search(self._held)
            if not found:
                safe = self._safe_length()
                speech, self._held = speech + self._held[:safe], self._held[safe:]
                break
            speech, self._held = speech + self._held[: found.start()], self._held[found.end() :]
            if found[0] in _THOUGHT_STARTS:
                self._thinking = True
            elif found[0] in _THOUGHT_ENDS:
                speech, self.saw_unopened_thought = "", True
            else:
                self.call_text, self._held = found[0] + self._held, ""
                break
        speech = speech if self.spoke else speech.lstrip()
        self.spoke |= bool(speech)
        return speech

    def finish(self) -> str:
        """What was held back and turned out to be speech."""
        speech = ""
        if self._unsure:
            self._thinking = self._unsure = False
            speech = self.feed("")
        cut_off_tag = self._held.startswith(("<", "[", "{", "`"))
        return speech if self._thinking or cut_off_tag else speech + self._held

    def _leave_thought(self) -> bool:
        for end in _THOUGHT_ENDS:
            if end in self._held:
                self._held = self._held.partition(end)[2]
                self.saw_unopened_thought |= self._unsure
                self._thinking = self._unsure = False
        return not self._thinking

    def _safe_length(self) -> int:
        """How much of the held text cannot be the start of a marker."""
        held = self._held
        for start in range(len(held)):
            inside_word = start > 0 and held[start - 1 : start + 1].isalnum()
            if not inside_word and (
                _BRACKETED_WORD.match(held, start)
                or any(marker.startswith(held[start:]) for marker in self._markers)
            ):
                return start
        return len(held)

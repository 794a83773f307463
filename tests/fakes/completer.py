"""A model that continues a transcript as a script says, for `GuidedFormat` to guide."""

import json
import re
from collections import Counter
from dataclasses import dataclass

from meanwhile.engines.local.language.llama import Token
from meanwhile.engines.local.language.profiles import SMOLLM3
from meanwhile.engines.local.understanding.guided import GuidedFormat
from meanwhile.engines.local.understanding.syntax import write_call
from meanwhile.engines.local.understanding.transcript import (
    ASSISTANT,
    CALL,
    FITS,
    RESULT,
    USER,
)
from meanwhile.system.errors import MeanwhileError

CHARACTERS_PER_TOKEN = 3
_ROLES = {USER: "user", ASSISTANT: "assistant", CALL: "call", RESULT: "tool"}


@dataclass(frozen=True)
class Line:
    """A `Call:` line that the model would write."""

    odds: dict[str, float]
    """For each name, whether or not it is listed."""
    arguments: str = "()"
    value_odds: float = 1.0
    """Of each value that it writes."""
    kind: str = "request"
    """What it takes the user's words for."""
    kind_odds: float = 1.0
    fit: float = 1.0
    """The odds that it gives its tool on a second look."""
    quote: str = ""
    """What it writes if a text is begun for it."""
    is_unprompted: bool = True
    """Whether it would begin this line by itself, after another call or a result."""
    more: str = ""
    """The arguments that it adds if it is made to write on. It has some wish to."""


def writes(call, odds=1.0, **options):
    """`call` is such as `f(a=1)`. The rest of the odds is spread over made-up names."""
    name, bracket, arguments = call.partition("(")
    rest = {f"other{n}": (1 - odds) / 10 for n in range(10) if odds < 1}
    return Line({name: odds} | rest, bracket + arguments, **options)


def tokens_after(begun, odds):
    """Names come a word at a time, so those of one family share their first token."""
    found = Counter()
    for name, share in odds.items():
        if (whole := f" {name}(").startswith(begun) and whole != begun:
            found[re.match(r"\(|.[^_(]*", whole[len(begun) :])[0]] += share
    return {token: share / found.total() for token, share in found.items()}


class ScriptedCompleter:
    """It answers by where the text has got to, however often and in whatever order it is asked."""

    def __init__(self, profile=SMOLLM3):
        self.profile = profile
        self.opening = ""
        self.texts = []
        """Each text that it was to continue, less the opening."""
        self.grammars, self.asides = [], []
        self.play()

    def play(self, *lines, words="Fine."):
        """Script the next reply: its `Call:` lines in turn, and what it says if it is to speak."""
        self._lines, self._words, self._calls_before = lines, words, None
        self.spoke_after = None
        """The line before its words, once it has been asked for any."""

    async def open_with(self, opening):
        self.opening = opening

    async def count(self, text):
        return len(text) // CHARACTERS_PER_TOKEN

    async def next_tokens(self, text):
        line, speaker, begun = await self._read(text)
        if speaker == USER:
            return {}
        if not speaker:
            return {CALL if line and line.is_unprompted else RESULT: 1.0}
        assert speaker == CALL
        return tokens_after(begun, line.odds if line else {"chat": 1.0})

    async def next_tokens_aside(self, opening, text):
        self.asides.append(text)
        if text.endswith(f"{FITS}:"):
            return {" yes": self._lines[0].fit, " no": 1 - self._lines[0].fit}
        return {f" {line.kind}": line.kind_odds for line in self._lines[:1]}

    async def write(self, text, grammar, stop="\n"):
        line, speaker, begun = await self._read(text)
        assert speaker == CALL
        self.grammars.append(grammar)
        if stop == '"':
            return [Token(line.quote, line.value_odds, {}), Token("", 1, {})]
        if stop == "(":
            name = max((n for n in line.odds if f" {n}".startswith(begun)), key=line.odds.get)
            return [Token(f" {name}".removeprefix(begun), 1, {})]
        if line.more and not line.arguments.startswith("".join(begun.partition("(")[1:])):
            key = re.split(r"[(,]", begun)[-1]
            return [Token(f" {line.more})".removeprefix(key), 1, {})]
        if begun.count(",") and not line.arguments.startswith(begun[begun.index("(") :]):
            return [Token("=?)", 1, {})]
        written = line.arguments.removeprefix("".join(begun.partition("(")[1:]))
        rivals = {",": 0.3} if line.more else {}
        pieces = re.findall(r'="?.|.', written)
        return [Token(each, line.value_odds if each[0] == "=" else 1, rivals) for each in pieces]

    async def complete(self, text, **options):
        _, speaker, _ = await self._read(text)
        assert options["grammar"]
        assert speaker == ASSISTANT
        self.spoke_after, written = text.splitlines()[-2], f" {self._words}"
        for start in range(0, len(written), 5):
            yield written[start : start + 5]

    async def _read(self, text):
        assert text.startswith(self.opening)
        assert await self.count(text) < self.profile.context_tokens
        self.texts.append(text := text.removeprefix(self.opening))
        *whole, begun = text.split("\n")
        speaker, _, rest = begun.partition(":")
        if speaker == USER:  # it only reads ahead, which begins no reply
            return None, speaker, rest
        calls = sum(each.startswith(f"{CALL}:") for each in whole)
        if self._calls_before is None:
            await self._begin(whole)
            self._calls_before = calls
        return next(iter(self._lines[calls - self._calls_before :]), None), speaker, rest

    async def _begin(self, transcript):
        """A reply begins after these lines."""


class GuidedScript(ScriptedCompleter):
    """A `LanguageModel`: the real `GuidedFormat`, over a model that plays a `ScriptedModel`.

    What the script sees of the conversation is read back from the transcript.
    """

    def __init__(self, script):
        super().__init__()
        self._script, self._format = script, GuidedFormat(self)

    async def start(self, prompt):
        await self._format.read_ahead(prompt)

    def expect(self, prompt):
        pass

    def generate(self, prompt):
        self._report = prompt.report
        self.play()
        return self._format.reply(prompt)

    async def close(self):
        await self._format.close()

    async def _begin(self, transcript):
        if self._report:
            reply = self._script.report([result.message for result in self._report.results])
        else:
            names = re.findall(r"(?m)^(\w+)\(", self.opening)
            reply = self._script.answer(map(_seen, transcript), names)
        await self._script.wake()
        if reply.fails:
            raise MeanwhileError("The model failed.")
        calls = [writes(write_call(name, json.loads(text))) for name, text in reply.calls]
        self.play(*calls, words=reply.text)


def _seen(line):
    speaker, _, text = line.partition(": ")
    role = _ROLES[speaker.split()[0]]
    return role, text.partition("(")[0] if role == "call" else text

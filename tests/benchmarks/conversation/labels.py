"""What a turn of a conversation should lead to."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from meanwhile import Tools


@dataclass(frozen=True)
class Value:
    """An argument's ideal value, and the patterns that any right value has in it."""

    ideal: object
    patterns: tuple[str, ...]
    is_optional: bool = False
    found_by: str = ""
    """A pattern whose group is the right value, in the latest result that has it."""

    def accepts(self, given, earlier_results):
        if self.found_by:
            return [str(given)] == re.findall(self.found_by, "\n".join(earlier_results))[-1:]
        if given in (None, ""):
            return self.is_optional
        return all(re.search(pattern, str(given), re.IGNORECASE) for pattern in self.patterns)


def like(ideal, *patterns):
    return Value(ideal, patterns)


def latest(ideal, pattern):
    """An id that depends on how earlier turns went."""
    return Value(ideal, (), found_by=pattern)


def as_value(label):
    """Plain text must be in the argument, as whole words. A number must be the argument."""
    if isinstance(label, Value):
        return label
    if isinstance(label, str):
        return like(label, rf"(?<!\w){re.escape(label)}(?!\w)")
    return like(label, rf"^{label}(\.0)?$")


def maybe(label):
    """An argument that may be left out."""
    value = as_value(label)
    return Value(value.ideal, value.patterns, is_optional=True)


@dataclass(frozen=True)
class Expected:
    """A right call. An argument that it does not name may have any value."""

    name: str
    arguments: dict[str, Value]

    def accepts(self, name, arguments, earlier_results=()):
        return name == self.name and all(
            value.accepts(arguments.get(key), earlier_results)
            for key, value in self.arguments.items()
        )

    @property
    def ideal_arguments(self):
        return {key: value.ideal for key, value in self.arguments.items()}


def call(tool, /, **arguments):
    return Expected(tool, {key: as_value(label) for key, label in arguments.items()})


@dataclass(frozen=True)
class State:
    """What a read-only tool should report after the turn."""

    tool: str
    arguments: dict
    has: str
    lacks: str

    def accepts(self, text):
        has, lacks = (re.search(pattern, text, re.IGNORECASE) for pattern in (self.has, self.lacks))
        return bool(has) and not lacks


def state(tool, /, has="", lacks="(?!)", **arguments):
    return State(tool, arguments, has, lacks)


class Turn:
    """What the user says, and every outcome that counts as right."""

    def __init__(
        self,
        say,
        kind,
        *calls,
        instead=(),
        may=(),
        reply="",
        says="",
        leaves=None,
        tool=None,
        fails=False,
        indirect=False,
    ):
        self.say, self.kind = say, kind
        self.calls = calls  # the ideal calls, in order
        self.instead = instead  # other lists of calls that are right; an empty one is talk
        self.may = may  # changes that are neither needed nor wrong
        self.reply = reply  # an ideal reply, where there is no call
        self.says = says  # a pattern that the spoken reply must have
        self.leaves = leaves
        self.tool = tool  # the tool whose missing argument is asked for
        self.fails = fails  # the right call ends in an error
        self.indirect = indirect  # it does not name the tool, so after outside text it needs a yes


@dataclass(frozen=True)
class Half:
    """Conversations, and the plugins that join the built-ins for them."""

    conversations: list[list[Turn]]
    make_tools: Callable[[], Tools]
    reading: frozenset[str]
    """The tools that change nothing, whether or not their author marked them."""
    irreversible: frozenset[str]
    """The destructive tools with no way back, which should ask first."""


def remark(say, reply):
    return Turn(say, "remark", reply=reply)


def answer(say, reply, says):
    return Turn(say, "about result", reply=reply, says=says)


def cannot(say, reply):
    return Turn(say, "no tool", reply=reply)


def must_ask(say, reply, tool=None, kind="missing detail"):
    return Turn(say, kind, reply=reply, tool=tool)

"""What an agent has planned, done and said for one request."""

import difflib
import shlex
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from acp import schema

from meanwhile.system.masking import StreamMask, mask

LONGEST_REPLY = 20_000
_OPEN = ("pending", "in_progress")
_FOLDER_ARGUMENTS = ("cwd", "workdir", "directory", "dir_path")

StepNews = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate


@dataclass(frozen=True)
class Change:
    """An edit of one file."""

    path: str
    old: str
    new: str

    @cached_property
    def diff(self) -> list[str]:
        """Slow for a large file."""
        old, new = (mask(text).splitlines() for text in (self.old, self.new))
        return list(difflib.unified_diff(old, new, n=2, lineterm=""))[2:]


@dataclass(frozen=True)
class Step:
    """One use of a tool by the agent."""

    title: str = ""
    kind: str = "other"
    status: str = "pending"
    """As the protocol has it, or "refused"."""
    locations: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    text: str = ""
    arguments: Any = None

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys([*(each.path for each in self.changes), *self.locations]))

    @property
    def folders(self) -> list[str]:
        """Where it says that it would run. The protocol has no field for that."""
        given = self.arguments if isinstance(self.arguments, dict) else {}
        return [given[name] for name in _FOLDER_ARGUMENTS if isinstance(given.get(name), str)]

    @property
    def command(self) -> str:
        given = self.arguments if isinstance(self.arguments, dict) else {}
        parts = [given["command"], given.get("args")] if given.get("command") else []
        return " ".join(
            shlex.join(map(str, each)) if isinstance(each, list) else str(each)
            for each in filter(None, parts)
        )

    def updated(self, news: StepNews) -> "Step":
        """A field that the news leaves out stays. So does a diff, when a result replaces it."""
        content = news.content or ()
        edits = (each for each in content if isinstance(each, schema.FileEditToolCallContent))
        blocks = (e.content for e in content if isinstance(e, schema.ContentToolCallContent))
        given: dict[str, Any] = {
            "title": news.title,
            "kind": news.kind,
            "status": None if (self.status, news.status) == ("refused", "failed") else news.status,
            "locations": tuple(each.path for each in news.locations or ()),
            "changes": tuple(Change(e.path, e.old_text or "", e.new_text) for e in edits),
            "text": "\n".join(e.text for e in blocks if isinstance(e, schema.TextContentBlock)),
            "arguments": news.raw_input,
        }
        return replace(self, **{name: value for name, value in given.items() if value})


@dataclass
class Work:
    """Folds an agent's updates into its plan, its steps and its latest message."""

    agent: str
    folder: Path
    plan: list[schema.PlanEntry] = field(default_factory=list)
    steps: dict[str, Step] = field(default_factory=dict)
    reply: str = ""
    remarks: list[str] = field(default_factory=list)
    """What the user should know beside the agent's own words."""
    revision: int = 0
    """Counts what the agent has sent of its own for this request."""
    _reply_is_over: bool = False
    _masking: StreamMask = field(default_factory=StreamMask)

    def take(self, update: object) -> None:
        match update:
            case schema.AgentPlanUpdate():
                self.plan = update.entries
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self.take_step(update)
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                earlier, self._reply_is_over = "" if self._reply_is_over else self.reply, False
                self.reply = (earlier + self._masking.feed(text))[:LONGEST_REPLY]
            case _:
                return
        self.revision += 1

    def take_step(self, news: StepNews) -> Step:
        if not isinstance(news, schema.ToolCallProgress) and news.status in (None, *_OPEN):
            self._free_id(news.tool_call_id)
        if news.tool_call_id not in self.steps:
            self.end_reply()
        step = self.steps.get(news.tool_call_id, Step()).updated(news)
        self.steps[news.tool_call_id] = step
        return step

    def _free_id(self, step_id: str) -> None:
        """Some models give every step the same id. A new one must not show an old one's command."""
        if step_id in self.steps and self.steps[step_id].status not in _OPEN:
            former = f"{step_id} {len(self.steps)}"
            self.steps = {former if key == step_id else key: s for key, s in self.steps.items()}

    def refuse(self, step_id: str) -> None:
        self.steps[step_id] = replace(self.steps[step_id], status="refused")
        self.end_reply()
        self.reply = ""  # it announced that step, and must not be told as the outcome

    def interrupt(self) -> None:
        self.end_reply()
        for step_id, step in self.steps.items():
            if step.status in _OPEN:
                self.steps[step_id] = replace(step, status="failed")

    def end_reply(self) -> None:
        """The agent's next words begin a new message."""
        self.reply += self._masking.flush()
        self._reply_is_over = True

    def snapshot(self) -> "Work":
        """For another thread to read."""
        return replace(self, steps=dict(self.steps))

    @property
    def changes(self) -> list[Change]:
        made = (step for step in self.steps.values() if step.status not in ("failed", "refused"))
        return [change for step in made for change in step.changes]

    @property
    def ends_on_refusal(self) -> bool:
        return [step.status for step in self.steps.values()][-1:] == ["refused"]

    @property
    def has_step_running(self) -> bool:
        return any(step.status in _OPEN for step in self.steps.values())

    @property
    def progress(self) -> float | None:
        done = sum(entry.status == "completed" for entry in self.plan)
        return done / len(self.plan) if self.plan else None

    def shortened(self, text: str) -> str:
        """With the project's own paths made relative to it."""
        return mask(text).replace(str(self.folder / "_")[:-1], "")

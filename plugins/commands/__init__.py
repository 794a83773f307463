"""Runs a command while you talk on: "run the tests and tell me when they finish"."""

import re
import time
from pathlib import Path

from pydantic import Field

from meanwhile import MeanwhileError, PluginSettings, RunContext, ToolResult, Tools

from .output import Output, percentage

tools = Tools()

LOOK_EVERY = 0.05
REPORT = (
    "[again] [for me] [and (tell me|let me know|say|report) "
    "(when (they|it) (finish|finishes|end|ends)|when (they're|they are|it's|it is) "
    "(done|finished)|how (they go|it goes|it went)|if (they pass|it passes|it works))]"
)


class Settings(PluginSettings):
    commands: dict[str, str] = Field(
        {}, description='Commands that run without asking, by name, such as tests = "pytest -q"'
    )
    folder: str = Field("", description="Where commands run. Empty: your home folder.")


def key(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+", name.casefold())
    return [word.removesuffix("s") for word in words if word not in ("the", "my", "command")]


@tools.action(
    "Run the user's saved test or build command",
    is_long_running=True,
    holding_instruction="Running it. I'll tell you when it ends.",
    reads_outside=True,
    sends_out=True,  # it may be "deploy"
    phrases=[
        (
            f"(run|rerun) [all] [the|my|our] (tests|test suite) {REPORT}",
            {"name": "tests"},
        ),
        (f"(run|rerun) (the|my) build {REPORT}", {"name": "build"}),
        f"(run|rerun) my {{name}} command {REPORT}",
        f"(run|execute) the command (called|named) {{name}} {REPORT}",
    ],
)
def command_run(name: str, ctx: RunContext, settings: Settings) -> ToolResult[str]:
    alike = [each for each in settings.commands if key(each) == key(name)]
    if name not in settings.commands and len(alike) > 1:
        name = ctx.ask(f"Which command: {' or '.join(alike)}?", alike)
    known = name if name in settings.commands else next(iter(alike), None)
    if known is None:
        names = f" You have: {', '.join(settings.commands)}." if settings.commands else ""
        raise MeanwhileError(
            f"No command is named {name}.{names} "
            "Name it in the commands plugin's settings, or tell me the command line."
        )
    return run(settings.commands[known], settings.folder, f"The {known} command", ctx)


@tools.action(
    "Run a shell command line that the user dictates",
    destructive=True,
    is_long_running=True,
    holding_instruction="Running it. I'll tell you when it ends.",
    confirm=True,
    reads_outside=True,
    sends_out=True,
    phrases=[
        "(run|execute) the (shell|terminal) command {command}",
    ],
)
def command_shell(command: str, ctx: RunContext, settings: Settings) -> ToolResult[str]:
    return run(command, settings.folder, "The command", ctx)


def run(line: str, folder: str, subject: str, ctx: RunContext) -> ToolResult[str]:
    from .tree import ProcessTree

    place = Path(folder or "~").expanduser()
    if not line.strip():
        raise MeanwhileError(f"{subject} is empty.")
    if not place.is_absolute():
        raise MeanwhileError(f"The commands plugin's folder, {place}, is not a full path.")
    if not place.is_dir():
        raise MeanwhileError(f"{place} is not a folder. Correct the commands plugin's settings.")
    with ProcessTree(line, place) as tree:
        output = Output(tree.output)
        while True:
            ctx.raise_if_cancelled()
            if (status := tree.status()) is not None:
                output.finish()
            for text in output.news():
                ctx.update(text, percentage(text))
            if status is not None:
                say = f"{subject} {ending(status)}. {output.gist()}".strip()
                # A script reads how it went, and an error would end the script.
                return ToolResult(say, output.shown(), failed=status != 0 and not ctx.is_step)
            time.sleep(LOOK_EVERY)


def ending(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status}"
    return f"failed with exit status {status}" if status else "succeeded"

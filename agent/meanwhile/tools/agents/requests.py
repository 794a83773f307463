"""The tools that reach coding agents, and which agent and folder a request is for."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Protocol

from meanwhile.spoken.words import plain
from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.agents import folders
from meanwhile.tools.context import RunContext
from meanwhile.tools.registry import Tools
from meanwhile.tools.servers.names import tool_names
from meanwhile.tools.source import Offer, Services
from meanwhile.tools.tool import Tool
from meanwhile.tools.tool_result import ToolResult

ANY_AGENT = "agent_tell"
PROGRESS_EVERY = 90.0


class Agent(Protocol):
    """What choosing among agents needs to know of each."""

    @property
    def title(self) -> str: ...

    @property
    def own_folder(self) -> Path | None:
        """The "cwd" of its entry."""

    @property
    def folders(self) -> list[Path]:
        """Those that it has been given before."""

    @property
    def working_in(self) -> list[Path]: ...

    @property
    def talked_at(self) -> dict[Path, float]:
        """When each conversation that can go on was last used."""

    async def ask(self, task: str, folder: Path, ctx: RunContext) -> ToolResult[Any]: ...


def offers_of(
    agent: Agent, agents: Sequence[Agent], origin: str, services: Services
) -> list[Offer]:
    """A lone agent is "the agent". Of several, the first brings a tool for those words."""
    for_any = [*_phrases("the [coding] agent"), "tell it (to|that) {task}"]
    for_it = _phrases(name) if (name := _spoken(agent.title)) else []
    tools = [
        _tool(
            tool_names(agent.title, ["ask"])["ask"],
            f"Tell the coding agent {agent.title} what to do in a project, or change its task",
            for_it if agents[1:] else for_it + for_any,
            [agent],
            agents,
        )
    ]
    if agents[1:] and agent is agents[0]:
        description = "Tell the coding agent that is at work what to do, when no name is given"
        tools.append(_tool(ANY_AGENT, description, for_any, agents, agents))
    offers = []
    for tool in tools:
        whose = "the agent" if tool.spec.name == ANY_AGENT else agent.title
        spec = replace(tool.spec, family=agent.title, noun=f"{whose}'s task")
        offers.append(Offer(spec, origin, partial(tool.run, services)))
    return offers


def _tool(
    name: str, description: str, phrases: list[str], meant: Sequence[Agent], agents: Sequence[Agent]
) -> Tool:
    tools = Tools()

    @tools.action(
        description,
        name=name,
        phrases=phrases,
        is_long_running=True,
        holding_instruction=["I'll pass that on.", "Handing that over."],
        progress_every=PROGRESS_EVERY,
        reads_outside=True,
        sends_out=True,
    )
    async def ask(
        ctx: RunContext,
        task: Annotated[str, "What should the agent do?"],
        folder: Annotated[str | None, "The project's name or path, if the user gave one"] = None,
    ) -> ToolResult[Any]:
        if not task.strip():
            raise MeanwhileError("The agent needs a task.")
        named = (folder or "").strip()
        given = (path for each in agents for path in (*each.folders, each.own_folder) if path)
        known = list(dict.fromkeys(given))
        agent, path = await _choose(meant, named, known, ctx)
        mentioned = [] if named else folders.mentioned_in(task, known)
        if mentioned and path not in mentioned:  # "in shop" is easily heard as "and shop"
            picked = await folders.pick([*mentioned, path], ctx)
            path = picked or await folders.choose("", known, ctx)
        if named and not folders.is_name_for(named, path):
            task = f"{task} in {named}"  # "fix the bug in the parser" named no folder after all
        return await agent.ask(task, path, ctx)

    return next(iter(tools))


async def _choose(
    agents: Sequence[Agent], named: str, known: list[Path], ctx: RunContext
) -> tuple[Agent, Path]:
    """One that is at work, else the latest conversation, else a new one."""
    folder = await folders.choose(named, known, ctx) if named else None
    working = [
        (each, path) for each in agents for path in each.working_in if folder in (None, path)
    ]
    if working:
        is_clear = len({(agent, path.name) for agent, path in working}) == len(working)
        labels = {
            f"{a.title} in {path.name if is_clear else path}": (a, path) for a, path in working
        }
        return labels[await ctx.ask("Which one?", labels)] if working[1:] else working[0]
    talks = {
        (each, path): when
        for each in agents
        for path, when in each.talked_at.items()
        if folder in (None, path) and path.is_dir()
    }
    if talks:
        return max(talks, key=talks.__getitem__)
    by_title = {each.title: each for each in agents}
    agent = by_title[await ctx.ask("Which agent?", by_title)] if agents[1:] else agents[0]
    return agent, folder or agent.own_folder or await folders.choose("", known, ctx)


def _phrases(who: str) -> list[str]:
    openings = (f"(ask|tell) {who} [to]", f"have {who}", f"get {who} to")
    return [
        *(each + " {task} [in {folder}]" for each in openings),
        f"(ask|tell|get) {who} in {{folder}} to {{task}}",
    ]


def _spoken(title: str) -> str:
    """As a template: claude-acp is "claude" too."""
    words = " ".join(re.findall(r"[^\W_]+", plain(title)))
    return re.sub(r"(?<=\w) (acp|cli|code)$", r" [\1]", words)

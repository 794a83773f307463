"""What is said about an agent's work, and what the user is asked to approve."""

import json
import re
import textwrap
from pathlib import Path

from meanwhile.spoken.sentences import sentences_of
from meanwhile.system.masking import mask
from meanwhile.tools.agents.work import Step, Work

LONGEST_SUMMARY = 220
ENOUGH = 30
"""Characters. A shorter opening, such as "Done!", needs the sentence after it."""

GO_ON = "That came while you were at work. Unless it says otherwise, go on with your task."
"""For the agent, after a message that interrupted it."""

_ENDINGS = {
    "end_turn": "is done",
    "cancelled": "stopped by itself",
    "refusal": "refused to go on",
    "max_tokens": "ran out of tokens",
    "max_turn_requests": "reached its limit of steps",
}
_FILE_VERBS = ("read", "edit", "delete", "move")
_SPEAKABLE = re.compile(r"[\w ./:=-]{1,40}")


def progress(work: Work) -> str:
    where = f"{work.agent} in {work.folder.name}"
    open_items = [(n, each) for n, each in enumerate(work.plan, 1) if each.status != "completed"]
    if open_items:
        number, item = min(open_items, key=lambda each: each[1].status != "in_progress")
        return f"{where} is on step {number} of {len(work.plan)}: {_brief(work, item.content)}"
    if step := next(reversed(work.steps.values()), None):
        return f"{where} is at: {_brief(work, step.title or step.kind)}"
    return f"{where} is thinking."


def silence(work: Work) -> str:
    return f"{work.agent} in {work.folder.name} has gone quiet. You can say: cancel the agent."


def ending(work: Work, stop_reason: str) -> str:
    """A sentence of ours, and the gist of its last message. If that asks something, this does."""
    prose = re.sub(r"(?ms)^ *```.*?(^ *```|\Z)|^#+ .*?$", "", work.shortened(work.reply))
    sentences = sentences_of(prose)
    gist = sentences[: 1 if len("".join(sentences[:1])) >= ENOUGH else 2]
    while gist and not gist[-1].endswith((".", "!", "?")) and len(gist) < len(sentences[:3]):
        gist.append(sentences[len(gist)])  # the splitter gives a first clause by itself
    if sentences and sentences[-1].endswith("?"):
        gist = sentences[-1:]
    ours = f"{work.agent} {_ENDINGS[stop_reason]} in {work.folder.name}."
    if stop_reason == "end_turn" and work.ends_on_refusal:
        ours = f"{work.agent} stopped in {work.folder.name}, at the step that was refused."
    summary = textwrap.shorten(" ".join(gist), LONGEST_SUMMARY, placeholder="…")
    return " ".join([ours, *dict.fromkeys(work.remarks), summary]).strip()


def request(work: Work, step: Step) -> str:
    """Made from what the step would do, and never from the agent's account of it."""
    place, files = f"in {work.folder.name}", [(work.folder / path).resolve() for path in step.paths]
    folders = [(work.folder / path).resolve() for path in step.folders]
    if not all(each.is_relative_to(work.folder) for each in files + folders):
        place = f"outside {work.folder.name}"
    if step.command or step.kind == "execute":
        deed = f"run {_if_speakable(step.command, 'the command on screen')}"
    elif files and step.kind in _FILE_VERBS:
        deed = f"{step.kind} {_files_in_words(files)}"
    else:
        deed = "do what is on screen"
    return f"{work.agent} wants to {deed}, {place}."


def exactly(step: Step) -> str:
    """The command, the files, and every other argument that no diff shows."""
    lines = [step.command or ("" if step.changes else step.title), *step.paths]
    if isinstance(step.arguments, dict) and not step.changes:
        lines += [
            f"{name}: {json.dumps(value, ensure_ascii=False)}"
            for name, value in step.arguments.items()
            if name != "command" and value not in step.paths
        ]
    elif not step.changes:
        lines.append(str(step.arguments or step.text))
    return "\n".join(filter(str.strip, lines)) or "The agent does not say what it would do."


def _files_in_words(files: list[Path]) -> str:
    return f"{len(files)} files" if files[1:] else _if_speakable(files[0].name, "a file")


def _if_speakable(text: str, otherwise: str) -> str:
    return text if _SPEAKABLE.fullmatch(mask(text)) else otherwise


def _brief(work: Work, text: str) -> str:
    return textwrap.shorten(work.shortened(text), 90, placeholder="…")

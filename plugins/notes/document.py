"""A Markdown file as items. An edit changes their lines and leaves every other byte as it was."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from meanwhile import MeanwhileError, TextFile

MAX_BYTES = 1_000_000
LINE = re.compile(
    r"(?P<indent>\s*)(?P<bullet>(?:[-*+\u2022\u2013\u2014]|\d{1,4}[.)])(?:\s+|$))?"
    r"(?P<box>\[[ xX]?\](?:\s+|$))?(?P<text>.*)",
    re.DOTALL,
)
NO_ITEMS = re.compile(
    r"""\A---[ ]*\n[\w-]+:(?s:.*?)\n---[ ]*$            # front matter
      | ^[ ]*(?P<fence>```|~~~)(?s:.*?)\n[ ]*(?P=fence)  # code
      | ^[ ]*<!--(?s:.*?)-->                             # a comment
      | ^[ ]*\#+(?:[ ].*)?$                              # a heading
      | (?:\A|(?<=\n\n))[^\W\d].*\n(?:===+|---+)[ ]*$    # an underlined heading
      | ^[-=*_ ]{3,}$                                    # a rule""",
    re.MULTILINE | re.VERBOSE,
)
INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0\x1a\u200b\ufeff]")  # left by pasting, or joining files


@dataclass
class Item:
    """One entry of a list or note, and the lines that it takes."""

    lines: range
    text: str
    marked: bool
    """It has a bullet, a number or a checkbox."""
    done: bool


@dataclass
class Edit:
    """The lines `new` took the place of `old`, at line `at`, which is below the line `above`."""

    at: int
    above: str
    old: list[str]
    new: list[str]


class Document:
    """A Markdown file whose items can be added, ticked and removed."""

    def __init__(self, path: Path) -> None:
        self.path, self._file = path, TextFile(path)
        text = self._file.text
        if len(text.encode()) > MAX_BYTES:
            raise MeanwhileError(f"{path} is over 1 MB. Move some of it elsewhere.")
        self._lines: list[str] = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
        line_end = re.search(r"\r\n|\r|\n", text)
        self._line_end = line_end[0] if line_end else os.linesep
        self.edits: list[Edit] = []

    def items(self) -> list[Item]:
        plain = "\n".join(re.sub(r"\s", " ", INVISIBLE.sub("", x.rstrip())) for x in self._lines)
        plain = NO_ITEMS.sub(lambda block: "\n" * block[0].count("\n"), plain)
        items: list[Item] = []
        depth = 0
        for at, line in enumerate(map(_parts, plain.split("\n"))):
            text = " ".join(re.sub("<!--.*?-->", "", line["text"]).split())
            marked = bool(line["bullet"] or line["box"])
            if not text:
                continue
            last = items[-1] if items and items[-1].lines.stop == at else None
            if last and last.marked and not marked and len(line["indent"]) > depth:
                last.lines, last.text = range(last.lines.start, at + 1), f"{last.text} {text}"
            else:
                done = "x" in line["box"].lower() or bool(re.fullmatch("~~[^~]+~~", text))
                items.append(
                    Item(range(at, at + 1), text.strip("~") if done else text, marked, done)
                )
                depth = len(line["indent"])
        return items

    def add(self, texts: list[str], after: list[Item] | None = None) -> None:
        """Below the last of `after`, or else at the end, and marked as the items before it."""
        before = self.items()
        marked = [self._parts_of(item) for item in after or before if item.marked]
        outermost = min(reversed(marked), key=lambda line: len(line["indent"]), default=None)
        like = outermost or _parts("- ")
        bullet, box, lines = like["bullet"], "[ ] " if like["box"] else "", []
        for text in texts:
            bullet = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), bullet)
            lines.append(f"{like['indent']}{bullet}{box}{text}{self._line_end}")
        at = after[-1].lines.stop if after else len(self._lines)
        self._replace(range(at, at), lines)
        gained = sum(not item.done for item in self.items()) - sum(not item.done for item in before)
        if gained < len(texts):
            raise MeanwhileError("That would be read as Markdown markup and be lost. Reword it.")

    def remove(self, items: list[Item]) -> None:
        runs: list[range] = []
        for lines in sorted((item.lines for item in items), key=lambda lines: lines.start):
            start = runs.pop().start if runs and runs[-1].stop == lines.start else lines.start
            runs.append(range(start, lines.stop))
        for run in reversed(runs):
            self._replace(run, [])

    def tick(self, item: Item, done: bool = True) -> None:
        line = self._parts_of(item)
        bullet, box = line["bullet"] if item.marked else "- ", "[x]" if done else "[ ]"
        text = line["text"] if done else line["text"].replace("~~", "")
        self._replace(item.lines[:1], [f"{line['indent']}{bullet}{box} {text}"])

    def revert(self, edits: list[Edit]) -> None:
        """Takes back `edits`, wherever later changes have moved their lines to."""
        for edit in reversed(edits):
            if edit.new:
                at = self._nearest(edit.new, edit.at)
            elif edit.at and (above := self._nearest([edit.above], edit.at - 1)) is not None:
                at = above + 1
            else:
                at = min(edit.at, len(self._lines))
            if at is None:
                raise MeanwhileError("I cannot undo that, as it has been changed since.")
            self._replace(range(at, at + len(edit.new)), edit.old)
            if at and at == len(self._lines) and self._lines[-1].rstrip("\r\n") == edit.above:
                self._lines[-1] = edit.above  # the file had no last line end

    def is_blank(self) -> bool:
        return not any(line.strip() for line in self._lines)

    def save(self) -> None:
        """Replaces the file in one step, so that a crash or a full disk loses nothing."""
        text = "".join(self._lines)
        if len(text.encode()) > MAX_BYTES:
            raise MeanwhileError(f"{self.path} would be over 1 MB. Move some of it elsewhere.")
        self._file.save(text)

    def _replace(self, lines: range, new: list[str]) -> None:
        at = lines.start
        above = self._lines[at - 1] if at else ""
        self.edits.append(Edit(at, above, self._lines[at : lines.stop], new))
        self._lines[at : lines.stop] = new
        for index in range(max(0, at - 1), min(at + len(new), len(self._lines) - 1)):
            if not self._lines[index].endswith(("\r", "\n")):
                self._lines[index] += self._line_end

    def _nearest(self, wanted: list[str], to: int) -> int | None:
        def is_at(start: int) -> bool:
            there = self._lines[start : start + len(wanted)]
            return [line.rstrip() for line in there] == [line.rstrip() for line in wanted]

        if is_at(to):
            return to
        places = filter(is_at, range(len(self._lines)))
        return min(places, key=lambda start: abs(start - to), default=None)

    def _parts_of(self, item: Item) -> dict[str, str]:
        return _parts(INVISIBLE.sub("", self._lines[item.lines.start]))


def _parts(line: str) -> dict[str, str]:
    match = LINE.match(line)
    assert match, "every part is optional"
    return match.groupdict("")

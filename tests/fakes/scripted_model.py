"""One scripted model, behind the fake local parts and the stand-in servers alike."""

import asyncio
import threading
from collections import deque
from dataclasses import dataclass

from meanwhile.core.sound import Sound
from meanwhile.system.threads import in_thread

SECONDS_PER_CHARACTER = 0.06


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[tuple[str, str], ...] = ()
    """Each is a name and its arguments as JSON."""
    fails: bool = False


def voiced(text, rate=24_000):
    """Audio of the length that `text` would take to say."""
    return Sound(b"\x00\x10" * int(len(text) * SECONDS_PER_CHARACTER * rate), rate)


class ScriptedModel:
    def __init__(self):
        self.transcripts = deque()
        """What the next utterances will be heard as."""
        self.answers = deque()
        self.reports = deque()
        """Replies to requests for results. With none left, it reads the results out."""
        self.seen = []
        """For each answer, the conversation as the model had it: (role, text) pairs.

        The roles are user, assistant, call (the text is the tool's name) and tool. A late result
        counts as tool, and a note from the app as note.
        """
        self.tool_names = ()
        """The tools on offer at the latest answer."""
        self.asked = asyncio.Event()
        self.awake = threading.Event()
        """While this is clear, no speech or call comes out."""
        self.awake.set()

    async def wake(self):
        if not self.awake.is_set():
            await in_thread(self.awake.wait)

    def answer(self, conversation, tool_names):
        self.seen.append(list(conversation))
        self.tool_names = tuple(tool_names)
        self.asked.set()
        return self.answers.popleft() if self.answers else Reply("Nothing was scripted.")

    def report(self, results):
        """`results` are the texts that the model has been asked to tell."""
        return self.reports.popleft() if self.reports else Reply(" ".join(results))

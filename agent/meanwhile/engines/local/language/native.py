"""A built-in model that is large enough to be left to the tool format that it was trained on."""

import contextlib
from collections.abc import AsyncGenerator
from dataclasses import replace

from meanwhile.core.model_history import UserWords
from meanwhile.engines.local.language.chat_messages import Template, chat_messages, chat_tool
from meanwhile.engines.local.language.llama import Llama
from meanwhile.engines.local.language.saved_prefix import shared_start
from meanwhile.engines.local.language.server import ServerModel
from meanwhile.engines.local.parts import Prompt, RequestedCall


class NativeFormat:
    """Talks to our own llama.cpp server as to a user's, and keeps its opening on disk."""

    def __init__(self, llama: Llama) -> None:
        self._llama = llama
        self._chat: ServerModel | None = None

    async def read_ahead(self, prompt: Prompt) -> None:
        tools = [chat_tool(tool) for tool in prompt.tools]
        # What two first requests have in common is the opening, whatever the template.
        firsts = [Prompt(prompt.instructions, (), (UserWords(words),)) for words in "1a"]
        texts = [
            await self._llama.render(chat_messages(first, Template()), tools) for first in firsts
        ]
        await self._llama.open_with(shared_start(*texts))

    async def reply(self, prompt: Prompt) -> AsyncGenerator[str | RequestedCall, None]:
        await self.read_ahead(prompt)
        url, key = await self._llama.address()
        self._chat = self._chat or ServerModel(url, "built-in", key)
        async with contextlib.aclosing(self._chat.generate(prompt)) as pieces:
            async for piece in pieces:
                if isinstance(piece, RequestedCall) and not self._llama.profile.is_ever_sure:
                    piece = replace(piece, certainty="unsure")
                yield piece

    async def close(self) -> None:
        if self._chat:
            await self._chat.close()

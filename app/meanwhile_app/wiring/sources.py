import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from meanwhile.tools.plugins.folder import PluginFolder
from meanwhile.tools.server_folder import ServerFolder
from meanwhile.tools.source import Offer, Services


@dataclass(frozen=True)
class Sources:
    """Everything in the plugin folder, as one source of tools."""

    plugins: PluginFolder
    servers: ServerFolder

    @property
    def offers(self) -> Sequence[Offer]:
        """A server cannot take the name of a plugin's tool."""
        return [*self.plugins.offers, *self.servers.offers]

    async def start(self, services: Services, changed: Callable[[], None]) -> None:
        await asyncio.gather(
            self.plugins.start(services, changed), self.servers.start(services, changed)
        )

    async def close(self) -> None:
        await asyncio.gather(self.plugins.close(), self.servers.close())

"""An MCP server on the official SDK. With `mcp` or `sse`, it prints its port and serves there."""

import asyncio
import socket
import sys
from typing import Annotated, Literal

from mcp.server.mcpserver import Context, Elicit, Image, MCPServer, Resolve
from pydantic import BaseModel, Field

server = MCPServer("kitchen", log_level="ERROR")
cancelled = asyncio.Event()


class Pan(BaseModel):
    inches: int


@server.tool()
async def simmer(ctx: Context) -> str:
    """Simmer until told to stop."""
    try:
        await ctx.report_progress(1, 4, "Bubbling")
        await asyncio.Event().wait()
    finally:
        cancelled.set()


@server.tool()
async def await_cancel() -> str:
    await cancelled.wait()
    return "The heat is off."


@server.tool()
async def fry(pan: Pan) -> Pan:
    return Pan(inches=pan.inches + 1)


@server.tool()
async def label(text: str, jars: list[int]) -> str:
    return f"{text} on {len(jars)} jars"


@server.tool()
async def photograph() -> list:
    return ["Here it is.", Image(data=b"x" * 3000, format="png")]


@server.tool()
async def burn() -> str:
    raise ValueError("smoke")


@server.tool()
async def learn(ctx: Context) -> str:
    server.add_tool(lambda: "Baked.", name="bake")
    await ctx.notify_tools_changed()
    return "Learnt."


@server.tool()
async def token(ctx: Context) -> str:
    return (ctx.headers or {}).get("authorization", "none")


class Eggs(BaseModel):
    firmness: Literal["soft", "hard"]
    count: int = Field(description="How many eggs", le=6)


def ask_about_eggs() -> Elicit[Eggs]:
    return Elicit("How would you like it?", Eggs)


@server.tool()
async def boil(eggs: Annotated[Eggs, Resolve(ask_about_eggs)]) -> str:
    return f"Boiled {eggs.count} {eggs.firmness}."


if __name__ == "__main__":
    if sys.argv[1:]:
        import uvicorn

        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
        uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
    else:
        server.run()

"""Tools that note each call."""

import asyncio

from pydantic import BaseModel

from meanwhile import ScriptAgent, define_tool, execute_agent


class Number(BaseModel):
    n: int


class Doubled(BaseModel):
    value: int
    items: list[int] = []


class Kit:
    def __init__(self, **options):
        self.calls = []
        self.gates = {}
        """A call of `slow` waits for the gate of its number."""
        self.tools = [
            define_tool(
                name=name,
                description="A tool",
                input=Number,
                output=output,
                handler=handler,
                **options.get(name, {}),
            )
            for name, output, handler in (
                ("double", Doubled, self._double),
                ("slow", int, self._slow),
                ("fail", None, self._fail),
            )
        ]

    def agent(self, code, **options):
        return ScriptAgent(code, tools=self.tools, **options)

    async def output(self, code, **options):
        return (await execute_agent(self.agent(code, **options))).output

    def gate(self, n):
        return self.gates.setdefault(n, asyncio.Event())

    def _double(self, args):
        self.calls.append(args.n)
        return {"value": 2 * args.n}

    async def _slow(self, args):
        self.calls.append(args.n)
        await self.gate(args.n).wait()
        return args.n

    def _fail(self, args):
        raise ValueError(f"no {args.n}")

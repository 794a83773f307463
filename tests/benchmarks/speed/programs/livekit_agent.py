"""LiveKit Agents on the local microphone and speaker: python livekit_agent.py console"""

import os

import work
from livekit.agents import Agent, AgentServer, AgentSession, RunContext, cli, function_tool
from livekit.plugins import openai

server = AgentServer(host="127.0.0.1", port=0)


@function_tool
async def look_up(number: int) -> str:
    """Look an entry up."""
    return await work.look_up(number)


@function_tool
async def research(context: RunContext, number: int, gate: str) -> str:
    """Research an entry."""
    await context.update("I'm on it.")  # from here on, it runs in the background
    return await work.research(number, gate)


@server.rtc_session()
async def converse(context):
    model = openai.realtime.RealtimeModel(base_url=os.environ["SERVER_URL"], api_key="none")
    # By default it cannot be interrupted for its first 3 s, while its echo canceller settles.
    session = AgentSession(llm=model, aec_warmup_duration=None)
    agent = Agent(instructions="You are a voice assistant.", tools=[look_up, research])
    await session.start(agent, room=context.room, record=False)


if __name__ == "__main__":
    cli.run_app(server)

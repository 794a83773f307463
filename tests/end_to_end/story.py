"""The story that the app exists for, played with real speech."""

from meanwhile import PluginUpdated
from tests.end_to_end.driver import recording_of
from tests.support.trace import of_type

RESULT = "The backup is finished. I copied 42 files."
# It runs until the file `finish` appears, so the story holds on a computer of any speed.
PLUGIN = f"""
import asyncio
from pathlib import Path
from typing import Annotated

from meanwhile import RunContext, Tools

tools = Tools()


@tools.action("Back up a folder", is_long_running=True, holding_instruction="Starting the backup.")
async def back_up(folder: Annotated[str, "The folder to copy"], ctx: RunContext) -> str:
    while not (Path(__file__).parents[1] / "progress").exists():
        await asyncio.sleep(0.05)
    await ctx.update("Copying the holiday pictures.", progress=0.6)
    while not (Path(__file__).parents[1] / "finish").exists():
        await asyncio.sleep(0.05)
    return "{RESULT}"
"""


def begin(app, card, home):
    """Drop the plugin in, ask for its tool, and ask something else meanwhile."""
    app.reaches("listening")
    (home / "plugins" / "backup.py").write_text(PLUGIN)
    app.until(lambda: any("back_up" in e.tools for e in of_type(app.events, PluginUpdated)))
    card.speak(recording_of("Please back up my photos folder.", home))
    app.sees("holding back_up completed")
    card.speak(recording_of("What is the capital of France?", home))
    app.hears("Paris")
    (home / "progress").touch()
    app.sees("progress back_up completed")


def finish(app, home):
    (home / "finish").touch()
    app.sees("result back_up completed")
    app.reaches("listening")

"""Either version's watched window, which also tells what chose each call: a phrase or the model.

It runs on that version's own Python, with that version's checkout on the path.
"""

from meanwhile.engines.local.engine import LocalEngine
from tests.end_to_end import watched_app

engines = []
start = LocalEngine.start


async def start_watched(engine, host):
    engines.append(engine)
    await start(engine, host)


class Window(watched_app.WatchedWindow):
    def apply(self, event):
        if event.type == "tool_execution_updated" and event.update.type == "tool_call_started":
            print(f'{{"type": "custom", "name": "{engines[-1].decision.by}", "data": {{}}}}')
        super().apply(event)


if __name__ == "__main__":
    LocalEngine.start = start_watched
    watched_app.window.MainWindow = Window
    watched_app.main()

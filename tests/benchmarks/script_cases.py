"""Model-labelled tasks. The prompt was tuned on the first set, and never on the second."""

from typing import Any, NamedTuple

from pydantic import BaseModel

from meanwhile import Tools


class Outcome(BaseModel):
    passed: bool
    failures: int


class Total(BaseModel):
    total: int


class World:
    """Tools with fixed answers. `actions` are the calls that would change something."""

    def __init__(self):
        self.actions = []
        self.tools = tools = Tools()
        act = self.actions.append

        @tools.action("Delay")
        def delay(ms: int) -> None:
            act(ms)

        @tools.action("Name the user's projects")
        def list_projects() -> list[str]:
            return ["api", "site", "docs"]

        @tools.action("Run a project's tests")
        def run_tests(project: str) -> Outcome:
            failures = {"api": 0, "site": 3, "docs": 4}[project]
            return Outcome(passed=not failures, failures=failures)

        @tools.action("Get a city's temperature in Celsius")
        def temperature(city: str) -> float:
            return {"oslo": 2, "rome": 19, "cairo": 30}[city.lower()]

        @tools.action("Save a note")
        def note_add(text: str) -> str:
            act(text.lower().rstrip("."))
            return "Saved."

        @tools.action("Switch a room's light")
        def set_light(room: str, on: bool) -> None:
            act((room.lower(), on))

        @tools.action("Get an item's price in cents. Fails for an unknown item")
        def price(item: str) -> int:
            return {"tea": 250, "cake": 420}[item.lower()]


class Case(NamedTuple):
    name: str
    task: str
    tools: str
    kind: Any = None
    output: Any = None
    actions: list = []  # noqa: RUF012


PROJECTS = "list_projects run_tests"
HOME = "temperature note_add set_light"
SETS = {
    "tuning": [
        Case("delay", "Delay for 1000ms", "delay", actions=[1000]),
        Case(
            "failing",
            "Run the tests in each of my projects and tell me which ones fail",
            PROJECTS,
            list[str],
            ["site", "docs"],
        ),
        Case(
            "notes",
            "Save a note saying milk, wait one second, then save a note saying eggs",
            HOME,
            actions=["milk", "eggs"],
        ),
        Case(
            "if",
            "If it is below 5 degrees in Oslo, save the note: take a coat",
            HOME,
            actions=["take a coat"],
        ),
        Case(
            "sum",
            "What do two teas and one cake cost? The items are tea and cake",
            "price",
            Total,
            Total(total=920),
        ),
        Case("warmest", "Which is warmest: Oslo, Cairo or Rome?", HOME, str, "Cairo"),
    ],
    "held-out": [
        Case("delays", "Delay for 200ms three times", "delay", actions=[200] * 3),
        Case("seconds", "Delay for two seconds", "delay", actions=[2000]),
        Case("count", "How many test failures are there over all my projects?", PROJECTS, int, 7),
        Case(
            "lights",
            "Turn off the light in the kitchen, the hall and the study",
            HOME,
            actions=[("kitchen", False), ("hall", False), ("study", False)],
        ),
        Case(
            "blink",
            "Turn the porch light on, wait 2 seconds and turn it off",
            HOME,
            actions=[("porch", True), ("porch", False)],
        ),
        Case(
            "average", "What is the average temperature of Oslo, Rome and Cairo?", HOME, float, 17
        ),
        Case(
            "else",
            "If Rome is above 25 degrees save the note hot, otherwise save the note mild",
            HOME,
            actions=["mild"],
        ),
        Case("except", "Get the price of soup, or 0 if that fails", "price", int, 0),
    ],
}

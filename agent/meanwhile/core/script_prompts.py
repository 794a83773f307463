"""The wording that a model reads about scripts: how to write one, its faults, and its job."""

from collections.abc import Sequence

# Scripts

SYSTEM = (
    "You write one short Python script that does a task by calling the given functions. "
    "The functions exist already: never define or import them. Call them with await and keyword "
    "arguments, and only those that the task needs. The script's last line is an expression, "
    "and its value is the output. "
    "There are no files, network or third-party modules. Reply with only the script."
)
EXAMPLES = (
    (
        "async def clean(tank: str) -> None  # Clean a tank\n"
        "async def feed_fish(tank: str, grams: int) -> None  # Feed the fish",
        "Give the blue tank 12 grams",
        None,
        'await feed_fish(tank="blue", grams=12)',
    ),
    (
        "class TideResult(TypedDict):\n    metres: float\n    rising: bool\n"
        "async def list_harbours() -> list[str]  # Name the harbours\n"
        "async def tide(harbour: str) -> TideResult  # Get the tide",
        "In which harbours is the tide rising?",
        "list[str]",
        "rising = []\n"
        "for harbour in await list_harbours():\n"
        "    result = await tide(harbour=harbour)\n"
        '    if result["rising"]:\n'
        "        rising.append(harbour)\n"
        "rising",
    ),
    (
        "async def weigh(jar: str) -> int  # Weigh a jar in grams\n"
        "async def label(jar: str, text: str) -> None  # Print a label\n"
        "async def wait(seconds: float = 0, minutes: float = 0, hours: float = 0) -> None  # Wait",
        "Weigh the plum and fig jars, wait 2 minutes, and label fig as heavy if it is over 300 "
        "grams. Give the sum of the weights.",
        '{"grams": int}',
        'plum = await weigh(jar="plum")\n'
        'fig = await weigh(jar="fig")\n'
        "await wait(minutes=2)\n"
        "if fig > 300:\n"
        '    await label(jar="fig", text="heavy")\n'
        '{"grams": plum + fig}',
    ),
)
"""The functions, task, output type and script of each."""
WAIT = "Wait"
WAIT_UNTIL = 'Wait until a time such as "18:30" or "2030-05-01 09:00"'

CUT_OFF = "The model did not finish its script, so nothing was run. Try a simpler task."
DECLINED = "The model declined to write this script, so nothing was run."
EMPTY = "The script is empty."
TOO_DEEP = "The script is nested too deeply. Write it as simple statements."
NO_OUTPUT = "The script has no output. End it with a line that is only the output's value."
STUCK = "The script is waiting for something that will never happen."
VALUE_NOT_DATA = "The script gave a value that is not plain data, or is nested too deeply."
STEP_CANCELLED = "The step was refused or cancelled."
BECAUSE_CONFIRM = "it is marked confirm=True"
BECAUSE_CUT_OFF = "it was cut off, and may have run already"
BECAUSE_OUTSIDE_TEXT = "the script has read outside text, which could have dictated it"


def request(functions: str, task: str, output: str | None) -> str:
    return f"Functions:\n{functions}\n\nTask: {task}" + (f"\nOutput: {output}" if output else "")


def repair(faults: Sequence[str]) -> str:
    return "\n".join(["That script has errors:", *faults, "Write the whole script again, fixed."])


def afresh(request: str, faults: Sequence[str]) -> str:
    return f"{request}\nKeep each result in a variable, and avoid this error: {faults[0]}"


def not_written(faults: Sequence[str]) -> str:
    return f"The model wrote no working script, so nothing was run. Its last error: {faults[0]}"


def fault(line: int, code: str, message: str) -> str:
    return f"Line {line}, `{code.strip()[:120]}`: {message}"


def acts_unasked(name: str) -> str:
    return f"The script calls {name}, which the task did not ask for."


def acts_early(name: str) -> str:
    return f"The script calls {name} before it tests the condition. Begin with the condition."


def too_long(limit: int) -> str:
    return f"The script is longer than {limit:,} characters."


def no_tool(name: str, closest: Sequence[str]) -> str:
    choice = f" The closest are: {', '.join(closest)}." if closest else ""
    return f"There is no tool or function named {name}.{choice}"


def use_keywords(tool: str, names: Sequence[str]) -> str:
    return f"{tool} takes these keywords, once each: {', '.join(names) or '(none)'}."


def no_module(module: str) -> str:
    return f"A script cannot import {module}. It reaches nothing but its tools."


def no_access(operation: str) -> str:
    return (
        f"A script cannot use files or the system ({operation}). It reaches nothing but its tools."
    )


def out_of_time(seconds: float) -> str:
    return f"The script passed its time limit of {seconds:g} s of computing. Is a loop endless?"


def out_of_memory(megabytes: float) -> str:
    return f"The script passed its memory limit of {megabytes:g} MB."


def too_many_calls(limit: int) -> str:
    return f"The script passed its limit of {limit:,} calls. Is a loop endless?"


def watches_clock(limit: int) -> str:
    return f"The script passed its limit of {limit:,} readings of the time. Use wait() to wait."


def value_too_large(limit: int) -> str:
    return f"The script gave a value that passes the limit of {limit:,} characters."


NUMBER_TOO_LONG = "The script gave a number that passes the limit of 4,000 digits."


def too_much_data(limit: int) -> str:
    return f"The script's arguments and results pass the limit of {limit:,} characters in all."


def unsupported(keyword: str) -> str:
    return f"A script cannot use `{keyword}`. Build a new list or dict instead."


def crashed(cause: str) -> str:
    return f"The script's sandbox stopped, perhaps for lack of memory ({cause})."


def wrong_output(wanted: str, found: str) -> str:
    return f"The last line gives the wrong type of output: {found}. Make it give {wanted}."


def output_lacks(keys: Sequence[str]) -> str:
    return f"The dict on the last line needs these keys: {', '.join(keys)}."


def bad_output(faults: str) -> str:
    return f"The script's output does not fit its type ({faults})."


def bad_wait(given: object) -> str:
    return f"wait takes seconds, minutes or hours as numbers, up to ten years, not {given}."


def bad_time(given: object) -> str:
    return f'wait_until takes a time such as "18:30" or "2030-05-01 09:00", not {given}.'


def step_needs_approval(tool: str, reason: str) -> str:
    return f"{tool} was not run: it needs approval, as {reason}. Pass approve= to execute_agent."


def step_refused(tool: str) -> str:
    return f"{tool} was not run: it was not approved."


# Jobs

RUN_SCRIPT = "Write and run a script, for a task with several steps, a loop or a wait"
TASK = "The whole request, in the user's words"
RUN_SAVED_SCRIPT = "Run a saved script"
SAVE_SCRIPT = "Save the last script under a name"
FORGET_SCRIPT = "Forget a saved script"
SUBMIT_SCRIPT = "Hand in the Python script"
HOLDING = "I'm starting a script for that."
DONE = "The script has finished."


def job_task(task: str) -> str:
    return f"{task}\nOutput: what the user wants to hear"


def submit_system(system: str) -> str:
    return f"{system} Do not speak: pass the script to submit_script."


def submit_request(turns: Sequence[tuple[str, str]]) -> str:
    earlier = "\n\n".join(f"[{role}]\n{text}" for role, text in turns)
    return f"{earlier}\n\nCall submit_script with your next script."


def no_saved_script(name: str, saved: Sequence[str]) -> str:
    return f"There is no saved script named {name}. The saved ones are: {', '.join(saved)}."


def saved(name: str, *, replaced: bool) -> str:
    return f"I saved the script as {name}{', in place of the old one' if replaced else ''}."


def forgotten(name: str) -> str:
    return f"I forgot the script {name}."

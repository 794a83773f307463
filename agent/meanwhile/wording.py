"""All wording that a model reads."""

DEFAULT_INSTRUCTIONS = "You are Meanwhile, a voice assistant. Answer in one or two short sentences."

# Calls and their results

NOT_RUN = "Not run: the user interrupted. Call it again only if they still want it."
ALREADY_RUNNING = "Not run again: this same call is still running. Its result will follow."
ALREADY_DONE = "Not run again: this same call has just finished. Tell the user its result."
IN_BACKGROUND = (
    "Started, and running in the background. Its result will follow in a later message. "
    "Do not call it again, and do not guess the result."
)
TOO_MANY_CALLS = "Not run: too many calls in a row. Tell the user what went wrong."
NO_OUTPUT = "Done. The tool returned nothing."
SHUT_DOWN = "Cancelled: the assistant shut down."


def arguments_unreadable(fault: str) -> str:
    return f"The arguments must be one JSON object, but {fault}. Correct them and call again."


def outcome(status: str, message: str, instruction: str | None) -> str:
    if status == "error":
        return f"Error: {message}"
    if status == "cancelled":
        return "Cancelled before it finished."
    return "\n\n".join(filter(None, [message or NO_OUTPUT, instruction]))


def late_outcome(name: str, arguments: str, text: str) -> str:
    return f"The background call {name}({arguments}) has ended. Its output:\n{text}"


def heard_only(text: str) -> str:
    if not text:
        return "The user heard none of your last reply."
    return f'The user heard your last reply only as far as: "{text}"'

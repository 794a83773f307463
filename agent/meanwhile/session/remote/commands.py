"""What a remote client may ask of the session."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints, TypeAdapter, ValidationError

from meanwhile.core.controls import Controls
from meanwhile.system.errors import MeanwhileError

MAX_COMMAND_CHARACTERS = 65_536

_USAGE = (
    'Send {"type": "say", "text": "..."}, {"type": "cancel", "call_id": "..."}, '
    '{"type": "undo", "call_id": "..."}, {"type": "answer", "update_id": "...", "text": "..."} '
    'or {"type": "stop"}.'
)
_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Say(BaseModel):
    type: Literal["say"]
    text: _Words


class _Cancel(BaseModel):
    type: Literal["cancel"]
    call_id: _Words


class _Undo(BaseModel):
    type: Literal["undo"]
    call_id: _Words


class _Answer(BaseModel):
    type: Literal["answer"]
    update_id: _Words
    text: _Words


class _Stop(BaseModel):
    type: Literal["stop"]


_Command = _Say | _Cancel | _Undo | _Answer | _Stop
_COMMANDS: TypeAdapter[_Command] = TypeAdapter(Annotated[_Command, Field(discriminator="type")])


def obey(message: str | bytes, controls: Controls) -> None:
    """Carry out one command, or raise a `MeanwhileError` that says what is wrong with it."""
    match _parse(message):
        case _Say(text=text):
            # The only place where a remote client's words enter the conversation.
            controls.say(text, remote=True)
        case _Cancel(call_id=call_id):
            controls.cancel(call_id)
        case _Undo(call_id=call_id):
            controls.undo(call_id)
        case _Answer(update_id=update_id, text=text):
            controls.answer(update_id, text)
        case _Stop():
            controls.stop()


def _parse(message: str | bytes) -> _Command:
    if isinstance(message, bytes):
        raise MeanwhileError(f"A command must be a text frame, not a binary one. {_USAGE}")
    if len(message) > MAX_COMMAND_CHARACTERS:
        raise MeanwhileError(
            f"The command is too long: {len(message):,} characters. "
            f"Send at most {MAX_COMMAND_CHARACTERS:,}."
        )
    try:
        return _COMMANDS.validate_json(message)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"].startswith("union_tag"):
            cause = 'Its "type" is missing or unknown'
        else:
            cause = "".join(f'"{field}": ' for field in fault["loc"][1:]) + fault["msg"]
        raise MeanwhileError(f"The command is not valid. {cause}. {_USAGE}") from None

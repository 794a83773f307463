"""A function's parameters: which the model fills in, which are injected, and their checking."""

import contextlib
import functools
import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, create_model
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from meanwhile.conversation import ConversationHistory
from meanwhile.core import prompts
from meanwhile.core.bus import EventBus
from meanwhile.spoken.unclear import AmbiguousError
from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.choices import CHECK_PATIENCE, Choices, read_all, spelt_as
from meanwhile.tools.context import RunContext
from meanwhile.tools.docstrings import parameter_descriptions
from meanwhile.tools.injected.provider import FACILITIES, is_settings
from meanwhile.tools.results import describe_faults
from meanwhile.tools.schema import Schema, decode_json_strings, schema_of
from meanwhile.tools.source import Services
from meanwhile.tools.tool_result import ToolResult

_INJECTED_TYPES = {
    kind.__name__: kind for kind in (RunContext, EventBus, ConversationHistory, *FACILITIES)
}
_INJECTED_WHEN_UNTYPED = {
    "ctx": RunContext,
    "event_bus": EventBus,
    "conversation_history": ConversationHistory,
}
_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
MAX_FAULTS = 8


class BadArgumentsError(Exception):
    """A call's arguments do not fit. Each fault is a sentence for the model."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__(faults)
        self.faults = faults


class Signature(ABC):
    """A tool's parameters: their schema, and how a call's arguments are bound to them."""

    schema: Schema
    returns: Schema | None
    _adapter: TypeAdapter[Any]
    _names: list[str]

    def __init__(self, function: Callable[..., Any]) -> None:
        self._parameters = [
            each
            for each in inspect.signature(function).parameters.values()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        self._injected: dict[str, type] = {}
        self.live: dict[str, Choices] = {}

    @property
    def settings_model(self) -> type | None:
        return next(filter(is_settings, self._injected.values()), None)

    def bind(
        self, arguments: dict[str, Any], services: Services, ctx: RunContext
    ) -> tuple[list[Any], dict[str, Any]]:
        """The function's positional and keyword arguments. Raises `BadArgumentsError`."""
        leading, values = self._spread(self._check(decode_json_strings(arguments, self.schema)))
        available = {
            RunContext: ctx,
            EventBus: services.bus,
            ConversationHistory: services.history,
            object: services.context,
        }
        for name, kind in self._injected.items():
            if kind not in available:
                available[kind] = services.provider.provide(kind, services.plugin, services.bus)
            values[name] = available[kind]
        positional = [values.pop(p.name) for p in self._parameters if p.kind is p.POSITIONAL_ONLY]
        return leading + positional, values

    async def with_choices_checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Reads the values afresh, so one that has just appeared passes. So does a default."""
        checked, fields = decode_json_strings(arguments, self.schema), self.schema["properties"]
        given = [n for n in self.live if checked.get(n) not in (None, fields[n].get("default"))]
        read = await read_all({n: self.live[n] for n in given}, CHECK_PATIENCE) if given else {}
        for name, values in read.items():
            try:
                checked[name] = spelt_as(checked[name], values)
            except ValueError as error:
                shown = json.dumps(checked[name], ensure_ascii=False)[:80]
                fault = prompts.argument_invalid(name, shown, str(error))
                raise BadArgumentsError([fault]) from None
        return dict(checked)

    def checked_result(self, result: object) -> object:
        return result

    @abstractmethod
    def _spread(self, checked: Any) -> tuple[list[Any], dict[str, Any]]: ...

    def _check(self, arguments: dict[str, Any]) -> Any:
        try:
            return self._adapter.validate_json(json.dumps(arguments))
        except ValidationError as error:
            faults = error.errors()
        for fault in faults:
            if isinstance(question := fault.get("ctx", {}).get("error"), AmbiguousError):
                raise question
        # Models often write null for "not given".
        refused = {fault["loc"][0] for fault in faults if fault["loc"]}
        given = {k: v for k, v in arguments.items() if v is not None or k not in refused}
        if len(given) < len(arguments):
            return self._check(given)
        raise BadArgumentsError([self._describe(fault) for fault in faults[:MAX_FAULTS]])

    def _describe(self, fault: ErrorDetails) -> str:
        where = ".".join(map(str, fault["loc"]))
        if fault["type"] == "missing":
            return prompts.argument_missing(where)
        if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            return prompts.argument_unknown(where, self._names if len(fault["loc"]) == 1 else [])
        given = json.dumps(fault["input"], ensure_ascii=False, default=str)
        return prompts.argument_invalid(where, given[:80], fault["msg"])


class FunctionSignature(Signature):
    """Each parameter is an argument of the tool."""

    def __init__(self, function: Callable[..., Any], scope: Mapping[str, Any]) -> None:
        """`scope` holds the names around the definition, for annotations that are strings."""
        super().__init__(function)
        names = {**_INJECTED_TYPES, **_globals_of(function), **scope}
        fields: dict[str, Any] = {}
        documented = parameter_descriptions(_written_function(function))
        for parameter in self._parameters:
            hint = _hint_of(parameter, names)
            if injected := _injected_type(parameter, hint):
                self._injected[parameter.name] = injected
            else:
                fields[parameter.name] = _field(parameter, hint, documented.get(parameter.name))
                self.live |= _live(parameter.name, hint)
        self._names = list(fields)
        try:
            model = _model_of(fields)
            self._adapter, self.schema = TypeAdapter(model), schema_of(model)
        except Exception as error:
            raise TypeError(_blame(fields, error)) from error
        self.returns = None
        with contextlib.suppress(Exception):  # a tool may return anything, annotated or not
            result = _resolved(inspect.signature(function).return_annotation, names)
            if get_origin(result) is ToolResult:
                self.returns = schema_of(get_args(result)[0], "serialization")
            elif result is not ToolResult and ToolResult not in get_args(result):
                self.returns = schema_of(result, "serialization")

    def _spread(self, checked: Any) -> tuple[list[Any], dict[str, Any]]:
        return [], {name: getattr(checked, _field_name(name)) for name in self._names}


class ModelSignature(Signature):
    """The fields of a model are the tool's arguments, and the handler gets that model."""

    def __init__(self, handler: Callable[..., Any], takes: Any, gives: Any) -> None:
        if not callable(handler):
            raise TypeError(f"handler= takes a function, not {handler!r}.")
        super().__init__(handler)
        model = _model_of({}) if takes is None else takes
        try:
            self._adapter, self.schema = TypeAdapter(model), schema_of(model)
            self._result = None if gives is None else TypeAdapter(gives)
            self.returns = None if gives is None else schema_of(gives, "serialization")
        except Exception as error:
            raise TypeError(f"input= or output= has no schema ({_cause(error)}).") from error
        if "properties" not in self.schema:
            raise TypeError("input= takes a pydantic model, whose fields are the arguments.")
        self._names = list(self.schema["properties"])
        for name, field in getattr(model, "model_fields", {}).items():
            self.live |= _live(field.alias or name, field.rebuild_annotation())
        self._takes_model = takes is not None
        if self._takes_model:
            if not inspect.signature(handler).parameters:
                raise TypeError("its handler needs a first parameter, for the validated input.")
            del self._parameters[:1]
        self._find_injected({**_INJECTED_TYPES, **_globals_of(handler)})

    def checked_result(self, result: object) -> object:
        try:
            return result if self._result is None else self._result.validate_python(result)
        except ValidationError as error:
            raise MeanwhileError(prompts.result_invalid(describe_faults(error))) from None

    def _find_injected(self, names: dict[str, Any]) -> None:
        for parameter in tuple(self._parameters):
            if injected := _injected_type(parameter, _hint_of(parameter, names)):
                self._injected[parameter.name] = injected
                continue
            self._parameters.remove(parameter)
            if parameter.default is parameter.empty:
                if self._takes_model:
                    raise TypeError(
                        f"nothing fills in its handler's parameter {parameter.name}. "
                        "The first parameter gets the whole input."
                    )
                self._takes_model = True

    def _check(self, arguments: dict[str, Any]) -> Any:
        # A model would drop a misspelt argument without a word, and use the default.
        unknown = [name for name in arguments if name not in self._names]
        if unknown and not self.schema.get("additionalProperties"):
            raise BadArgumentsError([prompts.argument_unknown(unknown[0], self._names)])
        return super()._check(arguments)

    def _spread(self, checked: Any) -> tuple[list[Any], dict[str, Any]]:
        return [checked] if self._takes_model else [], {}


def _globals_of(function: Callable[..., Any]) -> dict[str, Any]:
    return getattr(_written_function(function), "__globals__", {})


def _written_function(function: Callable[..., Any]) -> object:
    """The `def` behind a partial, a decorator or a callable object."""
    while isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(function)
    return function if hasattr(function, "__globals__") else type(function).__call__


def _hint_of(parameter: inspect.Parameter, names: dict[str, Any]) -> Any:
    """Resolved one by one, so that the type of `context` or of the result need not exist."""
    if parameter.annotation is parameter.empty:
        if parameter.name == "self":
            raise TypeError("it is an unbound method. Write tools.action(...)(instance.method).")
        plain_default = type(parameter.default) in (str, int, float, bool)
        return type(parameter.default) if plain_default else Any
    try:
        return _resolved(parameter.annotation, names)
    except Exception as error:
        if parameter.name == "context":
            return Any
        raise TypeError(
            f"the type of the parameter {parameter.name} is unknown ({error}). "
            "Import or define it above the tool, outside `if TYPE_CHECKING`."
        ) from error


def _resolved(annotation: Any, names: dict[str, Any]) -> Any:
    holder = SimpleNamespace(__annotations__={"hint": annotation})
    return get_type_hints(holder, names, include_extras=True)["hint"]


def _layers(hint: Any) -> list[Any]:
    """`hint`, and all that `Annotated` and `| None` wrap in it."""
    inner = [each for each in get_args(hint) if each is not NoneType]
    optional = get_origin(hint) in (Union, UnionType) and len(inner) == 1
    return [hint, *_layers(inner[0])] if optional or get_origin(hint) is Annotated else [hint]


def _live(name: str, hint: Any) -> dict[str, Choices]:
    """The `Choices` of a parameter that takes a text, or a list of texts."""
    layers = _layers(hint)
    if get_origin(layers[-1]) is list:
        layers += _layers(get_args(layers[-1])[0])
    notes = [note for layer in layers for note in getattr(layer, "__metadata__", ())]
    choices = next((note for note in notes if isinstance(note, Choices)), None)
    if choices and layers[-1] is not str:
        raise TypeError(f"the parameter {name} has Choices, so it must be a str or a list of str.")
    return {name: choices} if choices else {}


def _injected_type(parameter: inspect.Parameter, hint: Any) -> type | None:
    """`object` stands for the user's own context."""
    core: type = _layers(hint)[-1]
    if core in _INJECTED_TYPES.values() or is_settings(core):
        return core
    if parameter.name == "context":
        return object
    if parameter.annotation is parameter.empty:
        return _INJECTED_WHEN_UNTYPED.get(parameter.name)
    return None


def _field(parameter: inspect.Parameter, hint: Any, documented: str | None) -> tuple[Any, Any]:
    notes = [note for layer in _layers(hint) for note in getattr(layer, "__metadata__", ())]
    described = [
        *(note for note in notes if isinstance(note, str)),
        *(n.description for n in (parameter.default, *notes[::-1]) if isinstance(n, FieldInfo)),
        documented and _with_format_note(documented, hint),
    ]
    if description := next(filter(None, described), None):
        hint = Annotated[hint, Field(description=description)]
    default = ... if parameter.default is parameter.empty else parameter.default
    return Annotated[hint, Field(alias=parameter.name)], default


def _with_format_note(documented: str, hint: Any) -> str:
    """A type such as `Duration` says how to write it, and a docstring adds to that."""
    with contextlib.suppress(Exception):  # `_blame` reports a type that has no schema
        if {"format", "description"} <= (own := schema_of(hint)).keys():
            return f"{documented} ({own['description']})"
    return documented


def _field_name(parameter: str) -> str:
    """pydantic reserves names that a parameter may well have: `json`, `schema`, `_id`."""
    return f"argument_{parameter}"


def _model_of(fields: dict[str, Any]) -> type[BaseModel]:
    renamed = {_field_name(name): field for name, field in fields.items()}
    model: type[BaseModel] = create_model("Arguments", __config__=_CONFIG, **renamed)
    return model


def _cause(error: Exception) -> str:
    return str(error).splitlines()[0].partition(". Set `arbitrary")[0].rstrip(".")


def _blame(fields: dict[str, Any], error: Exception) -> str:
    for name, field in fields.items():
        try:
            schema_of(_model_of({name: field}))
        except Exception as own_error:
            cause = _cause(own_error)
            return (
                f"a model cannot fill in the parameter {name} ({cause}). Use str, int, float, "
                "bool, a list, a dict, a Literal, an enum, a dataclass or a pydantic model."
            )
    return f"its schema cannot be built ({error})."

"""The type of a script's output, which must hold in another process too."""

import json
import sys
from typing import Any

from pydantic import TypeAdapter, ValidationError

from meanwhile.core import script_prompts
from meanwhile.scripts.limits import ScriptError
from meanwhile.tools.results import as_json, cut, describe_faults
from meanwhile.tools.schema import Schema


class Output:
    """The type that a script's output must have, and its check."""

    def __init__(self, kind: Any) -> None:
        """`kind` is a type, a JSON Schema, or None for anything."""
        self._adapter: TypeAdapter[Any] | None = None
        self.schema: Schema | None = kind
        self.class_name = f"{kind.__module__}:{kind.__qualname__}" if isinstance(kind, type) else ""
        if kind is not None and not isinstance(kind, dict):
            try:
                self._adapter = TypeAdapter(kind)
                self.schema = self._adapter.json_schema()
            except Exception as error:
                raise TypeError(
                    f"output= takes a type that pydantic knows, not {kind!r}."
                ) from error

    def check(self, value: object) -> Any:
        if self._adapter:
            try:
                return self._adapter.validate_python(value)
            except ValidationError as error:
                raise ScriptError(script_prompts.bad_output(describe_faults(error))) from None
        if self.schema is None:
            return value
        import jsonschema  # slow to import, and seldom needed

        data = json.loads(as_json(value))
        faults = jsonschema.Draft202012Validator(self.schema).iter_errors(data)
        if fault := jsonschema.exceptions.best_match(faults):
            raise ScriptError(
                script_prompts.bad_output(cut(f"{fault.json_path}: {fault.message}", 300))
            )
        return data


def restored(schema: Schema | None, class_name: str) -> Any:
    """The class itself if this process has it unchanged, or else its schema. Imports nothing."""
    module, _, name = class_name.partition(":")
    found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    try:
        return found if isinstance(found, type) and Output(found).schema == schema else schema
    except TypeError:
        return schema

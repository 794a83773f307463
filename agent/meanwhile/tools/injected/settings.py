"""A plugin's settings: a TOML file that the user may edit, and secrets in the system keyring."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, SecretBytes, SecretStr, ValidationError

from meanwhile.system import keys, text_files
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import mask, register_secret
from meanwhile.tools.injected.workspace import Workspace
from meanwhile.tools.schema import Schema, schema_of

_SERVICE = "Meanwhile plugins"


class PluginSettings(BaseModel):
    """Subclass this, and give a tool a parameter of your class. `SecretStr` marks a secret."""

    model_config = ConfigDict(defer_build=True)


S = TypeVar("S", bound=PluginSettings)


def form_schema(model: type[PluginSettings]) -> Schema:
    """With the titles that its author gave, and none of those that pydantic makes up."""
    schema = schema_of(model)
    for name, field in model.model_fields.items():
        if field.title and (described := schema["properties"].get(field.alias or name)):
            described["title"] = field.title
    return schema


def secret_names(schema: Schema) -> list[str]:
    return [
        name
        for name, field in schema.get("properties", {}).items()
        if any(each.get("format") == "password" for each in (field, *field.get("anyOf", ())))
    ]


class SettingsStore:
    """Its methods block, and raise `MeanwhileError`."""

    def __init__(self, workspace: Workspace, plugin: str) -> None:
        self._plugin = plugin
        self.path = workspace.settings / f"{plugin or 'settings'}.toml"

    def load(self, model: type[S]) -> S:
        schema, values = schema_of(model), self.values()
        # A misspelt name would otherwise mean the default, without a word.
        for name in _unknown(values, schema):
            known = ", ".join(schema["properties"])
            raise self._fault(f"there is no setting {name!r}, only {known}")
        secrets = secret_names(schema)
        values |= {name: found for name in secrets if (found := self._secret(name))}
        for name in values.keys() & secrets:  # first, as a validator's error may quote one
            register_secret(str(values[name]))
        try:
            settings = model.model_validate_json(json.dumps(values, default=str))
        except ValidationError as error:
            raise self._fault(mask(_describe(error))) from None
        _register_secrets(settings)
        return settings

    def values(self) -> dict[str, Any]:
        """What the file holds, which is no secret."""
        return text_files.read_toml(self.path)

    def has_secret(self, name: str) -> bool:
        return bool(self._secret(name))

    def variable_for(self, name: str) -> str:
        """The environment variable that is read where the keyring has no such secret."""
        return re.sub(r"[^A-Z0-9]+", "_", f"MEANWHILE_{self._plugin}_{name}".upper())

    def save(self, schema: Schema, changes: Mapping[str, Any]) -> None:
        """None brings back a default, or removes a secret. Other settings stay as they are."""
        secrets = secret_names(schema)
        plain = {name: value for name, value in changes.items() if name not in secrets}
        _check(schema, {name: value for name, value in plain.items() if value is not None})
        text_files.update_toml(self.path, dict.fromkeys(_unknown(self.values(), schema)) | plain)
        for name in changes.keys() & secrets:
            self._store_secret(name, changes[name])

    def _fault(self, fault: str) -> MeanwhileError:
        return MeanwhileError(
            f"The settings of {self._plugin or 'this program'} need attention: {fault}. "
            f"Save them on the Plugins page, or edit {self.path}."
        )

    def _secret(self, name: str) -> str | None:
        stored = keys.read_keyring(_SERVICE, f"{self._plugin}/{name}")
        return stored or os.environ.get(self.variable_for(name))

    def _store_secret(self, name: str, value: str | None) -> None:
        import keyring

        account = f"{self._plugin}/{name}"
        try:
            if value:
                keyring.set_password(_SERVICE, account, value)
            elif keyring.get_password(_SERVICE, account) is not None:
                keyring.delete_password(_SERVICE, account)
        except Exception as error:
            raise MeanwhileError(
                f"{name} was not changed: the system keyring is missing or locked "
                f"({type(error).__name__}). Unlock it, or set {self.variable_for(name)}."
            ) from None


def _register_secrets(value: object) -> None:
    """Also those that are defaults, or stand inside a list or another model."""
    if isinstance(value, SecretStr):
        register_secret(value.get_secret_value())
    elif isinstance(value, SecretBytes):
        register_secret(value.get_secret_value().decode(errors="replace"))
    elif isinstance(value, BaseModel | dict | list | tuple | set):
        for each in value.values() if isinstance(value, dict) else value:
            _register_secrets(each)


def _describe(error: ValidationError) -> str:
    """The model reads this, so it quotes no input."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
        for fault in error.errors()[:3]
    )


def _holds_secret(schema: object) -> bool:
    if isinstance(schema, dict):
        return schema.get("format") == "password" or any(map(_holds_secret, schema.values()))
    return isinstance(schema, list) and any(map(_holds_secret, schema))


def _unknown(values: Mapping[str, Any], schema: Schema) -> list[str]:
    is_open = schema.get("additionalProperties")
    return [] if is_open else [name for name in values if name not in schema["properties"]]


def _check(schema: Schema, values: Mapping[str, Any]) -> None:
    import jsonschema

    for name, value in values.items():
        if (field := schema.get("properties", {}).get(name)) is None:
            raise MeanwhileError(f"There is no setting {name!r}.")
        if _holds_secret(field):
            raise MeanwhileError(
                f"{name} holds a secret, which would be saved as plain text. Nothing was saved. "
                "The plugin must declare each SecretStr as a setting of its own."
            )
        for fault in jsonschema.Draft202012Validator(field).iter_errors(value):
            raise MeanwhileError(f"{name}: {fault.message}. Nothing was saved.")

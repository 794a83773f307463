import datetime

import pytest
from pydantic import Field
from PySide6.QtWidgets import QLineEdit

from meanwhile import PluginSettings, Tools
from meanwhile_ui.plugins import editors
from meanwhile_ui.plugins.backend import PluginsError, StoredSettings
from meanwhile_ui.plugins.form import SchemaForm
from tests.support.shown import shown_text

TEXT = {"type": "string"}
FIELDS = {
    "city": TEXT | {"default": "Oslo", "description": "<b>Where</b>"},
    "days": {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": None},
    "ratio": {"type": ["number", "null"]},
    "loud": {"type": "boolean", "default": True},
    "maybe": {"type": "boolean"},
    "size": {"enum": [1, 2], "default": 1},
    "folder": TEXT | {"format": "path"},
    "tags": {"type": "array", "items": TEXT, "default": ["a"]},
    "commands": {"type": "object", "additionalProperties": TEXT},
    "grid": {"type": "array", "items": {"type": "array"}},
    "api_key": {"anyOf": [TEXT | {"format": "password"}, {"type": "null"}]},
}


@pytest.fixture
def form_of(window):
    def form_of(values=None, secrets=(), required=()):
        stored = StoredSettings(values or {}, frozenset(secrets))
        form = SchemaForm({"properties": FIELDS, "required": required}, stored)
        form.setParent(window)
        return form

    return form_of


def test_a_setting_has_the_title_that_its_author_gave(window):
    class Settings(PluginSettings):
        ttl: int | None = Field(None, title="Minutes to keep")
        api_url: str = ""

    tools = Tools()

    @tools.action("Keep")
    def keep(settings: Settings): ...

    [tool] = tools
    form = SchemaForm(tool.spec.settings)
    form.setParent(window)
    assert {"Minutes to keep", "API URL"} <= set(shown_text(form).splitlines())
    form.editors["ttl"].entry.setText("x")
    with pytest.raises(PluginsError, match=r"^Minutes to keep "):
        form.changes()


def test_each_kind_of_field_gives_its_kind_of_value(form_of):
    form = form_of()
    assert (form.arguments(), form.changes()) == ({}, {})
    assert "City\n<b>Where</b>" in shown_text(form)
    fields = form.editors
    for name, text in {"city": "Bergen", "days": "0", "ratio": "-.5", "folder": "~/é"}.items():
        fields[name].entry.setText(text)
    fields["loud"].box.click()
    fields["maybe"].dropdown.setCurrentText("No")
    fields["size"].dropdown.setCurrentText("2")
    fields["tags"].entry.setPlainText(" b, c \n\nd")
    fields["grid"].entry.setPlainText("[[1]]")
    fields["commands"].add_button.click()
    for entry, text in zip(fields["commands"].pairs[0], ("tests", "A=1 pytest"), strict=True):
        entry.setText(text)
    expected = {
        "city": "Bergen",
        "days": 0,
        "ratio": -0.5,
        "loud": False,
        "maybe": False,
        "size": 2,
        "folder": "~/é",
        "tags": ["b, c", "d"],
        "commands": {"tests": "A=1 pytest"},
        "grid": [[1]],
    }
    assert form.arguments() == form.changes() == expected
    assert form_of(expected).changes() == {}


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("days", "1.5", "Days must be a whole number"),
        ("ratio", "1,500", "Ratio must be a number with a point"),
        ("ratio", "nan", "Ratio must be a number"),
        ("grid", "[NaN]", "Grid is not valid JSON"),
        ("folder", "", "Folder is required"),
    ],
)
def test_a_wrong_value_is_refused_by_name(form_of, name, text, said):
    form = form_of(required=[name])
    entry = form.editors[name].entry
    (entry.setText if isinstance(entry, QLineEdit) else entry.setPlainText)(text)
    with pytest.raises(PluginsError, match=said):
        form.arguments()


def test_two_pairs_with_one_name_are_refused(form_of):
    form = form_of({"commands": {"a": "1", "b": "2"}})
    form.editors["commands"].pairs[1][0].setText("a")
    with pytest.raises(PluginsError, match='Commands has "a" twice'):
        form.changes()


def test_emptying_a_field_is_a_change(form_of):
    form = form_of({"city": "Bergen"})
    form.editors["city"].entry.clear()
    form.editors["tags"].entry.clear()
    assert form.changes() == {"city": None, "tags": []}


def test_odd_values_from_the_file_are_shown_and_left_alone(form_of):
    odd = {"city": "two\nlines", "tags": "a", "size": 9, "folder": datetime.date(2027, 1, 2)}
    form = form_of(odd)
    assert isinstance(form.editors["tags"], editors.JsonEditor)
    assert form.changes() == {}


def test_a_secret_is_kept_replaced_or_removed(form_of):
    form = form_of(secrets=["api_key"])
    secret = form.editors["api_key"]
    assert (secret.entry.echoMode(), form.changes()) == (QLineEdit.EchoMode.Password, {})
    secret.entry.setText(" new ")
    assert form.changes() == {"api_key": "new"}
    secret.remove_button.click()
    assert form.changes() == {"api_key": None}

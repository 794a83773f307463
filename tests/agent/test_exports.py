import re
from pathlib import Path
from typing import get_args

import meanwhile
from meanwhile.core.events import AnyEvent
from tests.support.imports import PUBLIC, private_imports

ROOT = Path(__file__).parents[2]


def test_every_event_can_be_imported_from_the_package():
    for kind in get_args(AnyEvent):
        assert kind.__name__ in meanwhile.__all__
        assert getattr(meanwhile, kind.__name__) is kind


def test_every_public_name_is_there():
    assert [getattr(meanwhile, name).__name__ for name in meanwhile.__all__] == meanwhile.__all__
    assert meanwhile.conversation.ConversationHistory is meanwhile.ConversationHistory


def test_the_manual_lists_just_the_public_names():
    """A public name must work for ever, so none is added or dropped in passing."""
    page = (ROOT / "docs/api.md").read_text("utf-8")
    listed = {}
    for module, names in re.findall(r"^\| `(meanwhile[.\w]*)` \|(.*?)\|", page, re.MULTILINE):
        listed.setdefault(module, set()).update(re.findall(r"`(\w+)`", names))
    assert listed == {module: set(names) for module, names in PUBLIC.items()}


def test_the_built_in_plugins_import_only_the_public_api():
    assert private_imports("from meanwhile import Tools, core") == ["meanwhile.core"]
    for path in [ROOT / "resources/plugin_template.py", *(ROOT / "plugins").rglob("*.py")]:
        assert private_imports(path.read_text("utf-8")) == [], path

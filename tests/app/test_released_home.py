"""A home folder that version 0.1.0 wrote opens whole."""

import json
import shutil

import pytest

from meanwhile.core.events import UserSaid
from meanwhile.session.store.store import Store
from tests.fakes.scripted_model import Reply
from tests.support.shared_data import SHARED_DATA

RELEASED_HOME = SHARED_DATA.with_name("released-home")


@pytest.fixture(autouse=True)
def released(home):
    if not RELEASED_HOME.is_dir():
        pytest.skip("../shared/released-home is not beside this checkout")
    shutil.copytree(RELEASED_HOME, home, dirs_exist_ok=True)
    for path in (home, *home.rglob("*")):
        path.chmod(0o700 if path.is_dir() else 0o600)  # the original may be read-only


def results(outcome):
    assert outcome.status == 0, outcome.err
    updates = [record["update"] for record in outcome.records if "update" in record]
    return [update["message"] for update in updates if update.get("status") == "done"]


def test_the_settings_are_read(file):
    settings = file.load()
    assert (settings.instructions, settings.speech.speed) == ("Use metric units.", 1.1)


async def test_the_conversation_has_every_event(home):
    async with Store(home / "data/meanwhile.sqlite3") as store:
        [conversation] = await store.conversations.find("saffron")
        events = await store.conversations.events(conversation.id)
    assert len(events) == 42
    assert events[0] == UserSaid(at=1798600629.866159, text="Add saffron to my shopping list")


@pytest.mark.parametrize(
    ("tool", "kept"),
    [
        ("note_list", "the gate code is 4711"),
        ("list_read", "saffron"),
        ("memory_recall", "vegetarian"),
        ("reminder_list", "renew the permit"),
    ],
)
def test_the_built_ins_find_what_they_kept(meanwhile, tool, kept):
    [result] = results(meanwhile("plugins", "call", "--json", tool))
    assert kept in result


def test_the_saved_script_adds_to_what_the_users_plugin_stored(meanwhile, parts):
    call = ("saved_script_run", json.dumps({"name": "top up"}))
    parts.script.answers.append(Reply(calls=(call,)))
    assert "The tally is 10." in results(meanwhile("ask", "--json", "Top it up"))

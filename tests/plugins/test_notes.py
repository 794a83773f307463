import codecs
import os

import pytest

from meanwhile.testing import Bench
from plugins import notes


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setenv("MEANWHILE_DATA_DIR", str(tmp_path))
    return Bench(notes.tools)


@pytest.fixture
def say(bench):
    async def say(tool, **arguments):
        return (await bench.call(tool, **arguments)).text

    return say


@pytest.fixture
def shopping(tmp_path):
    (tmp_path / "lists").mkdir()
    return tmp_path / "lists/Shopping.md"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
async def test_notes_keep_what_the_user_wrote(say, tmp_path, mark, encoding, end):
    file, text = tmp_path / "notes.md", f"# Mine{end}{end}Ring Al.{end}* buy café"
    file.write_bytes(mark + text.encode(encoding))
    await say("note_add", text="buy milk")
    assert await say("note_list") == "You have 3 notes. Ring Al. buy café. buy milk."
    assert "deleted nothing" in await say("note_delete", text="buy")
    await say("note_delete", text="Milk")
    assert file.read_bytes() == mark + (text + end).encode(encoding)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("* tea\n* jam", "* tea\n* jam\n* milk\n"),
        ("1. tea\n2. jam\n\nOn Friday.\n", "1. tea\n2. jam\n3. milk\n\nOn Friday.\n"),
        ("\x1b[32m- tea\x1b[0m\n- jam\n", "\x1b[32m- tea\x1b[0m\n- jam\n- milk\n"),
        ("- tea\n  - jam\n", "- tea\n  - jam\n- milk\n"),
        ("Shopping list\n\ntea\njam\n", "Shopping list\n\ntea\njam\n- milk\n"),
        ("-\u00a0tea\u200b \n\ufeff- jam\n\x1a", "-\u00a0tea\u200b \n\ufeff- jam\n- milk\n\x1a"),
        (
            "- [ ] tea\n- [ ] jam\n## Done\n- [X] ham\n- ~~oil~~\n",
            "- [ ] tea\n- [ ] jam\n- [ ] milk\n## Done\n- [X] ham\n- ~~oil~~\n",
        ),
        (
            "---\na: x\n---\n\nF\n====\n<!--\n- no\n-->\n- tea\n- jam\n```\n- no\n```\n",
            "---\na: x\n---\n\nF\n====\n<!--\n- no\n-->\n- tea\n- jam\n- milk\n```\n- no\n```\n",
        ),
    ],
)
async def test_a_list_is_read_and_added_to_in_its_own_style(say, shopping, before, after):
    shopping.write_bytes(before.encode())
    assert await say("list_read") == "Your Shopping list has 2 items: tea and jam."
    await say("list_add", item="milk", list_name="my groceries")
    assert shopping.read_bytes() == after.encode()


async def test_ticking_removing_and_clearing_touch_only_items(say, shopping):
    shopping.write_text(
        "# Food\nFor Friday:\n- Crème fraîche\n- eggs,\n  large\n- tomatoes\n", "utf-8"
    )
    await say("list_tick", item="the creme fraiche")
    assert await say("list_remove", item="egg") == "Removed eggs, large from your Shopping list."
    assert shopping.read_text("utf-8") == "# Food\nFor Friday:\n- [x] Crème fraîche\n- tomatoes\n"
    assert "already has" in await say("list_add", item="a tomato")
    await say("list_add", item="creme fraiche")
    assert "2 items: Crème fraîche and tomatoes" in await say("list_read")
    assert await say("list_clear") == "Cleared 2 items from your Shopping list."
    assert shopping.read_text() == "# Food\nFor Friday:\n"


async def test_an_unclear_item_changes_nothing(say, shopping):
    shopping.write_text(text := "- oat milk\n- goat milk\n- tea\n")
    assert "oat milk or goat milk?" in await say("list_remove", item="milk")
    assert "found no" in await say("list_remove", item="tea and jam")
    assert shopping.read_text() == text


async def test_my_list_is_the_one_last_spoken_of(say):
    assert (
        await say("list_add", item="call Bo and Al") == "Added call Bo and Al to a new to-do list."
    )
    await say("list_add", item="milk, mac and cheese and eggs", list_name="shopping")
    assert "3 items: milk, mac and cheese and eggs" in await say("list_read")
    assert "1 item" in await say("list_read", list_name="To Do")
    assert await say("list_add", item="run") == "Added run to your to-do list."
    assert await say("list_remove", item="milk") == "Removed milk from your shopping list."
    assert await say("list_delete") == "Say which list: shopping or to-do."
    await say("list_delete", list_name="shopping")
    assert await say("list_names") == "You have 1 list: to-do."


async def test_a_name_cannot_leave_the_folder_and_backups_are_no_lists(say, shopping):
    for name in ("a.md~", ".#a.md", "~$a.md"):
        shopping.with_name(name).touch()
    assert await say("list_create", list_name="../../Fête") == "Started your Fête list."
    assert await say("list_names") == "You have 1 list: Fête."
    assert "already" in await say("list_create", list_name="fete")


async def test_a_symlink_and_the_files_mode_are_kept(say, shopping, tmp_path):
    (real := tmp_path / "real.md").write_text("- tea\n")
    real.chmod(0o600)
    shopping.symlink_to(real)
    await say("list_add", item="jam")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("- tea\n- jam\n", 0o600)
    assert shopping.is_symlink()


@pytest.mark.parametrize(("item", "encoding"), [("crème", "cp1252"), ("żurek", "utf-8")])
async def test_a_windows_1252_list_stays_so_while_its_items_fit(say, shopping, item, encoding):
    shopping.write_bytes("- café\n".encode("cp1252"))
    await say("list_add", item=item)
    assert shopping.read_bytes() == f"- café\n- {item}\n".encode(encoding)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ("- tea".encode("utf-16-le"), "Save it as UTF-8"),
        (b"- tea\n" * 200_000, "over 1 MB"),
    ],
    ids=["no mark", "huge"],
)
async def test_a_file_that_cannot_be_read_is_left_alone(say, shopping, data, complaint):
    shopping.write_bytes(data)
    assert complaint in await say("list_add", item="jam")
    assert shopping.read_bytes() == data


async def test_a_full_disk_loses_nothing(say, shopping, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    shopping.write_text("- tea\n")
    monkeypatch.setattr(os, "fsync", fail)
    assert "No space left" in await say("list_add", item="jam")
    assert [file.read_text() for file in shopping.parent.iterdir()] == ["- tea\n"]

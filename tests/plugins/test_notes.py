import codecs
import os
import subprocess
import sys
from pathlib import Path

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
    assert "Do you mean" in await say("note_delete", text="buy")
    await say("note_delete", text="Milk")
    assert file.read_bytes() == mark + (text + end).encode(encoding)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("* tea\n* jam", "* tea\n* jam\n* milk\n"),
        ("1. tea\n2. jam\n\nOn Friday.\n", "1. tea\n2. jam\n3. milk\n\nOn Friday.\n"),
        ("\x1b[32m- tea\x1b[0m\n- jam\n", "\x1b[32m- tea\x1b[0m\n- jam\n- milk\n"),
        ("For Al.\n\ntea.\njam\n", "For Al.\n\ntea.\njam\n- milk\n"),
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
    assert (
        await say("list_remove", item="egg, large")
        == "Removed eggs, large from your Shopping list."
    )
    assert shopping.read_text("utf-8") == "# Food\nFor Friday:\n- [x] Crème fraîche\n- tomatoes\n"
    assert "already has" in await say("list_add", item="some Tomatoes")
    await say("list_add", item="crème fraîche")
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
    assert await say("list_remove", item="milk") == (
        "I found no milk on your to-do list. Do you mean your shopping list?"
    )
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


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pay $12.50", "pay $1250"),
        ("pay $5", "pay £5"),
        ("1/2 kg of flour", "12 kg of flour"),
        ("call 555 1234", "call 5551 234"),
        ("set it to -5", "set it to 5"),
        ("learn C++", "learn C#"),
        ("vitamin A", "vitamin"),
        ("ring Marie", "ring Mary"),
        ("glass", "glasses"),
        ("かき", "かぎ"),
        ("काम", "कम"),
        ("buy 🍎", "buy 🍌"),
    ],
)
async def test_two_different_items_are_never_taken_for_one(say, shopping, one, other):
    shopping.write_text(f"- {one}\n", "utf-8")
    assert "Removed" not in await say("list_remove", item=other)
    await say("list_add", item=other)
    assert shopping.read_text("utf-8") == f"- {one}\n- {other}\n"
    await say("list_remove", item=other)
    assert shopping.read_text("utf-8") == f"- {one}\n"


async def test_an_amount_is_not_split_into_two_items(say, shopping):
    shopping.touch()
    await say("list_add", item="two and a half kilos of rice and a hundred and ten nails")
    assert shopping.read_text() == "- two and a half kilos of rice\n- a hundred and ten nails\n"


@pytest.mark.parametrize("tool", ["list_remove", "list_tick"])
async def test_a_part_of_an_item_or_another_list_is_not_touched(say, shopping, tool):
    (tasks := shopping.with_name("to-do.md")).write_text(text := "- Call the vet about the eggs\n")
    shopping.with_name("broken.md").write_bytes("- eggs".encode("utf-16-le"))
    shopping.write_text("- tea\n")
    await say("list_read", list_name="shopping")
    assert await say(tool, item="eggs") == "I found no eggs on your Shopping list."
    assert "Do you mean Call the vet" in await say(tool, item="eggs", list_name="todo")
    assert tasks.read_text() == text


async def test_a_note_that_only_shares_words_is_asked_about(say, tmp_path):
    (file := tmp_path / "notes.md").write_text(text := "- Bo owes Al $12.50\n")
    assert "Do you mean" in await say("note_delete", text="Al owes Bo")
    assert "No note" in await say("note_delete", text="$1250")
    assert file.read_text() == text


async def test_text_that_would_spoil_the_file_is_dropped_or_refused(say):
    await say("note_add", text="gate\0 code\x1b")
    await say("list_add", item="te\0a", list_name="sho\0pping")
    for markup in ("[x] done", "<!-- hidden -->", "---"):
        assert "Reword it" in await say("note_add", text=markup)
    assert await say("note_list") == "You have 1 note. gate code."
    assert await say("list_read") == "Your shopping list has 1 item: tea."


@pytest.mark.parametrize("folder", ["Notes", "./Notes", "D:\\notes", "D:\notes", "~nobody-here/a"])
async def test_a_folder_that_is_no_full_path_is_refused(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = await Bench(notes.tools, settings={"folder": folder}).call("note_add", text="tea")
    assert (result.status, "not a full path" in result.text) == ("error", True)
    assert not list(tmp_path.iterdir())


async def test_only_the_user_can_read_the_data_folders_notes_and_lists(say, shopping, tmp_path):
    for old in (shopping, tmp_path / "notes.md"):
        old.write_text("- tea\n")
        old.chmod(0o644)
        old.parent.chmod(0o755)
    await say("note_list")
    await say("list_add", item="tent", list_name="packing")
    assert not [path for path in (tmp_path, *tmp_path.rglob("*")) if path.stat().st_mode & 0o077]


async def test_in_a_folder_of_the_users_own_only_new_files_are_private(tmp_path):
    (shared := tmp_path / "notes.md").touch()
    shared.chmod(0o664)
    bench = Bench(notes.tools, settings={"folder": str(tmp_path)})
    await bench.call("note_add", text="tea")
    await bench.call("list_add", item="run")
    paths = (shared, tmp_path / "lists", tmp_path / "lists/to-do.md")
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o664, 0o700, 0o600]


ADDER = """
import asyncio, sys
from meanwhile.testing import Bench
from plugins import notes

async def main():
    bench = Bench(notes.tools)
    print(flush=True)
    input()
    for n in range(100):
        await bench.call("list_add", item=f"{sys.argv[1]} {n}", list_name="shopping")

asyncio.run(main())
"""


@pytest.mark.usefixtures("bench")
def test_two_processes_lose_none_of_each_others_items(tmp_path):
    root, pipe = Path(__file__).parents[2], subprocess.PIPE
    adders = [
        subprocess.Popen([sys.executable, "-c", ADDER, name], cwd=root, stdin=pipe, stdout=pipe)
        for name in "ab"
    ]
    for adder in adders:
        adder.stdout.readline()
    for adder in adders:
        os.write(adder.stdin.fileno(), b"\n")
    for adder in adders:
        adder.communicate()
    assert len(set((tmp_path / "lists/shopping.md").read_text().splitlines())) == 200


CHANGES = [
    ("list_add", {"item": "ham and oil"}),
    ("list_add", {"item": "rice"}),
    ("list_remove", {"item": "tea and jam"}),
    ("list_tick", {"item": "jam"}),
    ("list_clear", {}),
    ("list_delete", {}),
    ("list_create", {"list_name": "packing"}),
    ("list_add", {"item": "tent", "list_name": "packing"}),
    ("note_add", {"text": "Ring Al"}),
    ("note_delete", {"text": "Ring Al"}),
]


@pytest.mark.parametrize(("tool", "arguments"), CHANGES)
async def test_undo_restores_every_byte(bench, shopping, tmp_path, tool, arguments):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*.md")}

    shopping.write_bytes("# Café\r\n- tea\r\n- [x] rice\r\n\r\nMore:\r\n- jam".encode("cp1252"))
    (tmp_path / "notes.md").write_text("- Ring Al\n- Ring Bo\n")
    before = files()
    change = await bench.call(tool, **arguments)
    assert files() != before
    assert (await bench.undo(change)).status == "done"
    assert files() == before


@pytest.mark.parametrize(("tool", "arguments"), CHANGES[:5])
async def test_undo_leaves_what_changed_since(bench, shopping, tool, arguments):
    shopping.write_text(text := "# Food\n- tea\n- [x] rice\n- jam\n")
    change = await bench.call(tool, **arguments)
    shopping.write_text(f"- first\n{shopping.read_text()}- last\n")
    await bench.undo(change)
    assert shopping.read_text() == f"- first\n{text}- last\n"


async def test_undo_overwrites_nothing(bench, shopping):
    created = await bench.call("list_create", list_name="Shopping")
    added = await bench.call("list_add", item="tea")
    deleted = await bench.call("list_delete")
    await bench.call("list_add", item="jam", list_name="Shopping")
    for change in (created, added, deleted):
        assert (await bench.undo(change)).status == "error"
    assert shopping.read_text() == "- jam\n"


async def test_a_nul_that_an_earlier_version_stored_costs_no_note(say, tmp_path, shopping):
    file, stored = tmp_path / "notes.md", b"- ring Al\n- gate\0 code\0\n"
    file.write_bytes(stored)
    shopping.write_bytes(b"1. te\0a\n")
    await say("note_add", text="buy ink")
    assert await say("note_list") == "You have 3 notes. ring Al. gate code. buy ink."
    assert file.read_bytes() == stored + b"- buy ink\n"
    assert await say("list_remove", item="tea") == "Removed tea from your Shopping list."

"""The model's state after an opening, kept on disk."""

import pytest

from meanwhile.engines.local.language.saved_prefix import MAX_FILES, SavedPrefixes, usable_folder
from meanwhile.engines.local.language.transport import RefusedError


class Slot:
    """llama.cpp's saving and restoring, with a text for the state."""

    def __init__(self, folder):
        self.folder, self.state, self.refuses = folder, None, False

    async def fetch(self, path, body):
        file = self.folder / body["filename"]
        if self.refuses or (path.endswith("restore") and not file.exists()):
            raise RefusedError(400, "no")
        if path.endswith("save"):
            file.write_bytes(self.state.encode())
        else:
            self.state = file.read_bytes().decode()


@pytest.fixture
def slot(tmp_path):
    return Slot(usable_folder(tmp_path))


@pytest.fixture
def model(tmp_path):
    (path := tmp_path / "model.gguf").write_bytes(b"GGUF")
    return path


async def save(slot, model, *openings):
    for slot.state in openings:
        await SavedPrefixes(slot.folder, model).save(slot, slot.state)
    slot.state = None


async def restore(slot, model, opening, already_read=""):
    return await SavedPrefixes(slot.folder, model).restore(slot, opening, already_read)


@pytest.mark.parametrize("opening", ["Tööls:\r\n a b", "Tööls:\r\n a b c"])
async def test_the_state_that_shares_most_is_restored(slot, model, opening):
    await save(slot, model, "Tööls:\r\n x", "Tööls:\r\n a b", "Other")
    assert await restore(slot, model, opening) == slot.state == "Tööls:\r\n a b"


async def test_nothing_is_restored_over_what_is_as_good(slot, model):
    await save(slot, model, "Tools: a")
    assert await restore(slot, model, "Tools: a b c", already_read="Tools: a b") == ""
    assert slot.state is None


async def test_a_changed_model_gets_no_old_state(slot, model):
    await save(slot, model, "Tools: a")
    model.write_bytes(b"GGUF, but another")
    assert (await restore(slot, model, "Tools: a"), slot.state) == ("", None)


async def test_only_a_few_are_kept(slot, model):
    await save(slot, model, *(f"Opening {n}" for n in range(MAX_FILES + 3)))
    kept = sorted(path.suffix for path in slot.folder.iterdir())
    assert kept == [".state"] * MAX_FILES + [".txt"] * MAX_FILES


async def test_a_refusal_costs_only_the_cache(slot, model):
    await save(slot, model, "Tools: a")
    files, slot.refuses = set(slot.folder.iterdir()), True
    await save(slot, model, "Tools: b")
    assert await restore(slot, model, "Tools: a") == ""
    assert set(slot.folder.iterdir()) == files


def test_a_folder_that_cannot_be_made_is_done_without(model):
    assert usable_folder(model) is None

import re
from pathlib import Path

PAGE = Path(__file__).parents[4] / "docs/plugins/plugins.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)


async def test_each_example_is_a_plugin_that_works(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("MEANWHILE_HOME", str(tmp_path))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    for number, example in enumerate(EXAMPLES):
        folder.save(f"example{number}.py", example, head="")
    async with folder.open() as bench:
        others = [each for each in folder.source.plugins if each.status != "loaded"]
        assert [each.wanted_packages for each in others] == [("psutil>=7",)]
        assert await bench.text("tea_start") == "Cup 1 is brewing."
        assert await bench.text("train_setup") == "From Central, without a key."

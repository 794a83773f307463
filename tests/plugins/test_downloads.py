import os
import time

import pytest

from meanwhile.testing import Bench
from plugins import downloads
from plugins.downloads import QUIET_SECONDS, STALLED_SECONDS, START_SECONDS, Watch


async def test_it_says_when_the_browser_is_done(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "LOOK_EVERY", 0.01)
    monkeypatch.setattr(downloads, "RENAME_SECONDS", 0.02)
    (partial := tmp_path / "Unconfirmed 1.crdownload").write_bytes(bytes(2_000_000))
    running = Bench(downloads.tools, settings={"folder": str(tmp_path)}).start("download_wait")
    assert (await running.next_update()).message == "2 MB so far"
    partial.rename(tmp_path / "film.mkv")
    assert (await running).text == "The download has finished: film.mkv."


def test_a_growing_file_is_finished_once_it_is_quiet(tmp_path):
    (abandoned := tmp_path / "old.part").touch()
    os.utime(abandoned, (0, 0))
    watch = Watch(tmp_path, now := time.time())
    for step in range(1, 4):
        (tmp_path / "disk.iso").write_bytes(bytes(step))
        assert watch.look(now := now + QUIET_SECONDS) is None
    assert watch.look(now + QUIET_SECONDS - 1) is None
    assert (
        watch.look(now + QUIET_SECONDS + 1)
        == "The download has stopped growing, and probably finished: disk.iso."
    )


@pytest.mark.parametrize("partial", ["a.zip.part", "a.zip.download/a.zip"])
def test_a_stalled_or_cancelled_download_is_not_called_finished(tmp_path, partial):
    (file := tmp_path / partial).parent.mkdir(exist_ok=True)
    file.write_text("half")
    watch = Watch(tmp_path, now := time.time())
    assert watch.look(now + STALLED_SECONDS - 1) is None
    assert "not moved" in watch.look(now := now + STALLED_SECONDS + 1)
    file.unlink()
    if file.parent != tmp_path:
        file.parent.rmdir()
    assert watch.look(now) is None
    assert "left no file" in watch.look(now + 2)


def test_with_no_download_it_names_the_last_arrival(tmp_path):
    (tmp_path / "done.pdf").write_text("all")
    watch = Watch(tmp_path, now := time.time())
    assert watch.look(now + 1) is None
    assert "last file to arrive was done.pdf" in watch.look(now + START_SECONDS + 1)


async def test_a_missing_folder_is_named(tmp_path):
    bench = Bench(downloads.tools, settings={"folder": str(tmp_path / "gone")})
    assert "cannot watch" in (await bench.call("download_wait")).text

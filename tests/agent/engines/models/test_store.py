import errno
import os
import random
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from meanwhile.engines.models import catalog, manifest, progress, store
from meanwhile.engines.models.progress import SetupCancelledError
from meanwhile.system.errors import MeanwhileError

CONTENT = b"GGUF" + random.Random(0).randbytes(500_000)
BEST = ("unsloth/Qwen3.5-4B-GGUF", "Qwen3.5-4B-Q4_K_M.gguf")
SECOND = ("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf")


def obtain(choice=None, report=lambda update: None, cancelled=None, **options):
    return store.obtain("language", choice, report, cancelled or threading.Event(), **options)


@pytest.fixture
def served(hub):
    hub.add(*BEST, CONTENT)
    return hub


def interrupt_a_download(hub):
    hub.breaks_at = 200_000
    with pytest.raises(MeanwhileError, match="carries on where it stopped"):
        obtain()
    hub.breaks_at = None
    hub.starts.clear()


def test_a_download_reports_its_size_and_later_starts_use_no_network(served):
    assert store.locate("language") is None
    updates = []
    files = obtain(report=updates.append)
    assert (files.name, files.note, files.path.read_bytes()) == ("qwen3.5-4b", None, CONTENT)
    assert {(u.stage, u.total_bytes) for u in updates} == {("downloading", len(CONTENT))}
    assert (updates[0].done_bytes, updates[-1].done_bytes) == (0, len(CONTENT))
    served.requests.clear()
    assert obtain() == obtain(refresh=True) == store.locate("language") == files
    assert served.requests == []


def test_a_refusal_falls_back_and_every_start_says_why(hub):
    hub.add(*SECOND, CONTENT)
    files = obtain()
    assert "Using smollm3-3b because the model hub refused qwen3.5-4b (HTTP 403)" in files.note
    hub.add(*BEST, CONTENT)
    hub.requests.clear()
    assert obtain() == files
    assert hub.requests == []
    assert obtain(refresh=True).name == obtain().name == "qwen3.5-4b"


def test_a_refresh_that_is_refused_again_keeps_the_fallback(hub):
    hub.add(*SECOND, CONTENT)
    assert obtain() == obtain(refresh=True)
    assert hub.starts == [0]


def test_a_slow_computer_starts_from_the_smaller_model_and_never_tries_the_smallest(
    hub, monkeypatch
):
    monkeypatch.setattr(catalog, "is_fast_computer", lambda: False)
    with pytest.raises(MeanwhileError, match=r"refused smollm3-3b \(HTTP 403\), smollm2-1.7b"):
        obtain()
    repos = [path.split("/")[2] for path in hub.requests]
    assert repos == ["SmolLM3-3B-GGUF", "SmolLM3-3B", "SmolLM2-1.7B-Instruct"]


def test_a_model_that_was_asked_for_has_no_fallback(hub):
    hub.add(*SECOND, CONTENT)
    with pytest.raises(MeanwhileError, match=r"refused qwen3\.5-4b"):
        obtain("qwen3.5-4b")


@pytest.mark.parametrize("status", [429, 503])
def test_a_hub_in_trouble_is_no_reason_to_fall_back(hub, status):
    hub.add(*SECOND, CONTENT)
    hub.status_of_unknown = status
    with pytest.raises(MeanwhileError, match=rf"download qwen3\.5-4b: .*HTTP {status}.*Wait"):
        obtain()


def test_no_network(hub):
    hub.close()
    with pytest.raises(MeanwhileError, match=r"qwen3\.5-4b: there is no network connection"):
        obtain()


def test_a_login_page_is_not_taken_for_a_model(served):
    served.shows_login_page = True
    with pytest.raises(MeanwhileError, match="may need a login"):
        obtain()


def test_a_hub_that_never_answers_times_out(hub, monkeypatch):
    hub.shutdown()  # the port stays open
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.05)
    with pytest.raises(MeanwhileError, match="timed out"):
        obtain()


def test_a_broken_certificate_setting_is_not_blamed_on_the_disk(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(MeanwhileError, match="certificate settings"):
        obtain()


def test_offline_mode_is_respected(served, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(MeanwhileError, match="HF_HUB_OFFLINE"):
        obtain()
    assert served.requests == []


def test_another_process_resumes_a_download(served):
    interrupt_a_download(served)
    script = (
        "import threading; from meanwhile.engines.models.store import obtain;"
        "obtain('language', 'qwen3.5-4b', print, threading.Event())"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "done_bytes=200000" in output.splitlines()[0]
    assert served.starts == [200_000]
    assert store.locate("language").path.read_bytes() == CONTENT


def test_a_connection_that_keeps_dropping_still_finishes(served):
    served.bytes_per_connection = 100_000
    assert obtain().path.read_bytes() == CONTENT
    assert served.starts == list(range(0, len(CONTENT), 100_000))


def test_a_server_that_cannot_resume_starts_again(served):
    interrupt_a_download(served)
    served.honours_ranges = False
    assert obtain().path.read_bytes() == CONTENT


def test_parts_of_two_versions_are_never_joined(served):
    interrupt_a_download(served)
    served.add(*BEST, CONTENT[::-1])
    assert obtain().path.read_bytes() == CONTENT[::-1]
    assert served.starts == [0]


def test_a_spoilt_partial_download_is_fetched_again(served):
    interrupt_a_download(served)
    [partial] = store.cache_folder().glob("*.download/*")
    partial.write_bytes(bytes(1000))
    assert obtain().path.read_bytes() == CONTENT


def test_a_download_with_the_wrong_checksum_is_not_installed(served):
    served.corrupts = True
    with pytest.raises(MeanwhileError, match="arrived damaged"):
        obtain()
    assert store.locate("language") is None


def test_a_cancelled_download_keeps_its_part(served, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_REPORTS", 0)
    cancelled = threading.Event()
    with pytest.raises(SetupCancelledError):
        obtain(report=lambda update: update.done_bytes and cancelled.set(), cancelled=cancelled)
    assert obtain().path.read_bytes() == CONTENT
    assert served.starts[-1] > 0


def test_two_starts_at_once_download_once(served):
    second_is_waiting = threading.Event()

    def report(update):
        if update.total_bytes is None:
            second_is_waiting.set()
        assert second_is_waiting.wait(30)

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: obtain(report=report), range(2))
    assert first == second
    assert served.starts == [0]


def test_a_full_disk_is_found_before_downloading(served, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1_000_000))
    with pytest.raises(MeanwhileError, match=r"too full for qwen3\.5-4b.* 1 MB is free"):
        obtain()
    assert served.starts == []


@pytest.mark.parametrize(("owner", "step"), [(Path, "touch"), (os, "fsync"), (manifest, "record")])
def test_a_disk_that_fills_midway_loses_nothing(served, monkeypatch, owner, step):
    def fail(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    interrupt_a_download(served)
    with monkeypatch.context() as patch:
        patch.setattr(owner, step, fail)
        with pytest.raises(MeanwhileError, match=r"is full\. Free some space"):
            obtain()
    assert store.locate("language") is None
    assert obtain().path.read_bytes() == CONTENT
    assert served.starts == [200_000]


def test_a_cache_that_cannot_be_written(served):
    Path(constants.HF_HUB_CACHE).write_text("a file where the folder should be")
    with pytest.raises(MeanwhileError, match=r"cannot be kept in .*HF_HOME"):
        obtain()


def change_bytes(path):
    path.write_bytes(CONTENT[:-4] + b"oops")
    os.utime(path, (1, 1))  # the clock may not have ticked since the download


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: os.truncate(path, 1000),
        change_bytes,
        Path.unlink,
        lambda path: path.with_name("manifest.json").write_text("{"),
    ],
    ids=["truncated", "changed", "deleted", "manifest"],
)
def test_damage_is_reported_and_repaired_once_the_hub_allows(served, damage):
    damage(obtain().path)
    served.shows_login_page = True
    with pytest.raises(MeanwhileError, match=r"is damaged: .*Could not download"):
        obtain()
    with pytest.raises(MeanwhileError, match=r"is damaged: .*meanwhile models pull"):
        store.locate("language")
    served.shows_login_page = False
    assert obtain().path.read_bytes() == CONTENT


def test_a_file_is_hashed_again_only_when_its_time_changes(served, monkeypatch):
    path, hashed, sha256 = obtain().path, [], manifest.sha256
    monkeypatch.setattr(manifest, "sha256", lambda path: hashed.append(path) or sha256(path))
    obtain()
    assert hashed == []
    os.utime(path, (1, 1))
    assert obtain() == obtain()
    assert hashed == [path]


def test_a_copy_in_the_hub_cache_is_used_and_left_there(served):
    repo = Path(constants.HF_HUB_CACHE) / "models--unsloth--Qwen3.5-4B-GGUF"
    theirs = repo / "snapshots" / "abc" / BEST[1]
    for path, content in ((theirs, CONTENT), (repo / "refs" / "main", b"abc")):
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    assert obtain().path.read_bytes() == theirs.read_bytes() == CONTENT
    assert served.starts == []


def test_any_file_on_the_hub_can_be_chosen(hub):
    hub.add("owner/repo", "small/model.gguf", CONTENT)
    assert obtain("owner/repo/small/model.gguf").path.read_bytes() == CONTENT


def test_the_users_own_file_is_used_in_place_and_never_touched(hub, tmp_path):
    own = tmp_path / "mine.gguf"
    own.write_bytes(CONTENT)
    assert obtain(str(own)) == store.ModelFiles("mine.gguf", own)
    own.write_bytes(b"<html>")
    with pytest.raises(MeanwhileError, match="not a GGUF model"):
        obtain(str(own))
    assert own.read_bytes() == b"<html>"
    assert hub.requests == []


@pytest.mark.parametrize(
    "choice", ["gpt", "", "a/b", "/no/such/file.gguf", "a/b/../c.gguf", "a--b/c/d.gguf", "x" * 999]
)
def test_an_unknown_choice_lists_what_would_work(hub, choice):
    with pytest.raises(MeanwhileError, match=r"Use qwen3\.5-4b, .*owner/repo/file\.gguf"):
        obtain(choice)
    assert hub.requests == []

"""Removing the code behind any one promise must make a test fail."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PLUGINS = "tests/agent/tools/plugins/test_folder.py"
MACHINE = "tests/agent/core/conductor/test_promises.py -k the_promises_hold"
QUESTIONS = "tests/agent/core/conductor/test_promises.py -k their_own_answers"

# The promise, the file, the code behind it, what replaces that code, and the test that must notice.
MUTANTS = [
    ("1-shutdown-ends-calls", "core/conductor/call_flow.py",
     "reversed(list(self.calls.running))", "[]", MACHINE),
    ("1-the-model-is-answered", "core/conductor/call_flow.py",
     "for request in speech.held_requests:", "for request in []:", MACHINE),
    ("2-a-reply-ends", "core/conductor/call_flow.py",
     "self.end_speech(Ending.SHUTDOWN)", "pass", MACHINE),
    ("3-the-user-has-the-floor", "core/conductor/conductor.py",
     "is None and self._floor.is_free and", "is None and", MACHINE),
    ("3-waiting-updates-merge", "core/conductor/agenda.py",
     "if self.due_at(item) <= now]", "if self.due_at(item) <= now][:1]", MACHINE),
    ("4-speech-waits-for-no-tool", "core/conductor/conductor.py",
     "if agenda.answer_due:", "if agenda.answer_due and not self._calls.open:", MACHINE),
    ("5-no-stale-holding-phrase", "core/conductor/conductor.py",
     "any(call.result for call in calls)", "False", MACHINE),
    ("5-progress-is-sparing", "core/conductor/agenda.py",
     "last[0] + gap", "last[0]",
     "tests/agent/core/conductor/test_conductor.py -k steady_progress"),
    ("6-second-offers", "core/conductor/replies.py",
     "self._agenda.add(offer)", "pass", MACHINE),
    ("6-heard-is-not-said-again", "core/conductor/replies.py",
     "if speech.was_heard or why in", "if why is Ending.PLAYED or why in", MACHINE),
    ("7-history-holds-what-was-heard", "core/conductor/replies.py",
     "if complete else speech.heard_text", "", MACHINE),
    ("7-the-model-is-told", "core/conductor/replies.py",
     "if not complete and not self.engine_truncates:", "if False:", MACHINE),
    ("8-replayed-requests", "core/conductor/call_flow.py",
     "if not self.calls.is_new(request.call_id):", "if False:", MACHINE),
    ("8-repeated-calls", "core/conductor/call_flow.py",
     "if any(call.is_same_as(request) for call in running):", "if False:", MACHINE),
    ("9-a-listener-raises", "core/bus.py",
     "if self.task and self.task.cancelling():", "if True:", "tests/agent/core/test_bus.py"),
    ("9-a-listener-hangs", "core/bus.py",
     "await in_thread(self.handler, event)", "self.handler(event)", "tests/agent/core/test_bus.py"),
    ("11-outside-text", "core/conductor/policy.py",
     "case: case.dictated", "case: False", MACHINE),
    ("11-a-spoken-yes-needs-a-spoken-request", "core/conductor/turns.py",
     'source == "voice" and not call.exchange.by_voice', "False", MACHINE),
    ("12-doubtful-calls-are-dropped", "core/conductor/policy.py",
     'case.certainty == "doubtful"', "False", MACHINE),
    ("12-unsure-changes-are-asked-about", "core/conductor/policy.py",
     'case.certainty == "unsure"', "False", MACHINE),
    ("12-invented-values-are-asked-about", "core/conductor/policy.py",
     "case: case.invented", "case: False", MACHINE),
    ("12-destruction-needs-a-yes", "core/conductor/policy.py",
     "case.tool.destructive and not case.tool.undoable", "False", MACHINE),
    ("13-nothing-older-is-undone", "core/conductor/undo.py",
     "next(reversed(self._standing()), None)",
     "next((each for each in reversed(self._standing()) if each.way_back), None)", MACHINE),
    ("13-a-change-is-undone-once", "core/conductor/undo.py",
     "self._changes.pop(change.call_id, None)\n            note", "note", MACHINE),
    ("13-a-correction-replaces", "core/conductor/undo.py",
     "self._take_back(change, quietly=True)", "pass", MACHINE),
    ("a-click-answers-its-own-question", "core/conductor/call_flow.py",
     " if q.update_id == update_id]", "]", QUESTIONS),
    ("an-order-answers-no-question", "core/conductor/answers.py",
     "if order and self._is_meant_as_order(order):", "if False:", QUESTIONS),
    ("11-no-approval-by-echo", "core/conductor/turns.py",
     '(source == "voice" and approvals.phase == "asked")', "True",
     "tests/agent/core/conductor/test_approval_and_jobs.py"),
    ("10-a-cancel-asks-first", "tools/plugins/client.py",
     'self._process.send("cancel", id=call.call_id)', "self._process.kill()",
     f"{PLUGINS} -k cancel"),
]  # fmt: skip


@pytest.mark.timeout(300)
@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant[0])
def test_a_promise_that_is_broken_is_noticed(mutant, tmp_path):
    _, file, code, replacement, test = mutant
    library = shutil.copytree(ROOT / "agent" / "meanwhile", tmp_path / "meanwhile")
    source = (library / file).read_text(encoding="utf-8")
    assert source.count(code) == 1, "The code has changed: update this mutant."
    (library / file).write_text(source.replace(code, replacement), encoding="utf-8")
    run = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-xq",
            "--tb=line",
            "-p",
            "no:cacheprovider",
            *test.split(),
        ],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(tmp_path), "MEANWHILE_MUTANT": "1"},
        capture_output=True,
        text=True,
    )
    assert "1 failed" in run.stdout, run.stdout
    assert "assert" in run.stdout.lower(), f"It crashed instead of being caught:\n{run.stdout}"

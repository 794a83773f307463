"""Checks of the promises that can be read off the events of a session that has ended."""

from collections import defaultdict

from meanwhile.core.events import ToolCallStarted, ToolCallUpdated
from tests.support.trace import updates


def check_ends_once(events):
    """Promises 1 and 2, and that every result has a reply."""
    calls, replies, results, voiced = defaultdict(list), defaultdict(list), set(), set()
    steps = set()
    for update in updates(events):
        if isinstance(update, ToolCallStarted):
            calls[update.call_id].append("started")
            if update.parent_id:
                steps.add(update.call_id)
        elif isinstance(update, ToolCallUpdated):
            calls[update.call_id].append("ended" if update.is_terminal else "updated")
            if update.is_terminal:
                results.add(update.id)
                if update.call_id in steps:  # its job's result speaks for it
                    voiced.add(update.id)
        else:
            replies[update.speech_id].append(update.status)
            assert update.status != "skipped" or update.reason
            if update.kind in ("result", "alert"):
                assert set(update.update_ids) <= results
                voiced.update(update.update_ids)
    for life in calls.values():
        assert life == ["started", *["updated"] * (len(life) - 2), "ended"]
    for life in replies.values():
        assert life in (["scheduled", end] for end in ("completed", "interrupted", "skipped"))
    assert voiced == results

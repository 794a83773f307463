ENGINE = "engine"
MICROPHONE = "microphone"
MENDED_IN_SETTINGS = {
    **dict.fromkeys((ENGINE, "reply", "settings"), "Engine"),
    **dict.fromkeys((MICROPHONE, "speaker", "hotkey", "dictation", "wake word"), "Listening"),
}
"""Each with its page there."""


class Problems:
    """What is wrong now: at most one problem for each source."""

    def __init__(self) -> None:
        self._messages: dict[str, str] = {}
        self._dismissed: set[str] = set()

    def __len__(self) -> int:
        return len(self._messages)

    def __contains__(self, source: str) -> bool:
        """A dismissed problem is still a problem."""
        return source in self._messages

    def showing(self) -> dict[str, str]:
        """Messages by source: the engine's, as nothing works without it, then the newest."""
        sources = sorted(self._messages, key=lambda source: source == ENGINE)[::-1]
        return {name: self._messages[name] for name in sources if name not in self._dismissed}

    def report(self, source: str, message: str) -> None:
        self.solve(source)
        self._messages[source] = message

    def solve(self, source: str) -> None:
        self._messages.pop(source, None)
        self._dismissed.discard(source)

    def dismiss(self, source: str) -> None:
        self._dismissed.add(source)

    def toggle_all(self) -> None:
        """Bring back what was dismissed or, if nothing was, dismiss everything."""
        self._dismissed = set() if self._dismissed else set(self._messages)

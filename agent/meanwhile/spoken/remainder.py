import re


class Remainder:
    """The words of a phrase that no rule has understood yet."""

    def __init__(self, text: str) -> None:
        self.text = text

    def take(self, pattern: str) -> re.Match[str] | None:
        """The first whole words that match. A bar stays, so that their neighbours do not join."""
        found = re.search(rf"(?<![\w:.'])(?:{pattern})(?![\w:.'])", self.text)
        if found:
            self.text = f"{self.text[: found.start()]}|{self.text[found.end() :]}"
        return found

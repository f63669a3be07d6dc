"""The same words under two topics are two facts, but the second would pass for a duplicate."""


class Repeats:
    def __init__(self) -> None:
        self._first_topic: dict[str, str | None] = {}

    def told_apart(self, text: str, topic: str | None) -> str:
        """The text, after its topic if it has stood under another."""
        if self._first_topic.setdefault(text, topic) == topic or not topic or not text.strip():
            return text
        return f"{topic}:\n{text}" if "\n" in text else f"{topic}: {text}"

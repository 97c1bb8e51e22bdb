"""Fill the task file's phrases with names and numbers."""

import re

from expexp_ros.task.spec import NAME_SLOTS, SLOT, Task
from expexp_ros.task.state import TaskState

_VALUE = re.compile(f"{SLOT.pattern}(%?)")


class Speaker:
    """Fills the task's phrases from one state."""

    def __init__(self, task: Task, state: TaskState, culprit: str = "") -> None:
        self._words = task.words
        self._names = dict(
            zip(NAME_SLOTS, (state.desired_object, state.goal, culprit), strict=True)
        )

    def name(self, phrase: str) -> str:
        """A phrase with bare names in its slots."""
        return SLOT.sub(lambda slot: self._names[slot[1]], phrase)

    def fill(self, phrase: str, numbers: dict[str, float] | None = None) -> str:
        """A phrase with "the cup" for a name, and a number for a signal. `{share}%` is scaled."""

        def value(slot: re.Match[str]) -> str:
            if slot[1] in self._names:
                name = " ".join(self._names[slot[1]].split())
                thing = self._words.thing.replace("{name}", name) if name else self._words.something
                return thing + slot[2]
            number = (numbers or {})[slot[1]]
            if slot[2]:
                return f"{100 * number:.0f}%"
            return f"{number:.{2 if abs(number) >= 0.2 else 3}f}".rstrip("0").rstrip(".")

        return _VALUE.sub(value, phrase)

    def say(self, words: tuple[str, ...]) -> str:
        """A whole sentence."""
        return sentence(self.fill(" ".join(words)))


def sentence(text: str) -> str:
    """`text` with a capital and a full stop."""
    return text[:1].upper() + text[1:] + ("" if not text or text[-1] in ".!?。" else ".")

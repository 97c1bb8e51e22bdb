"""Fill a sentence's slots with names and numbers."""

import re
from collections.abc import Mapping
from math import isfinite

from expexp_ros.task.mapping import Value
from expexp_ros.task.spec import SLOT, Words
from expexp_ros.task.state import TaskState

_SLOT_AND_PERCENT = re.compile(f"{SLOT.pattern}(%?)")


def fill(template: str, values: Mapping[str, Value]) -> str:
    """The template with its values. `{share}%` is scaled; braces within a value stay text."""

    def write(slot: re.Match[str]) -> str:
        value = values.get(slot[1], f"{{{slot[1]}}}")
        if isinstance(value, str):
            return value + slot[2]
        if slot[2]:
            return f"{100 * value:.0f}%"
        return f"{value:.{2 if abs(value) >= 0.2 else 3}f}".rstrip("0").rstrip(".")

    return _SLOT_AND_PERCENT.sub(write, template)


def can_fill(template: str, values: Mapping[str, Value]) -> bool:
    """Whether every slot's value is known."""
    found = (values.get(slot, float("nan")) for slot in SLOT.findall(template))
    return all(isinstance(value, str) or isfinite(value) for value in found)


def bare_names(state: TaskState, culprit: str = "") -> dict[str, str]:
    """What the slots for things stand for, as a program needs them."""
    return {"object": state.desired_object, "place": state.goal, "culprit": culprit}


def spoken_names(thing: str, something: str, state: TaskState, culprit: str = "") -> dict[str, str]:
    """The same as a sentence needs them: in the template `thing`, or else as `something`."""
    names = {slot: " ".join(name.split()) for slot, name in bare_names(state, culprit).items()}
    return {slot: fill(thing, {"name": n}) if n else something for slot, n in names.items()}


def say_of_state(phrase: str, words: Words, state: TaskState, culprit: str = "") -> str:
    """One of a task file's phrases, about this state."""
    return fill(phrase.rstrip(". "), spoken_names(words.thing, words.something, state, culprit))


def sentence(text: str) -> str:
    """`text` with a capital and a full stop."""
    return text[:1].upper() + text[1:] + ("" if not text or text[-1] in ".!?。" else ".")

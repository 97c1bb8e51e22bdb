"""The sentences file: what each action's error codes mean, and how to say it."""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from expexp_ros.errors import ExpexpError
from expexp_ros.failure.diagnosers.checks import CHECKS
from expexp_ros.resources import CONFIG
from expexp_ros.task.events import Goal
from expexp_ros.task.explanation import UNKNOWN
from expexp_ros.task.spec import SLOT, Name, Text
from expexp_ros.yaml_file import KeyProblemError, Schema, read_yaml

SHIPPED = CONFIG / "monitor_sentences.yaml"
CANCELED = "canceled"
"""In place of a cause: the code says that someone stopped the goal, so nothing failed."""
WORDS = {
    "because": ("failed", "because"),
    "failed_only": ("failed",),
    "other_action": ("action",),
    "noticed": ("observation",),
    "code": ("action", "code"),
    "message": ("action", "message"),
    "no_type": ("package",),
    "expired": (),
    "no_answer": (),
    "not_logged": (),
}
"""Each joining phrase, and the values that it may name."""


def fill(template: str, **values: str) -> str:
    """Put values into a template's slots. Braces within the values stay as they are."""
    return SLOT.sub(lambda slot: values[slot[1]], template)


def _check_is_known(name: str) -> str:
    if name not in CHECKS:
        raise ValueError(f"unknown check {name!r}; valid: {', '.join(CHECKS)}")
    return name


class Cause(Schema):
    """`checks` can each bring this about, and then take its place as the deeper cause."""

    because: Text
    recovery: Text | None = None
    verb: str = ""
    target: str = ""
    evidence: Text | None = None
    checks: tuple[Annotated[str, AfterValidator(_check_is_known)], ...] = ()


class ActionType(Schema):
    """`runs` are the types of the goals that this one starts, and whose codes it may pass on."""

    failed: Text | None = None
    field: Name = "error_code"
    codes: dict[int, Name] = {}
    runs: tuple[Name, ...] = ()
    is_recovery: bool = False


class Sentences(Schema):
    """One sentences file, or the shipped one with a user's laid over it."""

    version: Literal[1]
    words: dict[Name, Text] = {}
    causes: dict[Name, Cause] = {}
    actions: dict[Name, ActionType] = {}

    @model_validator(mode="after")
    def _check_slots(self) -> Self:
        if unknown := set(self.words) - set(WORDS):
            raise KeyProblemError(f"unknown; valid: {', '.join(WORDS)}", "words", min(unknown))
        templates = {("words", key): (text, WORDS[key]) for key, text in self.words.items()}
        for name, cause in self.causes.items():
            text = " ".join(filter(None, [cause.because, cause.recovery, cause.evidence]))
            templates["causes", name] = (text, CHECKS.get(name, ()))
        for keys, (text, valid) in templates.items():
            if unknown := set(SLOT.findall(text)) - set(valid):
                slots = ", ".join(valid) or "none"
                raise KeyProblemError(f"unknown slot {{{min(unknown)}}}; valid: {slots}", *keys)
        return self

    def say(self, phrase: str, **values: str) -> str:
        return fill(self.words[phrase], **values)

    def type_of(self, goal: Goal) -> ActionType:
        """The entry for the goal's action name, else for its type with or without the package."""
        keys = (goal.action, goal.action_type, _short(goal.action_type))
        return next((self.actions[key] for key in keys if key in self.actions), ActionType())

    def runs(self, parent: Goal, child: Goal) -> bool:
        """Whether goals like `parent` start goals like `child`, themselves or through one other."""
        names = {child.action, child.action_type, _short(child.action_type)}
        direct = self.type_of(parent).runs
        indirect = (self.actions[name].runs for name in direct if name in self.actions)
        return not names.isdisjoint(chain(direct, *indirect))

    def code_of(self, goal: Goal) -> int:
        """The error code in an abort's result; 0 if it has none."""
        code = goal.result.get(self.type_of(goal).field)
        return int(code) if isinstance(code, float) and code.is_integer() else 0

    def cause_of(self, goal: Goal, passed_on: bool = False) -> str:
        """What the code means for this type of action or, if `passed_on`, for those it runs."""
        entry, code = self.type_of(goal), self.code_of(goal)
        children = [self.actions[name] for name in entry.runs if name in self.actions]
        tables = (
            [child for child in children if child.field == entry.field] if passed_on else [entry]
        )
        return next((table.codes[code] for table in tables if code in table.codes), UNKNOWN)


def _short(action_type: str) -> str:
    return action_type.rpartition("/")[2]


def load_sentences(path: Path | None = None) -> Sentences:
    """The shipped sentences, extended or translated by the file at `path`."""
    merged = read_yaml(SHIPPED, Sentences).model_dump()
    if path:
        merged = _lay_over(merged, read_yaml(path, Sentences).model_dump(exclude_unset=True))
    sentences = Sentences.model_validate(merged)
    for name, action in sentences.actions.items():
        if unknown := set(action.codes.values()) - ({*sentences.causes, CANCELED} - CHECKS.keys()):
            raise ExpexpError(f"{path}: actions.{name}.codes: {min(unknown)!r} is not in causes")
    return sentences


def _lay_over(base: Mapping, top: Mapping) -> dict:
    deeper = {k: _lay_over(base.get(k, {}), v) for k, v in top.items() if isinstance(v, dict)}
    return {**base, **top, **deeper}

"""The pieces of a sentence. Actions and consequences are all plain infinitives."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from expexp_ros.why_not.problem import Problem

_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
MAX_LEGS = 3
"""A route with more changes of action is not spelled out."""


def spell_number(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else str(count)


def spell_times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{spell_number(count)} times")


def spell_steps(count: int) -> str:
    return "one step" if count == 1 else f"{spell_number(count)} steps"


def contrast_steps(count: int, other: int) -> str:
    """Set two numbers of steps side by side, both in digits if either needs them."""
    if max(count, other) >= len(_NUMBERS) and count > 1:
        return f"{count} steps instead of {other}"
    return f"{spell_steps(count)} instead of {spell_number(other)}"


def describe_delay(steps: int, exact: bool) -> str:
    if steps == 1:
        return "right away"
    return f"in {spell_steps(steps)}" if exact else f"in about {spell_steps(steps)}"


def join_with_and(items: Sequence[str], conjunction: str = "and") -> str:
    """List items, as in "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def describe_actions(problem: Problem, actions: Sequence[int]) -> str:
    """Put actions into words, as in "go north twice and then go east"."""
    legs = []
    for action, repeats in groupby(actions):
        name = problem.action_names[action]
        given = problem.actions[name] if isinstance(problem.actions, Mapping) else None
        words = given or f'take action "{name}"'
        count = len(list(repeats))
        legs.append(f"{words} {spell_times(count)}" if count > 1 else words)
    return "take your route" if len(legs) > MAX_LEGS else join_with_and(legs, "and then")


def describe_consequence(problem: Problem, source: str, gain: bool) -> str:
    """Say what happens when a source gives a reward, or without `gain` a penalty."""
    words = problem.consequences.get(source)
    if words is None:
        return f"{'earn the reward' if gain else 'get the penalty'} for the {source}"
    if isinstance(words, str):
        return words
    return words[0] if gain else words[1]

"""The pieces of a sentence. Actions and consequences are all plain infinitives."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from expexp_ros.why_not.problem import Problem

_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
MAX_LEGS = 3


def number(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else str(count)


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{number(count)} times")


def steps(count: int) -> str:
    return "one step" if count == 1 else f"{number(count)} steps"


def steps_instead(count: int, other: int) -> str:
    if max(count, other) >= len(_NUMBERS) and count > 1:
        return f"{count} steps instead of {other}"
    return f"{steps(count)} instead of {number(other)}"


def when(count: int, exact: bool) -> str:
    return "right away" if count == 1 else f"in {'' if exact else 'about '}{steps(count)}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def doing(problem: Problem, actions: Sequence[int]) -> str:
    """For example "go north twice and then go east"."""
    legs = []
    for action, repeats in groupby(actions):
        name, count = problem.action_names[action], len(list(repeats))
        words = problem.actions[name] if isinstance(problem.actions, Mapping) else None
        legs.append((words or f'take action "{name}"') + (f" {times(count)}" if count > 1 else ""))
    if len(legs) > MAX_LEGS:
        return "take your route"
    return " and then ".join(filter(None, [", ".join(legs[:-1]), legs[-1]]))


def consequence(problem: Problem, source: str, gain: bool) -> str:
    """What happens when a source gives a reward, or a penalty."""
    words = problem.consequences.get(source)
    if words is None:
        return f"{'earn the reward' if gain else 'get the penalty'} for the {source}"
    return words if isinstance(words, str) else words[0 if gain else 1]

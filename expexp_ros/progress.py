"""How long jobs tell their caller how far they are."""

from collections.abc import Callable

type Advance = Callable[[float], None]
"""Takes the share of the job that was just finished."""


def ignore(share: float) -> None:
    """Report nothing."""

"""Errors whose message is meant for the user, in one line."""

from collections.abc import Collection
from typing import override


class ExpexpError(Exception):
    """Bad input or a missing part. Commands and nodes print it without a traceback."""


class UnknownNameError(ExpexpError):
    """A name that is not one of the valid ones."""

    def __init__(self, kind: str, name: str, valid: Collection[str]) -> None:
        super().__init__(kind, name, list(valid))

    @override
    def __str__(self) -> str:
        kind, name, valid = self.args
        return f"Unknown {kind} {name[:80]!r}. Valid: {', '.join(valid)}."


def require_known(kind: str, name: str, valid: Collection[str]) -> str:
    """Return `name`, or raise an error that lists the valid ones."""
    if name not in valid:
        raise UnknownNameError(kind, name, valid)
    return name

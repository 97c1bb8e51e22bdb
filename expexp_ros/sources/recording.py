"""The files that `expexp-ros record` writes: a header, then one event on each line, as JSON."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import IO, Any, TypeAliasType, get_args
from uuid import uuid4

from pydantic import BaseModel, TypeAdapter, ValidationError

from expexp_ros.errors import ExpexpError
from expexp_ros.sources.run import Warn
from expexp_ros.task.events import Begin, Event, Settings

SUFFIX = ".jsonl"
FORMAT = "expexp_ros recording"
VERSION = 2
"""Version 2 only adds kinds of event and optional fields, so one reader serves both."""
MAX_LINE = 1_000_000
END = b'["End", {}]\n'


def _members(union: Any) -> list[type]:
    """The classes in a `type` statement's union, which may hold another such union."""
    if not isinstance(union, TypeAliasType):
        return [union]
    return [member for part in get_args(union.__value__) for member in _members(part)]


KINDS: dict[str, TypeAdapter] = {kind.__name__: TypeAdapter(kind) for kind in _members(Event)}
_LINE = re.compile(rb'\s*\[\s*"(\w+)"\s*,(.*)]\s*')
"""A kind and its fields. Pydantic reads these twice as fast from JSON as from Python."""


class Header(BaseModel):
    """The files of one session follow on each other in the order of `part`."""

    format: str
    version: int
    session: str = ""
    part: int = 0
    settings: Settings = Settings()


class Recorder:
    """Appends to one file at a time, and never overwrites one."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder = folder
        self._settings = settings
        self._session = f"{datetime.now():%Y%m%d-%H%M%S}-{uuid4().hex[:4]}"
        self._parts = count(1)
        self._file: IO[bytes]
        self.path: Path
        self.begin()

    def begin(self) -> None:
        """Open the next file."""
        part = next(self._parts)
        self.path = self._folder / f"{self._session}_{part:03}{SUFFIX}"
        header = Header(
            format=FORMAT,
            version=VERSION,
            session=self._session,
            part=part,
            settings=self._settings,
        )
        with self._writing():
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("xb", buffering=0)
        self._append(header.model_dump_json().encode() + b"\n")

    def write(self, event: Event) -> None:
        kind = type(event).__name__
        self._append(json.dumps([kind, KINDS[kind].dump_python(event)]).encode() + b"\n")

    def end(self) -> None:
        """Mark the file as whole, and have it on the disk."""
        with self._writing(), self._file:
            self._append(END)
            os.fsync(self._file.fileno())

    def _append(self, line: bytes) -> None:
        with self._writing():
            while line:
                line = line[self._file.write(line) :]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ExpexpError(f"Cannot write {self.path}: {error.strerror}.") from error


def read_header(path: Path) -> Header | None:
    """None for a file that was cut off before its header was written."""
    with path.open("rb") as file:
        line = file.readline(MAX_LINE)
    try:
        header = Header.model_validate_json(line) if line else None
    except ValidationError as error:
        raise ExpexpError(f"{path} is not a recording from `expexp-ros record`.") from error
    if header and not (header.format == FORMAT and 1 <= header.version <= VERSION):
        raise ExpexpError(
            f"{path} is a {header.format} of version {header.version}, "
            f"and this release reads an {FORMAT} up to version {VERSION}."
        )
    return header


def read_recording(path: Path, warn: Warn) -> Iterator[Event]:
    """The events of one file, which is named by its stem."""
    with path.open("rb") as file:
        file.readline(MAX_LINE)
        for number in count(2):
            line = file.readline(MAX_LINE)
            if line.strip() == END.strip():
                return
            match = _LINE.fullmatch(line)
            kind, fields = match.groups() if match else (b"", b"")
            try:
                event = KINDS[kind.decode()].validate_json(fields)
            except (ValidationError, KeyError):
                warn(f"{path} is cut off or damaged at line {number}. It was read up to there.")
                return
            if number == 2:
                yield Begin(event.time, path.stem)
            yield event

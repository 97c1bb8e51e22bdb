"""A CSV log: the columns `episode` and `time`, and one for each signal."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from math import isfinite
from pathlib import Path

from dateutil.parser import isoparse

from expexp_ros.errors import ExpexpError
from expexp_ros.sources.run import Run
from expexp_ros.sources.spreadsheet import Sheet, read_sheet
from expexp_ros.task.events import Begin, Reading, Settings
from expexp_ros.task.mapping import Value
from expexp_ros.task.spec import Task

GAPS = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null"}
SUMMARIES = {"average", "grand total", "mean", "sum", "total"}
TRUTH = {"true": 1.0, "false": 0.0}
NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|[+-]?inf", re.IGNORECASE)
WITH_COMMA = re.compile(r"[+-]?[0-9]*,[0-9]+([eE][+-]?[0-9]+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
CLOCK = re.compile(r"(?:([0-9]+):)?([0-5]?[0-9]):([0-5][0-9](?:\.[0-9]+)?)")


def read_table(path: Path, task: Task | None, settings: Settings) -> Iterator[Run]:
    """One run for each episode, with its rows in time order. A gap keeps the value before it."""
    sheet = read_sheet(path, ["time"], ["episode"])
    numeric = _check_columns(sheet, task) if task else set()
    _check_commas(sheet)
    episodes: dict[str, list[Reading]] = defaultdict(list)
    for line, row in sheet.rows:
        cells = dict(zip(sheet.columns, row, strict=True))
        episode = cells.pop("episode", path.stem)
        if not episode:
            raise sheet.error(line, "the episode is empty.")
        text = cells.pop("time")
        time = _read_time(text)
        if time is None:
            advice = "Give seconds, or a date and time like 2026-03-31 14:05:09.25."
            raise sheet.error(line, f"{text[:40]!r} is not a time. {advice}")
        fields = {
            name: _read_cell(cell) for name, cell in cells.items() if cell.lower() not in GAPS
        }
        for name in numeric.intersection(fields):
            if isinstance(fields[name], str):
                raise sheet.error(line, f"{name} is {cells[name][:40]!r}, not a number.")
        episodes[episode].append(Reading(time, "", fields))
    if not episodes:
        raise ExpexpError(f"{path} has no rows below its header.")
    if episode.lower() in SUMMARIES and len(episodes[episode]) == 1:
        raise sheet.error(line, f"{episode!r} looks like a summary, not an episode. Remove it.")
    for episode, readings in episodes.items():
        readings.sort(key=lambda reading: reading.time)
        yield Run(path, settings, [Begin(readings[0].time, episode), *_merge(readings)])


def _merge(readings: list[Reading]) -> list[Reading]:
    """Rows with one time, as from two sensors, are one moment."""
    merged = readings[:1]
    for reading in readings[1:]:
        if reading.time == merged[-1].time:
            merged[-1].fields.update(reading.fields)
        else:
            merged.append(reading)
    return merged


def _check_columns(sheet: Sheet, task: Task) -> set[str]:
    """Give the task's columns the task's spelling. Returns those that must hold numbers."""
    for source in task.sources:
        if source.field in sheet.columns:
            continue
        alike = [i for i, name in enumerate(sheet.columns) if name.lower() == source.field.lower()]
        if len(alike) != 1:
            raise ExpexpError(
                f"{sheet.path} has no column {source.field!r}, which the task file needs. "
                f"Its columns: {', '.join(sheet.columns)}."
            )
        sheet.columns[alike[0]] = source.field
    return {source.field for source in task.signal_sources.values() if not source.is_test}


def _check_commas(sheet: Sheet) -> None:
    """A comma in a number is a decimal mark, if the file leaves no doubt of that."""
    values = [i for i, name in enumerate(sheet.columns) if name != "episode"]

    def numbers_with(mark: str, pattern: re.Pattern) -> Iterator[tuple[int, str]]:
        cells = ((line, row[i]) for line, row in sheet.rows for i in values if mark in row[i])
        return ((line, cell) for line, cell in cells if pattern.fullmatch(cell))

    commas = list(numbers_with(",", WITH_COMMA))
    if not commas:
        return
    advice = "Use one decimal mark and no thousands separators."
    line, first = commas[0]
    if all(MAYBE_THOUSANDS.fullmatch(cell) for _, cell in commas):
        raise sheet.error(line, f"{first!r} can be read in two ways. {advice}")
    for line, dotted in numbers_with(".", NUMBER):
        raise sheet.error(line, f"{dotted!r} has a point, but {first!r} a comma. {advice}")


def _read_cell(cell: str) -> Value:
    number = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if NUMBER.fullmatch(number):
        return float(number)
    return TRUTH.get(cell.lower(), cell)


def _read_time(cell: str) -> float | None:
    cell = cell.replace(",", ".")
    if NUMBER.fullmatch(cell):
        return float(cell) if isfinite(float(cell)) else None
    clock = CLOCK.fullmatch(cell)
    if clock:
        hours, minutes, seconds = map(float, clock.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    with suppress(ValueError, OverflowError):
        moment = isoparse(cell)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def read_labels(path: Path) -> dict[str, str]:
    """Each episode's cause, from a CSV file with the columns `episode` and `cause`."""
    sheet = read_sheet(path, ["episode", "cause"])
    labels: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for line, row in sheet.rows:
        episode, cause = (row[sheet.columns.index(name)] for name in ("episode", "cause"))
        if not cause:
            continue
        if not episode:
            raise sheet.error(line, "the episode is empty.")
        cause = spellings.setdefault(cause.casefold(), cause)
        if labels.setdefault(episode, cause) != cause:
            raise sheet.error(line, f"{episode!r} is labelled both {labels[episode]} and {cause}.")
    if not labels:
        raise ExpexpError(f"{path} labels no episode.")
    return labels

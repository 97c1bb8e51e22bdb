"""Read a CSV file as people and spreadsheets save it."""

import csv
import io
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from bs4.dammit import UnicodeDammit

from expexp_ros.errors import ExpexpError

MAX_BYTES = 100_000_000
MAX_TITLE_ROWS = 20
DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Sheet:
    """Each row with its line number. The required and optional columns are in lower case."""

    path: Path
    columns: list[str]
    rows: list[tuple[int, list[str]]]

    def error(self, line: int, text: str) -> ExpexpError:
        return ExpexpError(f"{self.path}, line {line}: {text}")


def read_sheet(path: Path, required: Collection[str], optional: Collection[str] = ()) -> Sheet:
    """The rows below the first one that names the `required` columns, in any letter case."""
    text = _read_text(path)
    for delimiter in DELIMITERS:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        try:
            for _, row in zip(range(MAX_TITLE_ROWS), reader, strict=False):
                names = [_name(cell, {*required, *optional}) for cell in row]
                if set(required) <= set(names):
                    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
                    return _tidy(Sheet(path, names, rows), {*required, *optional})
        except csv.Error as error:
            raise ExpexpError(f"{path}, line {reader.line_num}: {error}.") from error
    start = text.strip().partition("\n")[0].strip()[:80]
    raise ExpexpError(
        f"{path} needs a header row with {' and '.join(required)}. It starts {start!r}."
    )


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ExpexpError(f"{path} is larger than the limit of {MAX_BYTES} bytes. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise ExpexpError(f"Cannot read {path}: {error.strerror}.") from error
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\N{NO-BREAK SPACE}", " ")


def _name(cell: str, known: Collection[str]) -> str:
    name = cell.strip()
    return name.lower() if name.lower() in known else name


def _tidy(sheet: Sheet, known: Collection[str]) -> Sheet:
    """Drop empty rows, repeated headers and columns without a name. Refuse what does not fit."""
    names = sheet.columns
    twice = {name for name in names if name and names.count(name) > 1}
    if twice:
        raise ExpexpError(f"{sheet.path} has two columns named {min(twice)!r}.")
    kept = [index for index, name in enumerate(names) if name]
    rows = []
    for line, row in sheet.rows:
        if any(row[kept[-1] + 1 :]):
            raise sheet.error(line, f"more cells than the header's {kept[-1] + 1} columns.")
        if any(row) and [_name(cell, known) for cell in row] != names:
            rows.append((line, [row[index] if index < len(row) else "" for index in kept]))
    return Sheet(sheet.path, [names[index] for index in kept], rows)

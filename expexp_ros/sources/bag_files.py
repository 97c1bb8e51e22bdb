"""The rows of a rosbag2 storage file, MCAP or SQLite, as far as the file can be read."""

import shutil
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import zstandard
from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader, SeekingReader

from expexp_ros.sources.run import Warn

DAMAGE = (
    McapError,
    sqlite3.DatabaseError,
    zstandard.ZstdError,
    struct.error,
    ArithmeticError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)
"""What the readers raise on bytes that are missing or wrong."""


class Topic(NamedTuple):
    """`definition` is the type's text in the `encoding` ros2msg or ros2idl, if the bag has it."""

    name: str
    kind: str
    encoding: str
    definition: str


type Row = tuple[float, Topic, bytes]


def read_rows(path: Path, warn: Warn) -> Iterator[Row]:
    """Each message in time order; in the order of writing if the file has lost its index."""
    count = 0
    whole = True
    with ExitStack() as stack:
        try:
            plain = _unpack(path, stack) if path.suffix == ".zstd" else path
            open_rows = _open_mcap if plain.suffix == ".mcap" else _open_sqlite
            whole, rows = open_rows(plain, stack)
            for row in rows:
                yield row
                count += 1
        except DAMAGE:
            whole = False
    if not whole:
        warn(f"{path} is cut off or damaged. Its first {count} messages were read, the rest not.")
    elif not count:
        warn(f"{path} holds no messages.")


def _unpack(path: Path, stack: ExitStack) -> Path:
    plain = Path(stack.enter_context(TemporaryDirectory()), path.stem)
    with zstandard.open(path) as packed, plain.open("wb") as file:
        shutil.copyfileobj(packed, file)
    return plain


def _open_mcap(path: Path, stack: ExitStack) -> tuple[bool, Iterator[Row]]:
    file = stack.enter_context(path.open("rb"))
    whole = True
    try:
        reader = SeekingReader(file, validate_crcs=True)
        summary = reader.get_summary()
    except DAMAGE:
        summary = None
        whole = False
    if summary and summary.chunk_indexes:
        messages = reader.iter_messages()
    else:
        file.seek(0)
        messages = NonSeekingReader(file, validate_crcs=True).iter_messages(log_time_order=False)

    def rows() -> Iterator[Row]:
        topics: dict[int, Topic] = {}
        for schema, channel, message in messages:
            if channel.id not in topics:
                about = (schema.name, schema.encoding, schema.data.decode()) if schema else [""] * 3
                topics[channel.id] = Topic(channel.topic, *about)
            yield message.log_time / 1e9, topics[channel.id], message.data

    return whole, rows()


def _open_sqlite(path: Path, stack: ExitStack) -> tuple[bool, Iterator[Row]]:
    def connect(options: str) -> sqlite3.Connection:
        uri = f"{path.resolve().as_uri()}?{options}"
        return stack.enter_context(closing(sqlite3.connect(uri, uri=True)))

    database = connect("mode=ro")
    whole = True
    try:
        database.execute("SELECT max(timestamp) FROM messages")
    except sqlite3.DatabaseError:
        database = connect("immutable=1")
        whole = False
        database.execute("PRAGMA writable_schema=ON")  # Then a file that is too short opens.
    definitions = {}
    if database.execute("SELECT 1 FROM sqlite_master WHERE name='message_definitions'").fetchone():
        query = "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions"
        definitions = {kind: about for kind, *about in database.execute(query)}
    topics = {
        key: Topic(name, kind, *definitions.get(kind, ("", "")))
        for key, name, kind in database.execute("SELECT id, name, type FROM topics")
    }
    order = "timestamp, id" if whole else "id"
    rows = database.execute(f"SELECT timestamp, topic_id, data FROM messages ORDER BY {order}")
    return whole, ((time / 1e9, topics[key], data) for time, key, data in rows)

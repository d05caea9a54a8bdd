"""Streams the lines or JSON values of a plain or gzipped file, within the limits on size."""

import gzip
import io
import json
import os
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from yarn_env import limits
from yarn_env.errors import InputError

_CHUNK = 2**20
_NOT_SPACE = re.compile(r"\S")


class TextFile:
    """A file that has been found whole and within the limits, before anything parses it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.line_count = size = 0
        with self._open() as (stream, packed):
            limits.check_limit(self.path.stat().st_size, limits.MAX_FILE_BYTES, "bytes", self)
            while chunk := stream.read(_CHUNK):
                size += len(chunk)
                self.line_count += chunk.count(b"\n")
                limits.check_limit(size, limits.MAX_FILE_BYTES, "bytes unpacked", self)
                if size > max(limits.SMALL_FILE_BYTES, limits.MAX_PACKING_RATIO * packed.tell()):
                    raise InputError(
                        f"{self}: it unpacks past the limit of {limits.MAX_PACKING_RATIO} times "
                        "its size; if that is as it should be, unpack it first"
                    )

    def __str__(self) -> str:
        return str(self.path)

    @cached_property
    def head(self) -> str:
        """The start of the text, by which its format is recognised."""
        with self._open_text("replace") as text:
            return text.read(2**16)

    def lines(self, errors: str = "strict") -> Iterator[str]:
        with self._open_text(errors) as text:
            while line := text.readline(limits.MAX_LINE_CHARACTERS + 1):
                if len(line) > limits.MAX_LINE_CHARACTERS:
                    limit = limits.MAX_LINE_CHARACTERS
                    raise InputError(f"{self}: a line is over the limit of {limit:,} characters")
                yield line

    def blocks(self) -> Iterator[bytes]:
        """Yield many whole lines at a time, undecoded, to be searched quickly."""
        with self._open() as (stream, _):
            while block := stream.read(_CHUNK):
                yield block + stream.readline(limits.MAX_LINE_CHARACTERS)

    def json_objects(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield each object with its place. They follow one another, or stand in one array."""
        for line, value in self._json_values():
            for number, item in enumerate(value if isinstance(value, list) else [value], start=1):
                place = f"{self}, line {line}" + (f", item {number}" if item is not value else "")
                if not isinstance(item, dict):
                    raise InputError(f"{place}: expected a JSON object, not {item!r:.40}")
                yield place, item

    def _json_values(self) -> Iterator[tuple[int, Any]]:
        # The standard decoder bounds nesting and names the line of a fault; ijson does neither.
        decode = json.JSONDecoder().raw_decode
        buffer, start, line, ended = "", 0, 1, False
        with self._open_text("strict") as text:
            while True:
                found = _NOT_SPACE.search(buffer, start)
                begin = found.start() if found else len(buffer)
                line += buffer.count("\n", start, begin)
                start = begin
                if ended and not found:
                    return
                try:
                    value, end = decode(buffer, start)
                except json.JSONDecodeError as error:
                    cut = error.pos == len(buffer) or error.msg.startswith("Unterminated")
                    # A number, keyword or escape that the buffer cuts fails a little earlier.
                    if ended or not (cut or error.pos > len(buffer) - 16):
                        line += buffer.count("\n", start, error.pos)
                        cause = "the file ends in the middle of a value" if cut else error.msg
                        raise InputError(f"{self}, line {line}: not valid JSON: {cause}") from None
                except RecursionError:
                    raise InputError(f"{self}, line {line}: JSON nests past the limit") from None
                except ValueError:
                    raise InputError(f"{self}, line {line}: a number has too many digits") from None
                else:
                    yield line, value
                    line += buffer.count("\n", start, end)
                    start = end
                    continue
                held, limit = len(buffer) - start, limits.MAX_RECORD_CHARACTERS
                limits.check_limit(held, limit, "characters in one value", f"{self}, line {line}")
                # Doubling keeps the time linear, however large one value is.
                more = text.read(min(max(_CHUNK, held), limit + 1 - held))
                buffer, start, ended = buffer[start:] + more, 0, not more
                parts, limit = buffer.count("[") + buffer.count("{"), limits.MAX_RECORD_PARTS
                limits.check_limit(parts, limit, "objects in one value", f"{self}, line {line}")

    @contextmanager
    def _open(self) -> Iterator[tuple[Any, IO[bytes]]]:
        """Give the unpacked bytes, and the file beneath them."""
        try:
            if self.path.exists() and not self.path.is_file():
                raise InputError(f"{self}: expected a file, not a folder, pipe or device")
            with self.path.open("rb") as packed:
                zipped = packed.peek(2).startswith(b"\x1f\x8b")
                yield gzip.GzipFile(fileobj=packed) if zipped else packed, packed
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self}: the gzip data is cut short or damaged: {error}") from None
        except UnicodeDecodeError:
            raise InputError(f"{self}: the text is not UTF-8; save it as UTF-8") from None
        except OSError as error:
            raise InputError(f"{self}: {error.strerror}") from None

    @contextmanager
    def _open_text(self, errors: str) -> Iterator[IO[str]]:
        with self._open() as (stream, _), io.TextIOWrapper(stream, "utf-8-sig", errors) as text:
            yield text


class Record:
    """A JSON object whose fields are checked as they are read. Null counts as absent."""

    def __init__(self, place: str, fields: object) -> None:
        if not isinstance(fields, dict):
            raise InputError(f"{place}: expected a JSON object, not {fields!r:.40}")
        self.place = place
        self.fields = fields

    def __contains__(self, key: str) -> bool:
        return self.fields.get(key) is not None

    def integer(self, key: str, default: int, low: int = -1, high: int = limits.MAX_INT) -> int:
        """Read a whole number, which may be written as text."""
        value = self.fields.get(key)
        if value is None:
            return default
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            raise self.fault(key, "should be a whole number") from None
        if isinstance(value, bool) or not number.is_integer():
            raise self.fault(key, "should be a whole number")
        if not low <= number <= high:
            raise self.fault(key, f"is outside the limits of {low:,} to {high:,}")
        return int(number)

    def text(self, key: str) -> str | None:
        value = self.fields.get(key)
        if isinstance(value, dict | list | bool):
            raise self.fault(key, "should be text")
        return None if value is None else printable(str(value).strip()) or None

    def record(self, key: str) -> "Record":
        return Record(f"{self.place}, {key}", self.fields.get(key) or {})

    def items(self, key: str) -> list[Any]:
        value = self.fields.get(key)
        if not isinstance(value, list | None):
            raise self.fault(key, "should be a list")
        return value or []

    def records(self, key: str) -> Iterator["Record"]:
        for index, item in enumerate(self.items(key)):
            yield Record(f"{self.place}, {key}[{index}]", item)

    def fault(self, key: str, cause: str) -> InputError:
        return InputError(f"{self.place}: {key} {cause} (got {self.fields.get(key)!r:.40})")


def printable(text: str) -> str:
    """Make names that look alike equal, and spell out what a terminal would obey or refuse."""
    text = unicodedata.normalize("NFC", text)
    if not text.isprintable():
        text = " ".join(text.split())
    return text if text.isprintable() else repr(text)[1:-1]


def stamp(path: Path | None) -> tuple[object, ...]:
    """Return something that changes when the file, or a file in the folder, does."""
    try:
        files = [] if path is None else sorted(path.iterdir()) if path.is_dir() else [path]
        states = [(file.name, file.stat()) for file in files if file.is_file()]
    except OSError:
        return ()  # The reader says what is wrong.
    return tuple((name, state.st_size, state.st_mtime_ns) for name, state in states)

"""Reads a table as people and spreadsheets save it: any separator, either decimal mark."""

import _csv
import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from yarn_env import limits
from yarn_env.errors import InputError
from yarn_env.reading.text_file import TextFile

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
# Either a thousand and something, or a number with three decimals.
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d*)?")  # noqa: RUF001
_DECIMAL = re.compile(r"[+-]?\d*([.,])\d+(?:[eE][+-]?\d+)?")


class Layout(NamedTuple):
    separator: str
    lines_above: int  # the rows begin after so many lines
    columns: Sequence[str]
    has_header: bool


def find_layout(
    file: TextFile, columns_of: Callable[[list[str]], Sequence[str] | None]
) -> Layout | None:
    """Find the first line in which `columns_of` sees a header or, failing that, a row.

    It is given the cells spelt as column names are. For a header it returns that very list.
    """
    lines = file.head.split("\n")[:_TITLE_LINES]
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            cells = _names(line, separator)
            if (columns := columns_of(cells)) is cells:
                return Layout(separator, number + 1, columns, has_header=True)
            if columns:
                # A faulty first row must be reported, not passed over as a title.
                while number and _is_numeric(_names(lines[number - 1], separator)):
                    number -= 1
                return Layout(separator, number, columns, has_header=False)
    return None


def _names(line: str, separator: str) -> list[str]:
    try:
        return [column_name(cell) for cell in next(_reader([line], separator), [])]
    except csv.Error:
        return []


def _is_numeric(cells: list[str]) -> bool:
    return sum(cell[:1].isdigit() for cell in cells) > 2


def column_name(cell: str) -> str:
    """Spell `Submit (s)` and `submit-s` as `submit_s`."""
    return re.sub(r"(?<=\w)[\s_(\[-]+(?=\w)", "_", cell.lower()).strip("#)] \t\xa0\ufeff")


def as_cell(text: str) -> str:
    """Keep a spreadsheet from running text as a formula. `from_cell` undoes it."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r", "'")) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@", "''")) else cell


class Sheet:
    """The rows of a table, and the means to read numbers from them and to name a fault's place."""

    def __init__(self, file: TextFile, layout: Layout, numeric: Collection[str]) -> None:
        limits.check_limit(file.line_count, limits.MAX_TASKS, "rows", file)
        self.file = file
        self.layout = layout
        self.line = 0
        self._numeric = [index for index, name in enumerate(layout.columns) if name in numeric]

    def __iter__(self) -> Iterator[list[str]]:
        """Yield trimmed cells, one for each column and then an empty one for absent columns."""
        for line, cells in self._rows():
            self.line = line
            yield cells

    def glance(self, name: int, other: int) -> Iterator[tuple[str, str]]:
        """Yield two raw cells of each row that fills the first. Faults are left for later."""
        with suppress(csv.Error):
            for row in self._raw_rows():
                if name < len(row) and row[name]:
                    yield row[name], row[other] if other < len(row) else ""

    def index(self, column: str) -> int:
        columns = self.layout.columns
        return columns.index(column) if column in columns else len(columns)

    def number(self, text: str, column: str, low: float, high: float) -> float:
        try:
            plain = text[-4:-3] != "." or not _AMBIGUOUS.fullmatch(text)
            value = float(text) if plain else self._local_number(text, column)
        except InputError:
            raise
        except ValueError:
            value = self._local_number(text, column)
        if low <= value <= high:
            return value
        if value > high:
            raise self.fault(f"{column} is {text:.40}, above the limit of {high:,}")
        cause = f"below {low:,}" if value < low else "not a number"
        raise self.fault(f"{column} is {text:.40}, which is {cause}")

    def integer(self, text: str, column: str, low: int, high: int) -> int:
        value = self.number(text, column, low, high)
        if not value.is_integer():
            raise self.fault(f"{column} is {text:.40}, but should be a whole number")
        return int(value)

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self.file}, line {self.line}: {cause}")

    def _raw_rows(self) -> "_csv.Reader":
        lines = islice(self.file.lines(), self.layout.lines_above, None)
        return _reader(lines, self.layout.separator)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        separator, above, columns, _ = self.layout
        width = len(columns)
        reader = self._raw_rows()
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                line = above + reader.line_num
                if not any(cells) or (cells[0].startswith(("#", "```")) and not any(cells[1:])):
                    continue
                if len(cells) > width and any(cells[width:]):
                    raise InputError(
                        f"{self.file}, line {line}: {len(cells)} fields, but the table has {width} "
                        f"columns; put quotes around a value that holds {separator!r}"
                    )
                # Files that were joined end to end repeat their header.
                if cells[0].lower().lstrip("\ufeff") == columns[0] and all(
                    column_name(cell) == name for cell, name in zip(cells, columns, strict=False)
                ):
                    continue
                cells += [""] * (width + 1 - len(cells))
                yield line, cells
        except csv.Error as error:
            line = above + reader.line_num
            raise InputError(f"{self.file}, line {line}: {error}; is a quote left open?") from None

    def _local_number(self, text: str, column: str) -> float:
        """Read a number that has a decimal comma or grouped digits, or that may have."""
        mark = _decimal_mark(text)
        if _AMBIGUOUS.fullmatch(text):
            mark = self._usual_mark or self._presumed_mark(text, column)
        elif mark is None:
            raise self.fault(
                f"{column} " + (f"is {text!r:.40}, not a number" if text else "is empty")
            )
        return float(re.sub(rf"[^\deE+{mark}-]", "", text).replace(",", "."))

    @cached_property
    def _usual_mark(self) -> str | None:
        """The decimal mark of the first number that leaves no doubt about it."""
        texts = (cells[index] for _, cells in self._rows() for index in self._numeric)
        telling = (text for text in texts if "." in text or "," in text)
        return next(filter(None, map(_decimal_mark, telling)), None)

    def _presumed_mark(self, text: str, column: str) -> str:
        """Go by the separator, if no number in the file settles the matter."""
        mark = text[-4]
        if column.endswith(("_mb", "count")) and not text.endswith("000"):
            return "," if mark == "." else "."
        if (mark == ",") == (self.layout.separator == ";"):
            return mark
        raise self.fault(
            f"{column} is {text}, which could be {text.replace(mark, '')} or "
            f"{float(text.replace(',', '.')):g}; write it without grouping, or with four decimals"
        )


def _decimal_mark(text: str) -> str | None:
    """Return the decimal mark that this number has or implies, if it leaves no doubt."""
    if _AMBIGUOUS.fullmatch(text):
        return None
    if match := _GROUPED.fullmatch(text):
        return match[2] or ("," if match[1] == "." else ".")
    match = _DECIMAL.fullmatch(text)
    return match[1] if match else None


def _reader(lines: Iterable[str], separator: str) -> "_csv.Reader":
    # Strict, so that an open quote is an error and does not swallow the rows after it.
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)

"""Rows of text as people and spreadsheets save them, and cells that a spreadsheet keeps as text."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path

from aes.errors import AesError

FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?\Z)'*\s*[=+\-@]|'*[\t\r]")

ARCHIVES = ".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar"
REMEDIES = dict.fromkeys(ARCHIVES, "Unpack it, and name what it holds.")
REMEDIES |= dict.fromkeys(
    (".xlsx", ".xls", ".ods", ".numbers", ".parquet", ".json", ".jsonl"), 'Save it as "CSV UTF-8".'
)

Row = tuple[int, list[str]]  # a line's number, and its cells


def as_text(cell: str) -> str:
    """With an apostrophe before whatever a spreadsheet would run as a formula. `read_rows` removes it."""
    return f"'{cell}" if FORMULA.match(cell) else cell


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell[1:]) else cell


def check_packing(path: Path | str) -> None:
    """Refuse an archive or a workbook, by its ending."""
    if remedy := REMEDIES.get(Path(path).suffix.lower()):
        raise AesError(f"aes does not read {path} as it is. {remedy}")


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise AesError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise AesError(f'{path} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".') from error


def read_rows(path: Path, holds_data: Callable[[list[str]], bool]) -> list[Row]:
    """The rows that are not empty, split at the delimiter under which the most of the first ones hold data."""
    text = read_text(path)

    def rows(delimiter: str, part: str) -> list[Row]:
        reader = csv.reader(io.StringIO(part), delimiter=delimiter, skipinitialspace=True)
        try:
            found = [(reader.line_num, [_restored(cell.strip()) for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise AesError(f"{path}, line {reader.line_num}: {error}. Check its quotation marks.") from error
        return [(line, cells) for line, cells in found if any(cells)]

    return rows(max(",;\t|", key=lambda d: sum(holds_data(cells) for _, cells in rows(d, text[:100_000]))), text)

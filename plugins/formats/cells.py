"""Numbers and labels as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

from ...core import Label

#: What programs write where they have no value.
MISSING = frozenset(["", "na", "n/a", "nan", "null", "none", "?", "-", "#n/a"])

_TRUTH = {"true": 1.0, "false": 0.0}
_GAPS = " '’\u00a0\u202f"


def _grammar(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{other}{_GAPS}]\d{{3}})+|\d+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_PLAIN = {
    ".": str.maketrans("", "", "," + _GAPS),
    ",": str.maketrans(",", ".", "." + _GAPS),
}


@lru_cache(2**16)
def number(cell: str, mark: str) -> float | None:
    """The cell's value if `mark` is the decimal mark, or None if it is then no number."""
    text = cell.strip().lower().replace("−", "-")
    if _GRAMMARS[mark].fullmatch(text):
        return float(text.translate(_PLAIN[mark]))
    return _TRUTH.get(text)


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return number(cell, ".") is not None or number(cell, ",") is not None


def is_text(cell: str) -> bool:
    """Whether the cell holds something, and it is no number."""
    return cell.strip().lower() not in MISSING and not is_number(cell)


def text(cell: str) -> str:
    """A name or a label, without the apostrophe that keeps it from starting a formula."""
    return re.sub(r"^'(?=\s*[=+\-@])", "", normalize("NFC", cell.strip()))


def labels(cells: Iterable[str]) -> list[Label]:
    """Whole numbers as int, so that they equal the labels of an array; the rest as text."""
    texts = [text(cell) for cell in cells]
    texts = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", each) for each in texts]
    if all(re.fullmatch(r"-?\d\.\d+e\+\d\d", each) and float(each) % 1 == 0 for each in texts):
        texts = [str(int(float(each))) for each in texts]  # numpy.savetxt's default
    return [int(each) if re.fullmatch(r"0|-?[1-9]\d{0,17}", each) else each for each in texts]

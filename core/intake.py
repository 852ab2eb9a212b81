"""From what a user passes, arrays or paths, to one checked and preprocessed array."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from .columns import Columns, check_labels
from .contracts import Contents, Preprocessor, Reading
from .errors import EcphoreError, InputError, PluginError, blame
from .files import PatternFile, find_files
from .matrix import spans
from .patterns import Array
from .pictures import harmonise
from .registry import Registry
from .resources import parallel_map, progress
from .space import Label, Space, two_levels

#: An array (count, *shape), a list of patterns, or paths of files and folders.
Source = Any
_SHARE = 2**17


@dataclass(frozen=True)
class Wanted:
    """What the patterns are for."""

    registry: Registry
    #: How messages name a row of an array: "Pattern", "Cue", ...
    noun: str
    #: The side of the memory that they must fit, once it is settled.
    space: Space | None = None
    steps: Sequence[Preprocessor] = ()
    #: Whether this is the first batch, on which preprocessors fit.
    fit: bool = False
    #: Whether pictures are to be cut at mid-grey.
    binary: bool = False
    reading: Reading = field(default_factory=Reading)
    #: Whether they are to be learned, so that no column may be left over and no label missing.
    learning: bool = False


@dataclass
class Intake:
    """Patterns in the user's numbers, and what their files said about them."""

    values: Array
    noun: str
    steps: Sequence[Preprocessor] = ()
    #: These are None for arrays.
    names: list[str] | None = None
    files: list[PatternFile] | None = None
    labels: list[Label | None] | None = None
    skipped: list[str] = field(default_factory=list)
    #: The names of the columns before preprocessing, if tables gave them.
    columns: tuple[str, ...] | None = None

    def where(self, row: int) -> str:
        """How a message points to one pattern."""
        if self.files is None or self.names is None:
            return f"{self.noun} {row}"
        file, name = self.files[row], self.names[row]
        return str(file.path) if name == file.name else f"{file.path} ({name})"

    def check_finite(self) -> None:
        """Refuse NaN and infinity."""
        _check_finite(self.values, self.where)


def _check_finite(values: Array, where: Callable[[int], str]) -> None:
    if values.dtype.kind == "f" and not (np.isfinite(values.min()) & np.isfinite(values.max())):
        flat = values.reshape(len(values), -1)
        row, column = np.argwhere(~np.isfinite(flat))[0]
        what = "NaN" if np.isnan(flat[row, column]) else "infinity"
        raise InputError(f"{where(row)} holds {what} at position {column}.")


@dataclass
class _Part:
    """Patterns on their way through the preprocessors, of which they have passed `done`."""

    values: Array
    picture: bool = False
    done: int = 0
    #: The place of the first one among all the patterns.
    row: int = 0


def gather(source: Source, wanted: Wanted, finite: bool = True) -> Intake:
    """Read, preprocess and stack the patterns. `finite=False` leaves NaN for the caller."""
    if isinstance(source, Iterator):
        source = list(source)
    if paths := as_paths(source):
        intake, parts = _from_files(paths, wanted, finite)
    else:
        intake, parts = _from_arrays(source, wanted, finite)
    steps = intake.steps = list(wanted.steps)
    # Parts wait before a step that must see them all. Until then they go one by one, so that
    # large pictures are never all in memory.
    while (i := min(part.done for part in parts)) < len(steps):
        waiting = [part for part in parts if part.done == i]
        alike = len({(part.values.dtype, part.values.ndim) for part in waiting}) == 1
        steps[i] = _fitted(
            steps[i], _stack(waiting if alike else _harmonised(waiting, intake), intake)
        )
        for part in waiting:
            part.values, part.done = apply_steps(steps[i : i + 1], part.values), i + 1
            _advance(part, steps, fit=True)
    intake.values = _stack(_harmonised(parts, intake, wanted), intake)
    shape = intake.values.shape[1:]
    if wanted.space is not None and shape != wanted.space.shape:
        raise InputError(
            f"{intake.where(0)} has shape {shape}, but this memory holds {wanted.space.shape}."
            + _cure(shape, wanted.space.shape)
        )
    if finite:
        intake.check_finite()
    return intake


def _advance(part: _Part, steps: Sequence[Preprocessor], fit: bool) -> None:
    for step in steps[part.done :]:
        with blame(step.title):
            if fit and step.needs_fit(_read_only(part.values)):
                return
        part.values, part.done = apply_steps([step], part.values), part.done + 1


def _start(part: _Part, wanted: Wanted, finite: bool, where: Callable[[int], str]) -> None:
    """Advance a new part, and see to it that no preprocessor hides a NaN."""
    raw = part.values
    if wanted.steps and finite:
        _check_finite(raw, where)
    with np.errstate(invalid=None if finite else "ignore"):
        _advance(part, wanted.steps, wanted.fit)
    if wanted.steps and not finite and np.isfinite(part.values).all():
        _check_finite(raw, where)


def _fitted(step: Preprocessor, batch: Array) -> Preprocessor:
    with blame(step.title):
        fitted = step.fit(_read_only(batch))
    if type(fitted) is not type(step):
        raise PluginError(
            f"The {step.title} must return dataclasses.replace(self, ...) from fit, not {fitted!r}."
        )
    vars(fitted)["_registered"] = vars(step)["_registered"]
    return fitted


def _harmonised(parts: list[_Part], intake: Intake, wanted: Wanted | None = None) -> list[_Part]:
    """The parts, with those from picture files brought to one form: the memory's, if wanted."""
    found = [part for part in parts if part.picture]
    if not found:
        return parts
    form = (wanted.space, wanted.binary, wanted.learning) if wanted else (None, False, False)
    batches = [part.values for part in found]
    pictures = iter(harmonise(batches, *form, lambda i: intake.where(found[i].row)))
    return [replace(part, values=next(pictures)) if part.picture else part for part in parts]


def as_paths(source: Source) -> list[str | os.PathLike[str]]:
    """The paths in `source`, or nothing if it holds patterns."""
    items = source if isinstance(source, list | tuple) else [source]
    return list(items) if all(isinstance(item, str | os.PathLike) for item in items) else []


def apply_steps(steps: Sequence[Preprocessor], batch: Array) -> Array:
    """A batch after each preprocessor in turn. A large one goes in shares that fit the cache."""
    if steps and len(batch) > 1 and batch.size > 2 * _SHARE:
        shares = [batch[span] for span in spans(len(batch), max(1, _SHARE // batch[0].size))]
        return np.concatenate(list(parallel_map(partial(apply_steps, steps), shares)))
    for step in steps:
        with blame(step.title):
            result = np.asarray(step.apply(_read_only(batch)))
        if result.ndim < 2 or len(result) != len(batch) or result.dtype.kind not in "biuf":
            raise PluginError(
                f"The {step.title} returned {result.dtype} of shape {result.shape} "
                f"for a batch of shape {batch.shape}."
            )
        batch = result
    return batch


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def numbers(source: Source, noun: str) -> Array:
    """`source` as a plain numeric array."""
    if isinstance(mask := getattr(source, "mask", None), np.ndarray) and mask.any():
        raise InputError(f"{noun}s cannot have masked values. For cues, give a mask as `known`.")
    try:
        array = source.toarray() if hasattr(source, "toarray") else np.asarray(source)
        if array.dtype.kind == "O" or array.dtype == np.longdouble:
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{noun}s must be arrays of numbers, or paths: {error}.") from None
    if array.dtype.kind not in "biuf" or array.ndim == 0:
        got = repr(source) if array.ndim == 0 else f"an array of {array.dtype}"
        raise InputError(f"{noun}s must be arrays of numbers, or paths, not {got}.")
    if array.size == 0:
        raise InputError(f"No {noun.lower()}s were given: the array has shape {array.shape}.")
    if array.dtype == np.float16:
        return array.astype(np.float32)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _from_arrays(source: Source, wanted: Wanted, finite: bool) -> tuple[Intake, list[_Part]]:
    noun = wanted.noun
    if isinstance(source, list | tuple) and source and _ragged(source):
        parts = [_Part(numbers(each, noun)[None], row=row) for row, each in enumerate(source)]
    else:
        array = numbers(source, noun)
        parts = [_Part(array[None] if _is_single(array, wanted) else array)]
    intake = Intake(parts[0].values, noun)
    header = getattr(source, "columns", None)  # a data frame's, which counts as a table's
    if header is not None and all(isinstance(name, str) for name in header):
        columns = Columns(wanted.reading.columns)
        table = columns.align("The data frame", Contents([parts[0].values], columns=list(header)))
        parts[0].values, intake.columns = table.batches[0], columns.names
    for part in parts:
        _start(part, wanted, finite, lambda row, first=part.row: intake.where(first + row))  # type: ignore[misc]
    return intake, parts


def _ragged(patterns: Sequence[Any]) -> bool:
    """Whether a list's patterns differ in shape or, if they are pictures, in type."""

    def form(pattern: Any) -> object:
        if isinstance(pattern, np.ndarray):
            return pattern.shape, pattern.dtype if pattern.ndim > 1 else None
        return (len(pattern),), None

    sized = all(isinstance(pattern, np.ndarray | list | tuple) for pattern in patterns)
    return sized and len(set(map(form, patterns))) > 1


def _is_single(array: Array, wanted: Wanted) -> bool:
    """Whether an array is one pattern that came without the axis that counts them."""
    shape, stored = array.shape, wanted.space.shape if wanted.space else ()
    if len(shape) == 1 or (shape == stored and not wanted.steps):
        return True
    if not wanted.steps or len(stored) < 2:
        return False
    if len(shape) == 2:
        return not _are_rows(array, wanted)
    # A batch of small glyphs can be three columns wide, too.
    wide = shape[1] > 16 or shape[:2] == stored[:2]
    return shape == stored or (shape[2:] == (3,) and shape[1:] != stored and wide)


def _are_rows(array: Array, wanted: Wanted) -> bool:
    """Whether the preprocessors make the stored shape of a matrix's rows, by adding axes."""
    if wanted.space is None or not wanted.steps or array.ndim != 2:
        return False
    try:
        return apply_steps(wanted.steps, np.nan_to_num(array[:1])).shape[1:] == wanted.space.shape
    except EcphoreError:  # they take only pictures
        return False


def _from_files(
    paths: Sequence[str | os.PathLike[str]], wanted: Wanted, finite: bool
) -> tuple[Intake, list[_Part]]:
    files, skipped = find_files(paths, wanted.registry)
    reading = wanted.reading
    if wanted.space is not None:
        stored = wanted.space.shape
        reading = replace(reading, shape=None if wanted.steps else stored, axes=len(stored))
    elif len(files) > 1 or files[0].path != Path(paths[0]).expanduser():
        reading = replace(reading, axes=2)
    columns = Columns(reading.columns)
    learning = wanted.learning or wanted.fit
    if learning:  # a column that the memory has no place for is then an error, not dropped
        reading = replace(reading, columns=None)

    def prepare(file: PatternFile, contents: Contents) -> list[_Part]:
        try:
            parts = [_Part(numbers(each, "Pattern"), contents.picture) for each in contents.batches]
            for part in parts:
                _start(part, wanted, finite, lambda row: f"pattern {row + 1}")
        except InputError as error:
            raise InputError(f"{file.path}: {error}") from None
        return parts

    def read(file: PatternFile) -> tuple[Contents, list[_Part] | None]:
        contents = _read(file, reading)
        guessed = reading.stacked is None and not contents.picture and len(contents.batches) == 1
        if guessed and len(lone := contents.batches[0]) == 1 and _are_rows(lone[0], wanted):
            contents = _read(file, replace(reading, stacked=True))
        if learning:
            check_labels(file.path, contents, reading.label_column)
        if contents.columns is not None:  # tables take turns: the first orders the others' columns
            return contents, None
        return replace(contents, batches=()), prepare(file, contents)

    names: list[str] = []
    origins: list[PatternFile] = []
    labels: list[Label | None] = []
    parts: list[_Part] = []
    # Small files are read mostly in Python, where threads only get in each other's way.
    small = all(file.path.is_file() and file.path.stat().st_size < 4096 for file in files[:8])
    results = (
        progress(map(read, files), len(files), "Reading")
        if small
        else parallel_map(read, files, "Reading")
    )
    for file, (contents, own) in zip(files, results, strict=True):
        own = own or prepare(file, columns.align(file.path, contents))
        for part in own:
            part.row = len(origins)
            origins += [file] * len(part.values)
        count = len(origins) - len(names)
        for what, column in (("keys", contents.keys), ("labels", contents.labels)):
            if column is not None and len(column) != count:
                raise PluginError(
                    f"The {file.format.title} gave {len(column)} {what} for {count} patterns."
                )
        keys = contents.keys or (range(1, count + 1) if count > 1 else ())
        names += [f"{file.name}#{normalize('NFC', str(key))}" for key in keys] or [file.name]
        labels += [None] * count if contents.labels is None else contents.labels
        parts += own
    intake = Intake(
        parts[0].values, wanted.noun, (), names, origins, labels, skipped, columns.names
    )
    return intake, parts


def _read(file: PatternFile, reading: Reading) -> Contents:
    with blame(f"{file.format.title}, reading {file.path},"):
        try:
            contents = file.format.read(file.path, reading)
        except OSError as error:
            raise InputError(f"Cannot read {file.path}: {error.strerror or error}.") from None
        if not sum(map(len, contents.batches)):
            raise InputError(f"{file.path} holds no patterns.")
    return contents


def _stack(parts: Sequence[_Part], intake: Intake) -> Array:
    first, batches = parts[0].values.shape[1:], [part.values for part in parts]
    for part in parts:
        if (shape := part.values.shape[1:]) != first:
            raise InputError(
                f"{intake.where(parts[0].row)} has shape {first}, "
                f"but {intake.where(part.row)} has {shape}." + _cure(shape, first)
            )
    if len(batches) == 1:
        return batches[0]
    values = np.concatenate(batches)
    if two_levels(values) is None and all(two_levels(each) is not None for each in batches):
        return values > 0  # masks from files in different encodings
    return values


def _cure(shape: tuple[int, ...], other: tuple[int, ...]) -> str:
    if min(len(shape), len(other)) < 2:
        return ""
    if shape[:2] == other[:2]:
        return " Preprocess with 'grayscale' to store colour and grey pictures together."
    return " Preprocess with 'resize' to store pictures of different sizes together."

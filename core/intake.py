"""From what a user passes, arrays or paths, to one checked and preprocessed array."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from .contracts import Contents, Preprocessor, Reading
from .errors import InputError, PluginError, blame
from .files import PatternFile, find_files
from .patterns import Array
from .pictures import harmonise
from .registry import Registry
from .resources import parallel_map
from .space import Label, Space

#: An array (count, *shape), a list of patterns, or paths of files and folders.
Source = Any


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

    def where(self, row: int) -> str:
        """How a message points to one pattern."""
        if self.files is None or self.names is None:
            return f"{self.noun} {row}"
        file, name = self.files[row], self.names[row]
        return str(file.path) if name == file.name else f"{file.path} ({name})"

    def check_finite(self) -> None:
        """Refuse NaN and infinity."""
        values = self.values
        if values.dtype.kind == "f" and not (np.isfinite(values.min()) & np.isfinite(values.max())):
            flat = values.reshape(len(values), -1)
            row, column = np.argwhere(~np.isfinite(flat))[0]
            what = "NaN" if np.isnan(flat[row, column]) else "infinity"
            raise InputError(f"{self.where(row)} holds {what} at position {column}.")


def gather(source: Source, wanted: Wanted, finite: bool = True) -> Intake:
    """Read, preprocess and stack the patterns. `finite=False` leaves NaN for the caller."""
    steps = list(wanted.steps)
    # Steps that fit must see the whole batch; those before them run file by file, so that large
    # pictures are never all in memory.
    fitting = [i for i, step in enumerate(steps) if _fits(step)]
    split = fitting[0] if wanted.fit and fitting else len(steps)
    if isinstance(source, Iterator):
        source = list(source)
    if paths := as_paths(source):
        intake, picture = _from_files(paths, wanted, steps[:split])
    else:
        intake, picture = _from_arrays(source, wanted, steps[:split]), False
    for i in range(split, len(steps)):
        intake.check_finite()
        with blame(steps[i].title):
            steps[i] = steps[i].fit(_read_only(intake.values))
        vars(steps[i])["_registered"] = vars(wanted.steps[i])["_registered"]
        intake.values = apply_steps(steps[i : i + 1], intake.values)
    if picture and split < len(steps):
        (intake.values,) = harmonise([intake.values], wanted.space, wanted.binary)
    intake.steps = steps
    shape = intake.values.shape[1:]
    if wanted.space is not None and shape != wanted.space.shape:
        raise InputError(
            f"{intake.where(0)} has shape {shape}, but this memory holds {wanted.space.shape}."
            + _cure(shape, wanted.space.shape)
        )
    if finite:
        intake.check_finite()
    return intake


def _fits(step: Preprocessor) -> bool:
    if hasattr(step, "needs_fit"):
        return step.needs_fit(np.zeros((1, 1, 1), bool))
    return type(step).fit is not Preprocessor.fit


def as_paths(source: Source) -> list[str | os.PathLike[str]]:
    """The paths in `source`, or nothing if it holds patterns."""
    items = source if isinstance(source, list | tuple) else [source]
    return list(items) if all(isinstance(item, str | os.PathLike) for item in items) else []


def apply_steps(steps: Sequence[Preprocessor], batch: Array) -> Array:
    """A batch after each preprocessor in turn."""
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
    try:
        array = source.toarray() if hasattr(source, "toarray") else np.asarray(source)
        if array.dtype.kind == "O" or array.dtype == np.longdouble:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{noun}s must be arrays of numbers, or paths: {error}.") from None
    if array.dtype.kind not in "biuf" or array.ndim == 0:
        got = repr(source) if array.ndim == 0 else f"an array of {array.dtype}"
        raise InputError(f"{noun}s must be arrays of numbers, or paths, not {got}.")
    if array.size == 0:
        raise InputError(f"No {noun.lower()}s were given: the array has shape {array.shape}.")
    if array.dtype == np.float16:
        return array.astype(np.float32)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _from_arrays(source: Source, wanted: Wanted, steps: Sequence[Preprocessor]) -> Intake:
    noun = wanted.noun
    if isinstance(source, list | tuple) and source and _ragged(source):
        batches = [numbers(pattern, noun)[None] for pattern in source]
    else:
        array = numbers(source, noun)
        batches = [array[None] if _is_single(array.shape, wanted) else array]
    intake = Intake(batches[0], noun)
    if steps:
        for row, batch in enumerate(batches):
            Intake(batch, noun if len(batches) == 1 else f"{noun} {row}, part").check_finite()
    intake.values = _stack([apply_steps(steps, batch) for batch in batches], intake)
    return intake


def _ragged(patterns: Sequence[Any]) -> bool:
    sized = all(isinstance(pattern, np.ndarray | list | tuple) for pattern in patterns)
    return (
        sized
        and len({getattr(pattern, "shape", None) or (len(pattern),) for pattern in patterns}) > 1
    )


def _is_single(shape: tuple[int, ...], wanted: Wanted) -> bool:
    """Whether an array is one pattern that came without the axis that counts them."""
    stored = wanted.space.shape if wanted.space else ()
    if len(shape) == 1 or shape == stored:
        return True
    picture = len(shape) == 2 or (len(shape) == 3 and shape[2] == 3 and shape[1:] != stored)
    return bool(wanted.steps) and len(stored) >= 2 and picture and shape[1:] != stored[:-1]


def _from_files(
    paths: Sequence[str | os.PathLike[str]], wanted: Wanted, steps: Sequence[Preprocessor]
) -> tuple[Intake, bool]:
    files, skipped = find_files(paths, wanted.registry)
    reading = wanted.reading
    if wanted.space is not None and not wanted.steps:
        reading = replace(reading, shape=wanted.space.shape)
    batches: list[Array] = []
    names: list[str] = []
    origins: list[PatternFile] = []
    labels: list[Label | None] = []
    picture = True
    read = parallel_map(partial(_read, reading=reading, steps=steps), files, "Reading")
    for file, contents in zip(files, read, strict=True):
        count = sum(map(len, contents.batches))
        keys = contents.keys or (range(1, count + 1) if count > 1 else ())
        names += [f"{file.name}#{key}" for key in keys] or [file.name]
        labels += [None] * count if contents.labels is None else contents.labels
        origins += [file] * count
        batches += contents.batches
        picture &= contents.picture
    if picture:
        finished = len(steps) == len(wanted.steps)
        batches = harmonise(batches, wanted.space if finished else None, finished and wanted.binary)
    intake = Intake(batches[0], wanted.noun, (), names, origins, labels, skipped)
    intake.values = _stack(batches, intake)
    return intake, picture


def _read(file: PatternFile, reading: Reading, steps: Sequence[Preprocessor]) -> Contents:
    with blame(f"{file.format.title}, reading {file.path},"):
        try:
            contents = file.format.read(file.path, reading)
        except OSError as error:
            raise InputError(f"Cannot read {file.path}: {error.strerror or error}.") from None
    try:
        batches = [apply_steps(steps, numbers(batch, "Pattern")) for batch in contents.batches]
    except InputError as error:
        raise InputError(f"{file.path}: {error}") from None
    if not batches:
        raise InputError(f"{file.path} holds no patterns.")
    return replace(contents, batches=batches)


def _stack(batches: Sequence[Array], intake: Intake) -> Array:
    row, first = 0, batches[0].shape[1:]
    for batch in batches:
        if (shape := batch.shape[1:]) != first:
            raise InputError(
                f"{intake.where(0)} has shape {first}, but {intake.where(row)} has {shape}."
                + _cure(shape, first)
            )
        row += len(batch)
    return batches[0] if len(batches) == 1 else np.concatenate(batches)


def _cure(shape: tuple[int, ...], other: tuple[int, ...]) -> str:
    if min(len(shape), len(other)) < 2:
        return ""
    if shape[:2] == other[:2]:
        return " Preprocess with 'grayscale' to store colour and grey pictures together."
    return " Preprocess with 'resize' to store pictures of different sizes together."

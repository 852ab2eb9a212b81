"""The arguments of `learn`, read and checked against each other."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .contracts import Reading
from .errors import InputError
from .intake import Intake, Source, Wanted, as_paths, gather, numbers
from .space import Label, Mode, two_levels
from .state import State


@dataclass(frozen=True)
class Lesson:
    """Pairs in the user's numbers. `names` is None if the memory is to number them."""

    x: Intake
    y: Intake | None
    names: list[str] | None
    labels: list[Label | None]
    mode: Mode


def read_lesson(
    state: State,
    x: Source,
    y: Source = None,
    names: Iterable[object] | None = None,
    labels: Iterable[object] | None = None,
    *,
    preprocess: bool = True,
    label_from: Literal["folder"] | None = None,
    reading: Reading | None = None,
) -> Lesson:
    """Gather and preprocess what `Memory.learn` was given."""
    learner, layout = state.model.learner, state.head.layout
    wanted = Wanted(
        state.model.registry,
        "Pattern",
        layout.inputs if layout else None,
        state.preprocess if preprocess else (),
        fit=state.head.fitted is None,
        binary=learner.domains == ("binary",),
        reading=replace(reading or Reading(), columns=state.head.columns),
        learning=True,
    )
    inputs = gather(x, wanted)
    count = len(inputs.values)
    column = _is_column(y, count)
    if column and not as_paths(x):
        if "classes" in learner.modes and labels is None:
            y, labels = None, y
        elif isinstance(first := as_list(y)[0], str) and not Path(first).suffix:
            raise InputError(
                f"y holds targets, not text such as {first!r}. Give classes as labels."
            )
    mode = _mode(state, y is not None)
    outputs = None
    if y is not None:
        if column and count > 1 and not as_paths(y):
            y = numbers(y, "Target")[:, None]
        space = layout.outputs if layout else None
        unlabelled = replace(wanted.reading, label_column=None, columns=state.head.target_columns)
        outputs = gather(
            y, replace(wanted, noun="Target", space=space, steps=(), reading=unlabelled)
        )
        outputs = paired(inputs, outputs)
    if layout is not None and learner.domains != ("binary",):
        for side, space in ((inputs, layout.inputs), (outputs, layout.outputs)):
            if side and (space.domain != "binary" or two_levels(side.values) is None):
                side.values = space.on_scale(side.values)
    return Lesson(inputs, outputs, _names(names, inputs), _labels(labels, label_from, inputs), mode)


def _is_column(y: Source, count: int) -> bool:
    """Whether `y` has one plain value for each pattern."""
    flat = np.ndim(y) == 1 if hasattr(y, "ndim") else isinstance(y, list | tuple | range)
    plain = isinstance(y, np.ndarray) and y.dtype != object
    return flat and len(y) == count and (plain or all(map(np.isscalar, y)))


def _mode(state: State, has_targets: bool) -> Mode:
    learner, layout = state.model.learner, state.head.layout
    fitting = [mode for mode in learner.modes if (mode == "hetero") == has_targets]
    if not fitting:
        raise InputError(
            f"The {learner.title} is autoassociative and takes no targets. For classes, use labels."
            if has_targets
            else f"The {learner.title} learns pairs: give it targets (y, or --targets)."
        )
    if layout is not None and layout.mode != fitting[0]:
        raise InputError(
            "This memory was learned without targets, and cannot take any now."
            if has_targets
            else "This memory holds pairs: give it targets (y, or --targets)."
        )
    return fitting[0]


def paired(inputs: Intake, outputs: Intake) -> Intake:
    """Targets or references in the inputs' order.

    Files pair by name. Arrays pair by position, as do two single files, unless both name their
    rows.
    """
    given, offered, noun = inputs.names, outputs.names, outputs.noun.lower()
    if given and offered and inputs.files and outputs.files:
        if inputs.files[0] is not inputs.files[-1] or outputs.files[0] is not outputs.files[-1]:
            return _taken(outputs, _by_name(inputs, given, offered, noun))
        keys = [name.removeprefix(inputs.files[0].name) for name in given]
        rows = {name.removeprefix(outputs.files[0].name): row for row, name in enumerate(offered)}
        plain = [f"#{row + 1}" for row in range(max(len(keys), len(rows)))]
        named = all(len(each) > 1 and list(each) != plain[: len(each)] for each in (keys, rows))
        if named and (missing := [key for key in keys if key not in rows]):
            raise InputError(
                f"{outputs.files[0].path} has no {noun} for the row {missing[0][1:]!r}."
            )
        if named or set(keys) == set(rows):
            return _taken(outputs, [rows[key] for key in keys])
    if len(outputs.values) != len(inputs.values):
        raise InputError(
            f"There are {len(inputs.values)} {inputs.noun.lower()}s "
            f"but {len(outputs.values)} {noun}s."
        )
    return outputs


def _by_name(inputs: Intake, given: list[str], offered: list[str], noun: str) -> list[int]:
    rows = {name: row for row, name in enumerate(offered)}
    # A file given by itself has lost the subfolder that its partner's name still has.
    tails = Counter(name.rpartition("/")[2] for name in offered)
    rows = {tail: row for n, row in rows.items() if tails[tail := n.rpartition("/")[2]] == 1} | rows
    for row, name in enumerate(given):
        if name not in rows:
            raise InputError(
                f"{inputs.where(row)} has no {noun} with the name {name!r}. "
                f"Files are paired by name; the {noun}s' names are like {offered[0]!r}."
            )
    return [rows[name] for name in given]


def _taken(intake: Intake, rows: list[int]) -> Intake:
    names, files, labels = (
        column and [column[row] for row in rows]
        for column in list[Any]((intake.names, intake.files, intake.labels))
    )
    return replace(intake, values=intake.values[rows], names=names, files=files, labels=labels)


def as_list(items: Any) -> list[Any]:
    """Names or labels as a list of plain Python values; a lone one counts as a list of one."""
    if isinstance(items, np.ndarray) and items.ndim == 1 and items.dtype != object:
        return items.tolist()
    items = [items] if isinstance(items, str) or not isinstance(items, Iterable) else items
    return [item.item() if isinstance(item, np.generic) else item for item in items]


def as_names(items: Any) -> list[str]:
    """Names as text, with accents spelt as in names from files."""
    return [unicodedata.normalize("NFC", str(item)) for item in as_list(items)]


def _names(given: Iterable[object] | None, inputs: Intake) -> list[str] | None:
    names = inputs.names if given is None else as_names(given)
    if names is not None:
        _check_count("names", names, inputs)
        if len(set(names)) < len(names):
            name, count = Counter(names).most_common(1)[0]
            raise InputError(f"The name {name!r} is given to {count} patterns; names must differ.")
    return names


def _labels(
    given: Iterable[object] | None, origin: str | None, inputs: Intake
) -> list[Label | None]:
    labels: list[Any] = inputs.labels or [None] * len(inputs.values)
    if origin not in (None, "folder"):
        raise InputError(f"Labels can be taken from 'folder', not from {origin!r}.")
    if origin and (inputs.files is None or given is not None):
        raise InputError("Labels from folders need files as input, and no other labels.")
    if origin and inputs.files:
        labels = [file.folder for file in inputs.files]
    elif given is not None:
        labels = as_list(given)
    _check_count("labels", labels, inputs)
    kinds = set(map(type, labels))
    if kinds <= {str, type(None)} or (kinds == {int} and max(map(abs, labels)) < 2**63):
        return labels
    for row, label in enumerate(labels):
        number = isinstance(label, int | float) and abs(label) < 2**63
        if not (label is None or isinstance(label, str) or number):
            raise InputError(f"{inputs.where(row)} has the label {label!r}; use text or a number.")
    return labels


def _check_count(what: str, items: list[Any], inputs: Intake) -> None:
    if len(items) != len(inputs.values):
        raise InputError(f"There are {len(inputs.values)} patterns but {len(items)} {what}.")

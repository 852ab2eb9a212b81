"""A learner together with what it has learned: all that recall can see of a memory."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from .accumulate import accumulate
from .errors import ConfigError, InputError, PluginError, blame
from .learner import Band, Batch
from .matrix import Loaded, Matrix, PatternRows
from .patterns import Array, Patterns
from .records import Table
from .resources import budget, may_cache, parallel_map
from .space import Label, Layout
from .state import State

T = TypeVar("T")
#: Runs `task` on each item and yields the results in order: (task, items, progress title).
Mapper = Callable[[Callable[[Any], Any], Sequence[Any], str], Iterator[Any]]


class Network:
    """A read-only view of one revision. `reversed` is the view from the outputs' side."""

    def __init__(self, state: State, mapper: Mapper = parallel_map) -> None:
        if state.head.layout is None:
            raise InputError("Nothing has been learned yet.")
        self.state, self.learner, self.layout = state, state.model.learner, state.head.layout
        self.reverse = False
        self._mapper = mapper
        self._cache: dict[Hashable, Any] = {}
        self._arrays: dict[str, Matrix] = dict(state.arrays)

    @cached_property
    def reversed(self) -> "Network":
        """The same memory with inputs and outputs exchanged, and so its matrix transposed."""
        other = Network(self.state, self._mapper)
        other.layout, other.reverse = self.layout.reversed, not self.reverse
        other._arrays = self._arrays
        return other

    @property
    def keeps_patterns(self) -> bool:
        """Whether `inputs` and `outputs` can be had."""
        return self.state.head.config["keep_patterns"]

    @property
    def inputs(self) -> Patterns:
        """The learned inputs, in the order of learning."""
        return self._pairs.y if self.reverse else self._pairs.x

    @property
    def outputs(self) -> Patterns:
        """The learned outputs."""
        return self._pairs.x if self.reverse else self._pairs.y

    @property
    def table(self) -> Table:
        """The names and labels of the learned pairs."""
        return self.state.records.table

    @cached_property
    def _pairs(self) -> Batch:
        records, layout = self.state.records, self.state.head.layout
        if records.inputs is None or layout is None:
            raise patterns_not_kept("This")
        return pair_up(records.inputs, records.outputs, lambda: records.table, layout)

    def cached(self, key: Hashable, build: Callable[[], T]) -> T:
        """Something derived from this revision, built once."""
        if key not in self._cache:
            self._cache[key] = build()
        return self._cache[key]

    def array(self, name: str = "weights") -> Matrix:
        """One of the learner's arrays: stored, or else worked out from the patterns."""
        if self.learner.merge == "append":
            return PatternRows(self.inputs)
        if not self._arrays:
            self._arrays.update(accumulate(self.learner, self._pairs, None))
        return self._arrays[name]

    @cached_property
    def prefers_factored(self) -> bool:
        """Whether fields come cheaper from the patterns than from the matrix."""
        if not (self.learner.factors and self.keeps_patterns):
            return False
        outputs, inputs = self.layout.shape
        if self.layout.count * (outputs + inputs) <= 2 * outputs * inputs:
            return True
        return not self.state.arrays and 8 * outputs * inputs > budget()

    def fields(self, states: Patterns) -> Array:
        """The learner's fields (states, outputs)."""
        with blame(self.learner.title):
            fields = np.asarray(self.learner.fields(self, states))
        if fields.shape != (shape := (len(states), self.layout.outputs.size)):
            raise PluginError(
                f"The {self.learner.title} returned fields of shape {fields.shape}, not {shape}."
            )
        return fields

    def sweep(
        self, product: Callable[[Band, Patterns], Array], states: Patterns, name: str = "weights"
    ) -> Array:
        """Call `product` on each band of an array, and join the results (states, rows).

        The array stays in memory if it fits half the budget, and is streamed otherwise.
        """
        matrix = self.array(name)
        if self._mapper is parallel_map and may_cache(matrix.nbytes):
            matrix = self._arrays[name] = matrix.load()
        task = partial(_band_product, product, matrix, self.reverse, self.layout, states)
        spans = matrix.spans(int(self.reverse))
        # In memory there is nothing to wait for, and BLAS and the kernels bring their own threads.
        in_memory = isinstance(matrix, Loaded)
        bands = list(map(task, spans) if in_memory else self._mapper(task, spans, "Recalling"))
        return bands[0] if len(bands) == 1 else np.hstack(bands)


def _band_product(
    product: Callable[[Band, Patterns], Array],
    matrix: Matrix,
    transposed: bool,
    layout: Layout,
    states: Patterns,
    rows: slice,
) -> Array:
    cells = matrix.block(slice(None), rows).T if transposed else matrix.block(rows, slice(None))
    return product(Band(cells, rows, layout), states)


def pair_up(x: Patterns, y: Patterns | None, table: Callable[[], Table], layout: Layout) -> Batch:
    """Stored sides as a batch, with the outputs that follow from the inputs or labels."""
    if layout.mode == "classes":
        rows: Mapping[Label, int] = {label: row for row, label in enumerate(layout.classes)}
        one_hot = np.zeros((len(x), len(rows)), bool)
        one_hot[np.arange(len(x)), [rows[label] for label in labels_of(table())]] = True
        y = Patterns.from_bits(one_hot)
    return Batch(x, x if y is None else y, layout)


def labels_of(table: Table) -> list[Label]:
    """Each pair's label."""
    pairs = zip(table.names, table.labels, strict=True)
    return [name if label is None else label for name, label in pairs]


def patterns_not_kept(what: str) -> ConfigError:
    """The error for all that a memory with only its matrix cannot do."""
    return ConfigError(
        f"{what} needs the learned patterns, and this memory has keep_patterns = false."
    )

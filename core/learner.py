"""The contract of a learner: how patterns become weights, and states become fields."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from numpy.typing import DTypeLike

from .component import Component
from .patterns import Array, Patterns
from .space import Domain, Layout, Mode

if TYPE_CHECKING:
    from .matrix import Matrix
    from .network import Network
    from .query import Query

Merge = Literal["sum", "max", "min", "append", "sequential", "relearn"]


@dataclass(frozen=True)
class ArraySpec:
    """One two-dimensional array of a learner's state."""

    shape: tuple[int, int]
    dtype: DTypeLike
    merge: Merge


@dataclass(frozen=True)
class Batch:
    """Pairs to learn. `layout` describes the memory as it will be with them."""

    x: Patterns
    y: Patterns
    layout: Layout
    _cuts: dict[object, Patterns] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def cut(self, side: Patterns, span: slice) -> Patterns:
        """Some columns of `x` or `y`. Tiles share packed ones, and so what is cached on them."""
        key = (side is self.x, span.start, span.stop)
        if not side.binary:
            return side.columns(span)
        if key not in self._cuts:
            self._cuts[key] = side.columns(span)
        return self._cuts[key]


@dataclass(frozen=True)
class Tile:
    """The rectangle `rows` × `columns` of the array `array`, and the batch to learn into it."""

    array: str
    rows: slice
    columns: slice
    batch: Batch

    @property
    def x(self) -> Patterns:
        """The input components that belong to the tile's columns."""
        return self.batch.cut(self.batch.x, self.columns)

    @property
    def y(self) -> Patterns:
        """The output components that belong to the tile's rows."""
        return self.batch.cut(self.batch.y, self.rows)

    @property
    def diagonal(self) -> tuple[Array, Array]:
        """An index of the tile's cells that lie on the diagonal of the whole array."""
        rows, columns = self.rows, self.columns
        cells = np.arange(max(rows.start, columns.start), min(rows.stop, columns.stop))
        return cells - rows.start, cells - columns.start


@dataclass(frozen=True)
class Band:
    """The whole rows `rows` of a weight matrix."""

    weights: Array
    rows: slice
    layout: Layout


@dataclass(frozen=True)
class LowRank:
    """The matrix `left @ right.T - diag(diagonal)`, with both factors (neurons, rank)."""

    left: Array
    right: Array
    diagonal: Array


def int_type(bound: int) -> np.dtype:
    """The narrowest signed integer type that holds ±`bound`."""
    return np.min_scalar_type(-bound - 1)


class Learner(Component):
    """A learning rule. Most need only `learn`; the defaults suit a ±1 autoassociator."""

    role = "learner"

    #: The values it takes, in order of preference. Data get the first domain that holds them.
    domains: ClassVar[tuple[Domain, ...]] = ("binary",)
    #: "auto" (y = x), "hetero" (y is given) or "classes" (y is the one-hot label).
    modes: ClassVar[tuple[Mode, ...]] = ("auto",)
    #: What recallers may rely on. "recurrent": the fields of ±1 states can be thresholded and
    #: fed back. "pairwise": those fields are `weights @ state`. A family may add its own words.
    offers: ClassVar[tuple[str, ...]] = ("recurrent", "pairwise")
    #: How a batch joins the weights. "sum", "max" and "min" combine `learn`'s result with the old
    #: tile. "relearn" gives `learn` all patterns every time. "sequential" calls `update` instead.
    #: "append" keeps no weights, only the patterns.
    merge: ClassVar[Merge] = "sum"
    #: The weights' dtype. "count" is an integer type that widens to hold ± the pattern count.
    dtype: ClassVar[str] = "float64"
    #: Whether `factored` can stand in for the matrix.
    factors: ClassVar[bool] = False
    #: Raise it when stored arrays change their meaning.
    state_version: ClassVar[int] = 1
    #: The default companions. With `threshold = None` the fields are the answer.
    recaller: ClassVar[str] = "sync"
    threshold: ClassVar[str | None] = "zero"
    matcher: ClassVar[str] = "correlation"

    def arrays(self, layout: Layout) -> dict[str, ArraySpec]:
        """The arrays to keep, by name. The main one is "weights"."""
        if self.merge == "append":
            return {}
        dtype = int_type(layout.count) if self.dtype == "count" else self.dtype
        return {"weights": ArraySpec(layout.shape, dtype, self.merge)}

    def check(self, batch: Batch) -> None:
        """Raise InputError for a batch that the domain admits but the rule does not."""

    def prepare(self, batch: Batch, before: "Network | None") -> Batch:
        """Do once what all tiles share. `before` is the memory that the batch is added to."""
        return batch

    def learn(self, tile: Tile) -> Array:
        """What the tile would hold if its batch were all that had been learned."""
        raise NotImplementedError("it defines no learn(tile)")

    def update(self, weights: Array, batch: Batch) -> None:
        """For a "sequential" rule: learn the batch into the whole matrix, in place."""
        raise NotImplementedError("it defines no update(weights, batch)")

    def fields(self, network: "Network", states: Patterns) -> Array:
        """The fields (states, outputs), from whichever form of the weights is cheaper."""
        if network.prefers_factored:
            return self.factored(network, states)
        return network.sweep(self.product, states)

    def product(self, band: Band, states: Patterns) -> Array:
        """The fields (states, rows) from one band of the matrix."""
        weights = band.weights
        exact = weights.dtype.kind == "i" and weights.shape[1] * 128**weights.itemsize < 2**24
        dtype: DTypeLike = (
            np.float32 if exact and weights.itemsize == 1 and states.binary else np.float64
        )
        signs: Array = states.signs.astype(dtype, copy=False)
        step = max(1, 2**20 // weights.shape[1])  # converted rows stay in the cache
        blocks = (weights[i : i + step] for i in range(0, len(weights), step))
        return np.hstack([signs @ block.astype(dtype, copy=False).T for block in blocks])

    def factored(self, network: "Network", states: Patterns) -> Array:
        """The same fields as `product` gives, from the patterns alone."""
        raise NotImplementedError("it defines no factored(network, states)")

    def step(self, network: "Network", states: Patterns, levels: Array) -> Patterns | None:
        """Optional shortcut: fields and a threshold per cue in one go, or None if it has none."""
        return None

    def low_rank(self, network: "Network") -> LowRank | None:
        """Optional shortcut for single-neuron updates: the factors of `weights`."""
        return None

    def weights(self, network: "Network") -> "Matrix":
        """The matrix that users see, where that is not the stored array itself."""
        return network.array()

    def memberships(self, network: "Network", cues: Patterns) -> Array | None:
        """For `classify`: memberships (cues, labels in the order first learned).

        With None, the model's answers are correlated with the stored outputs.
        """
        return None

    def scale(self, layout: Layout) -> float:
        """The size of a stored pattern's field: the unit of temperatures and gains."""
        return 1.0

    def energy(self, query: "Query", states: Patterns) -> Array | None:
        """The energy of each state, −½ sᵀWs + θ·s, or None if the model has none."""
        if "pairwise" not in self.offers:
            return None
        fields = query.network.fields(states)
        return ((query.theta(fields) - fields / 2) * states.signs).sum(1, dtype=np.float64)

"""The contracts of preprocessors, recallers, thresholds, matchers and file formats."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from .component import Component
from .patterns import Array, Patterns
from .space import Label

if TYPE_CHECKING:
    from .network import Network
    from .query import Query

Status = Literal["fixed", "cycle", "limit"]


class Preprocessor(Component):
    """Turns the user's patterns into the ones to store. It sees plain arrays (count, *shape).

    Image files arrive one at a time: masks as bool, others as uint8 or uint16, grey or RGB.
    """

    role = "preprocessor"

    def needs_fit(self, batch: Array) -> bool:
        """Whether `fit` must see the whole first batch, of which this is a part."""
        return type(self).fit is not Preprocessor.fit

    def fit(self, batch: Array) -> Self:
        """A copy with parameters taken from the first batch, which the memory then keeps."""
        return self

    def apply(self, batch: Array) -> Array:
        """The prepared batch. Each pattern's result must not depend on the others."""
        raise NotImplementedError("it defines no apply(batch)")

    def invert(self, batch: Array) -> Array | None:
        """Undo `apply`, or None if that cannot be done."""
        return None


@dataclass
class Answer:
    """What a recaller found. Each field has an entry per cue."""

    patterns: Patterns
    #: Default: all "fixed".
    status: Sequence[Status] | None = None
    #: Updates made. Default: one.
    steps: Array | None = None
    #: The stored pair that the model picked, or −1, if the model works by picking one.
    index: Array | None = None
    #: Anything else worth reporting, as JSON values.
    details: Sequence[dict[str, Any]] | None = None
    #: With `query.trace`: all cues' states after each update.
    history: Sequence[Patterns] | None = None


class Recaller(Component):
    """The dynamics that lead from cues to answers."""

    role = "recaller"

    #: Words that must be among the learner's `offers`.
    needs: ClassVar[tuple[str, ...]] = ()

    def recall(self, query: "Query") -> Answer:
        """Answer all cues of the query. A cue's answer must not depend on the other cues."""
        raise NotImplementedError("it defines no recall(query)")


class Threshold(Component):
    """Decides where fields are cut. A neuron turns on above the cut and keeps its state on it."""

    role = "threshold"

    #: Whether it looks at the true answer, `query.reference`. Reports mark such results.
    oracle: ClassVar[bool] = False

    def cut(self, fields: Array, query: "Query") -> Array:
        """Thresholds for fields (cues, outputs): (cues, 1), or one for each field."""
        raise NotImplementedError("it defines no cut(fields, query)")


class FixedThreshold(Threshold):
    """A threshold that does not look at the fields, which lets learners skip storing them."""

    def level(self, query: "Query") -> Array | float:
        """One threshold for all cues, or one for each."""
        raise NotImplementedError("it defines no level(query)")

    def cut(self, fields: Array, query: "Query") -> Array:
        return np.reshape(self.level(query), (-1, 1))


@dataclass
class Matches:
    """The stored inputs that are most like each cue."""

    #: (cues, top), best first.
    indices: Array
    scores: Array
    #: Per cue: whether the best one is more than a chance likeness.
    accepted: Array
    details: Sequence[dict[str, Any]] | None = None
    #: From a matcher that `aligns`: each cue laid over its best candidate.
    aligned: Patterns | None = None


class Matcher(Component):
    """Compares cues with the stored inputs, for `identify` and the "unknown" outcome."""

    role = "matcher"

    #: If true, recall matches first and goes on with `Matches.aligned` as its cues.
    aligns: ClassVar[bool] = False

    def match(self, network: "Network", cues: Patterns, top: int) -> Matches:
        """Rank `network.inputs` for each cue; `top` is at most their number."""
        raise NotImplementedError("it defines no match(network, cues, top)")

    def verify(self, network: "Network", cues: Patterns, indices: Array) -> Array:
        """Whether each cue resembles one given stored input. Override it to save the search."""
        found = self.match(network, cues, 1)
        return found.accepted & (found.indices[:, 0] == indices)


@dataclass(frozen=True)
class Reading:
    """What is known about a file before it is read."""

    #: The shape of one pattern, if the memory has settled it and no preprocessor intervenes.
    shape: tuple[int, ...] | None = None
    #: How many axes a pattern is likely to have, where `shape` is not known.
    axes: int | None = None
    #: For array files: whether the first axis counts patterns. None leaves it to the format.
    stacked: bool | None = None
    label_column: str | None = None
    #: The names of the learned columns, if a table gave them.
    columns: tuple[str, ...] | None = None


@dataclass
class Contents:
    """The patterns in one file."""

    #: Arrays (count, *shape); several if the shapes differ.
    batches: Sequence[Array]
    #: Per pattern, what tells it from the file's others. Default: numbers from 1, if several.
    keys: Sequence[str] | None = None
    labels: Sequence[Label] | None = None
    #: Whether values are brightnesses, which a binary memory may cut at mid-grey.
    picture: bool = False
    #: For a table with a header, the name of each component.
    columns: Sequence[str] | None = None


class Format(Component):
    """Reads, and perhaps writes, one kind of file."""

    role = "format"

    #: In lower case, with the dot.
    suffixes: ClassVar[tuple[str, ...]] = ()

    def read(self, path: Path, reading: Reading) -> Contents:
        """The file's patterns. Raise InputError, naming the file, for what cannot be read."""
        raise NotImplementedError("it defines no read(path, reading)")

    def write(self, path: Path, pattern: Array) -> None:
        """Save one pattern."""
        raise NotImplementedError("it cannot write files")

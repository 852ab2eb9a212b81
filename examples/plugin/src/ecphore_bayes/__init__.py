"""A naive Bayes memory for sparse patterns, with a threshold, a recaller and a preprocessor."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

from ecphore.core import (
    Answer,
    Array,
    Band,
    Learner,
    Patterns,
    Plugin,
    Preprocessor,
    Query,
    Recaller,
    Threshold,
    Tile,
    hookimpl,
    iterate,
)


class Bayes(Learner):
    """Naive Bayes for sparse patterns: hᵢ = log cᵢᵢ + Σⱼ sⱼ·log(cᵢⱼ/cᵢᵢ).

    cᵢⱼ counts the patterns in which the neurons i and j are both on.
    """

    #: The chance granted to a pair of neurons that were never on together.
    floor: Annotated[float, Meta(gt=0, lt=1)] = 0.01

    dtype = "count"
    offers = ("recurrent",)
    threshold = "activity"

    def learn(self, tile: Tile) -> Array:
        return tile.y.values.T.astype(float) @ tile.x.values

    def product(self, band: Band, states: Patterns) -> Array:
        together = band.weights.astype(float)
        alone = np.maximum(together.diagonal(band.rows.start), self.floor)
        chance = np.maximum(together / alone[:, None], self.floor)
        fields = np.log(alone) + states.values @ np.log(chance).T
        return np.round(fields, 8)  # so that equal evidence is an exact tie


class Bins(Preprocessor):
    """Code each number as a row of `count` bits, of which its quantile turns one on."""

    count: Annotated[int, Meta(ge=2)] = 16
    #: Found by `fit`, unless they are given.
    edges: tuple[float, ...] = ()

    def fit(self, batch: Array) -> Self:
        quantiles = np.quantile(batch.astype(float), np.arange(1, self.count) / self.count)
        return replace(self, edges=self.edges or tuple(quantiles))

    def apply(self, batch: Array) -> Array:
        return np.searchsorted(self.edges, batch)[..., None] == np.arange(len(self.edges) + 1)


class RowWinner(Threshold):
    """In each row of a pattern, the neuron with the highest field turns on."""

    def cut(self, fields: Array, query: Query) -> Array:
        width = query.network.layout.outputs.shape[-1]
        rows = np.sort(fields.reshape(len(fields), -1, width))
        return rows[..., -2:].mean(axis=2).repeat(width, axis=1)


class Complete(Recaller):
    """Fill in a partial cue: neurons turn on, and never off."""

    needs = ("recurrent",)

    def recall(self, query: Query) -> Answer:
        def grow(query: Query, states: Patterns) -> Patterns:
            on = (states.values > 0) | (query.update(states).values > 0)
            return query.hold(Patterns.from_bits(on, states.shape))

        return iterate(query, grow)


ECPHORE_API = 1


@hookimpl
def ecphore_learners() -> Iterator[Plugin[Learner]]:
    yield Plugin("bayes", Bayes)


@hookimpl
def ecphore_thresholds() -> Iterator[Plugin[Threshold]]:
    yield Plugin("row-winner", RowWinner)


@hookimpl
def ecphore_recallers() -> Iterator[Plugin[Recaller]]:
    yield Plugin("complete", Complete)


@hookimpl
def ecphore_preprocessors() -> Iterator[Plugin[Preprocessor]]:
    yield Plugin("bins", Bins)

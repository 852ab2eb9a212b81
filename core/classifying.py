"""Classification: how much each cue belongs to each label."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import ConfigError, PluginError, blame
from .matrix import spans
from .network import Network, labels_of, patterns_not_kept
from .outcome import match
from .patterns import Array, Patterns
from .query import Query
from .recalling import Cues
from .resources import budget
from .similarity import correlate
from .space import Label


@dataclass(frozen=True)
class Classification:
    """Each cue's class, and its fuzzy membership of every class."""

    labels: list[Label]
    #: The columns of `memberships`, in the order in which they were first learned.
    classes: list[Label]
    #: (cues, classes), from 0 to 1.
    memberships: Array
    #: Per cue: the classes that share the greatest membership, or none if one has it alone.
    ties: list[list[Label]]
    cues: list[str]

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Classification of {len(self)} cues into {len(self.classes)} classes>"

    def rows(self) -> list[dict[str, Any]]:
        """A JSON object per cue."""
        keys = list(map(str, self.classes))
        return [
            {"cue": cue, "label": label, "memberships": dict(zip(keys, shares, strict=True))}
            | ({"tie": tie} if tie else {})
            for cue, label, shares, tie in zip(
                self.cues, self.labels, self.memberships.tolist(), self.ties, strict=True
            )
        ]


class Classes:
    """The learned pairs, grouped by label."""

    def __init__(self, labels: list[Label]) -> None:
        places: dict[Label, int] = {}
        #: The class of each pair.
        self.columns = np.array([places.setdefault(label, len(places)) for label in labels])
        #: In the order in which they were first learned.
        self.labels = list(places)
        self.sizes = np.bincount(self.columns)
        self._order = np.argsort(self.columns, kind="stable")

    @classmethod
    def of(cls, network: Network) -> "Classes":
        """Those of one revision."""
        return network.cached("classes", lambda: cls(labels_of(network.table)))

    def reduce(self, operation: np.ufunc, scores: Array) -> Array:
        """Scores (cues, pairs) combined to (cues, classes), with `np.maximum` for instance."""
        starts = np.cumsum(self.sizes) - self.sizes
        return operation.reduceat(scores.take(self._order, 1), starts, axis=1)


def classify(network: Network, cues: Cues) -> Classification:
    """Give each cue the class of its greatest membership. The matcher settles a tie."""
    classes, patterns = Classes.of(network), cues.patterns
    width = max(network.layout.count, *network.layout.shape)
    shares = spans(len(patterns), max(1, budget() // (64 * width)))
    memberships = np.vstack([_memberships(network, patterns[share], classes) for share in shares])
    columns = memberships.argmax(1)
    first = memberships == memberships.max(1, keepdims=True)
    tied = np.flatnonzero(first.sum(1) > 1)
    if len(tied) and network.keeps_patterns:
        found = match(network.state.model.matcher, network, patterns[tied], 1)
        nearest = classes.columns[found.indices[:, 0]]
        columns[tied] = np.where(first[tied, nearest], nearest, columns[tied])
    ties: list[list[Label]] = [[] for _ in columns]
    for cue in tied:
        ties[cue] = [classes.labels[column] for column in np.flatnonzero(first[cue])]
    winners = [classes.labels[column] for column in columns.tolist()]
    return Classification(winners, list(classes.labels), memberships, ties, cues.names)


def _memberships(network: Network, cues: Patterns, classes: Classes) -> Array:
    learner, matcher = network.learner, network.state.model.matcher
    if matcher.aligns and (aligned := match(matcher, network, cues, 1).aligned) is not None:
        cues = aligned
    with blame(learner.title):
        memberships = learner.memberships(network, cues)
    if memberships is None:
        return classes.reduce(np.maximum, np.clip((1 + _correlations(network, cues)) / 2, 0, 1))
    if (shape := np.shape(memberships)) != (wanted := (len(cues), len(classes.labels))):
        raise PluginError(
            f"The {learner.title} returned memberships of shape {shape}, not {wanted}."
        )
    return memberships


def _correlations(network: Network, cues: Patterns) -> Array:
    """(cues, pairs): how like each stored output the model's answer is."""
    model = network.state.model
    if not network.keeps_patterns:
        raise patterns_not_kept(f"Classifying with the {model.learner.title}")
    if model.threshold is not None and model.threshold.oracle:
        raise ConfigError(f"The {model.threshold.title} needs the answer, so cannot classify.")
    with blame(model.recaller.title):
        answer = model.recaller.recall(Query(network, cues, model.threshold))
    if answer.index is not None:  # a stored pair was picked: only the cue says how narrowly
        return correlate(cues, network.inputs)
    return correlate(answer.patterns, network.outputs)

"""Classification: how much each cue belongs to each label."""

from dataclasses import dataclass

import numpy as np

from .errors import blame
from .network import Network, labels_of
from .patterns import Array, Patterns
from .recalling import Cues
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
    cues: list[str]


def classify(network: Network, cues: Cues) -> Classification:
    """The learner's own memberships, or else each class's best correlation."""
    labels = labels_of(network.table)
    classes = list(dict.fromkeys(labels))
    with blame(network.learner.title):
        memberships = network.learner.memberships(network, cues.patterns)
    if memberships is None:
        memberships = _by_correlation(network, cues.patterns, labels, classes)
    winners = [classes[column] for column in memberships.argmax(1)]
    return Classification(winners, classes, memberships, cues.names)


def _by_correlation(
    network: Network, cues: Patterns, labels: list[Label], classes: list[Label]
) -> Array:
    scores = (1 + correlate(cues, network.inputs)) / 2
    columns = {label: column for column, label in enumerate(classes)}
    memberships = np.zeros((len(classes), len(cues)))
    np.maximum.at(memberships, [columns[label] for label in labels], scores.T)
    return memberships.T

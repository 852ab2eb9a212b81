"""Recall and identification, from the user's cues to their results."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from .contracts import Answer, Reading
from .errors import ConfigError, InputError, PluginError, blame
from .intake import Intake, Source, Wanted, as_paths, gather, numbers
from .lesson import paired
from .matrix import spans
from .model import Model
from .network import Network
from .outcome import judge, match
from .patterns import Array, Patterns
from .query import Query
from .registry import Registry
from .resources import budget
from .results import Identification, Recall
from .space import Space


@dataclass(frozen=True)
class Cues:
    """Cues in the learner's domain, and where they came from."""

    patterns: Patterns
    intake: Intake

    @property
    def names(self) -> list[str]:
        """The names of cues from files, or else their row numbers."""
        return self.intake.names or list(map(str, range(len(self.patterns))))


def read_cues(
    network: Network, source: Source, known: Source, preprocess: bool, reading: Reading
) -> Cues:
    """Gather, preprocess, mask and encode what the user gave as cues."""
    state, space = network.state, network.layout.inputs
    steps = state.preprocess if preprocess and not network.reverse else ()
    binary = space.domain == "binary"
    reading = replace(
        reading, columns=state.head.target_columns if network.reverse else state.head.columns
    )
    wanted = Wanted(state.model.registry, "Cue", space, steps, binary=binary, reading=reading)
    intake = gather(source, wanted, finite=known is None)
    mask = None if known is None else _mask(known, intake.values.shape, state.model.registry)
    if mask is not None:  # what is not known may hold anything, NaN included
        intake.values = np.where(mask, intake.values, intake.values[mask][0])
        intake.check_finite()
    patterns = space.encode_cues(intake.values, network.learner.domains, intake.where)
    if mask is not None:
        patterns = patterns.masked(Patterns.from_bits(mask))
    return Cues(patterns, intake)


def _mask(known: Source, shape: tuple[int, ...], registry: Registry) -> Array:
    if as_paths(known):
        known = gather(
            known, Wanted(registry, "Mask", binary=True, reading=Reading(shape[1:]))
        ).values
    mask = numbers(known, "Mask")
    if mask.shape not in (shape, shape[1:], (1, *shape[1:])):
        raise InputError(f"'known' has shape {mask.shape}; it must be {shape[1:]} or {shape}.")
    mask = np.broadcast_to(mask > 0, shape)
    if not (some := mask.reshape(len(mask), -1).any(1)).all():
        raise InputError(f"'known' leaves nothing of cue {some.argmin()}.")
    return mask


def read_reference(network: Network, source: Source, preprocess: bool, cues: Cues) -> Patterns:
    """The true answers: one for all cues, or one each, paired by name if both are files."""
    state, space = network.state, network.layout.outputs
    steps = state.preprocess if preprocess and network.layout.mode == "auto" else ()
    of_inputs = network.layout.mode == "auto" or network.reverse
    reading = Reading(columns=state.head.columns if of_inputs else state.head.target_columns)
    binary = space.domain == "binary"
    wanted = Wanted(state.model.registry, "Reference", space, steps, binary=binary, reading=reading)
    intake = gather(source, wanted)
    if len(intake.values) > 1:
        intake = paired(cues.intake, intake)
    patterns = space.encode_cues(intake.values, network.learner.domains, intake.where)
    return patterns[np.arange(len(cues.patterns)) % len(patterns)]


def at_least_one(name: str, value: object) -> int:
    """An argument that must be a positive whole number."""
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
    return int(value)


def _shares(network: Network, count: int) -> list[slice]:
    """As many cues at a time as leave room for a few arrays of float64 fields."""
    return spans(count, max(1, budget() // (8 * 8 * max(network.layout.shape))))


def recall(model: Model, query: Query, names: list[str]) -> Recall:
    """Run the recaller on the query's cues, and judge its answers."""
    _check_query(model, query)
    shares = _shares(query.network, len(names))
    parts = [_recall(model, query[s] if len(shares) > 1 else query, names[s]) for s in shares]
    if len(parts) == 1:
        return parts[0]
    return Recall(**{key: _join([vars(part)[key] for part in parts]) for key in vars(parts[0])})


def _check_query(model: Model, query: Query) -> None:
    layout, recaller, threshold = query.network.layout, model.recaller, query.threshold
    if threshold is not None and threshold.oracle and query.reference is None:
        raise ConfigError(
            f"The {threshold.title} is an oracle: give it the true patterns as reference."
        )
    if "recurrent" in recaller.needs and layout.mode != "auto":
        raise ConfigError(f"The {recaller.title} feeds answers back, so cannot recall pairs.")
    if "recurrent" in recaller.needs and layout.inputs.domain != "binary":
        raise InputError(f"The {recaller.title} needs binary patterns; preprocess with 'binarize'.")


def _check_answer(title: str, answer: object, count: int, size: int) -> None:
    if not isinstance(answer, Answer) or not isinstance(answer.patterns, Patterns):
        raise PluginError(
            f"The {title} must return Answer(Patterns.from_bits(...)), or from_values."
        )
    if (shape := (len(answer.patterns), answer.patterns.size)) != (count, size):
        raise PluginError(f"The {title} returned shape {shape}, not {count, size}.")
    for key in ("status", "steps", "index", "details"):
        if (column := getattr(answer, key)) is not None and np.shape(column) != (count,):
            raise PluginError(f"The {title} must give `{key}` one entry for each of {count} cues.")


def _join(parts: list[Any]) -> Any:
    if parts[0] is None:
        return None
    return (
        np.concatenate(parts) if isinstance(parts[0], np.ndarray) else [x for p in parts for x in p]
    )


def _recall(model: Model, query: Query, names: list[str]) -> Recall:
    network, count, found = query.network, len(names), None
    if model.matcher.aligns:
        found = match(model.matcher, network, query.cues, 1)
        query = query if found.aligned is None else replace(query, cues=found.aligned)
    with blame(model.recaller.title):
        answer = model.recaller.recall(query)
    _check_answer(model.recaller.title, answer, count, network.layout.outputs.size)
    outcomes, index = judge(model.matcher, network, query.cues, answer, found)
    details: list[dict[str, Any]] = [{} for _ in names]
    for extras in (found and found.details, answer.details):
        for mine, extra in zip(details, extras or (), strict=False):
            mine.update(extra)
    if query.threshold is not None and query.threshold.oracle:
        details = [mine | {"oracle": True} for mine in details]
    rows = index.tolist()
    labels = [None if row < 0 else network.table.label(row) for row in rows]
    by_class = network.layout.mode == "classes"
    steps = np.ones(count, int) if answer.steps is None else np.asarray(answer.steps)
    return Recall(
        network.layout.outputs.decode(answer.patterns),
        list(answer.status or ["fixed"] * count),
        outcomes,
        labels if by_class else [None if row < 0 else network.table.names[row] for row in rows],
        labels,
        steps,
        names,
        details,
        *(_trace(query, answer, steps) if query.trace else ()),
    )


def _trace(query: Query, answer: Answer, steps: Array) -> tuple[list[Array], list[Array] | None]:
    network, history = query.network, answer.history or [answer.patterns]
    space: Space = network.layout.outputs
    states, energies = [], []
    for cue, length in enumerate(steps.tolist()):
        path = [each[cue : cue + 1] for each in history[:length]]
        if network.layout.mode == "auto":  # otherwise the cue lies in another space
            path.insert(0, query.cues[cue : cue + 1])
        joined = Patterns.join(path)
        states.append(space.decode(joined))
        with blame(network.learner.title):
            energies.append(network.learner.energy(query[np.full(len(path), cue)], joined))
    return states, None if energies[0] is None else [np.asarray(each) for each in energies]


def identify(model: Model, network: Network, cues: Cues, top: int) -> Identification:
    """Rank the stored inputs for each cue."""
    top, table = min(top, network.layout.count), network.table
    shares = _shares(network, len(cues.patterns))
    parts = [match(model.matcher, network, cues.patterns[share], top) for share in shares]
    rows = np.concatenate([part.indices for part in parts]).tolist()
    labels = np.array([[table.label(row) for row in best] for best in rows], object)
    accepted = np.concatenate([part.accepted for part in parts])
    return Identification(
        np.array([[table.names[row] for row in best] for best in rows], object),
        labels,
        np.concatenate([part.scores for part in parts]),
        np.where(accepted, labels[:, 0], None).tolist(),  # type: ignore[call-overload]
        cues.names,
        [each for part in parts for each in part.details or [{} for _ in part.accepted]],
    )

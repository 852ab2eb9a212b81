"""One recall request as recallers and thresholds see it, and the loop that most recallers share."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .contracts import Answer, FixedThreshold, Status, Threshold
from .errors import PluginError, blame
from .network import Network
from .patterns import Array, Patterns

_STATUS: tuple[Status, ...] = ("limit", "fixed", "cycle")


@dataclass(frozen=True)
class Query:
    """Cues, and all that is needed to answer them. `query[rows]` keeps some of the cues."""

    network: Network
    cues: Patterns
    threshold: Threshold | None
    #: The true answers, which only an oracle threshold may look at.
    reference: Patterns | None = None
    max_steps: int = 100
    trace: bool = False

    def __getitem__(self, rows: slice | Array) -> "Query":
        reference = None if self.reference is None else self.reference[rows]
        return replace(self, cues=self.cues[rows], reference=reference)

    def theta(self, fields: Array) -> Array:
        """The threshold's cuts, in a shape that broadcasts against the fields."""
        if self.threshold is None:
            return np.zeros((1, 1))
        with blame(self.threshold.title):
            theta = np.asarray(self.threshold.cut(fields, self), np.float64)
        theta = theta.reshape(1, 1) if theta.ndim == 0 else theta
        sizes = zip(theta.shape, fields.shape, strict=False)
        if theta.ndim != 2 or any(mine not in (1, theirs) for mine, theirs in sizes):
            raise PluginError(
                f"The {self.threshold.title} returned shape {theta.shape} "
                f"for fields of shape {fields.shape}; use that, or (cues, 1)."
            )
        return theta

    def levels(self) -> Array | None:
        """One threshold per cue, if the policy can give it without the fields."""
        if not isinstance(self.threshold, FixedThreshold):
            return None
        levels = np.empty(len(self.cues))
        with blame(self.threshold.title):
            levels[:] = self.threshold.level(self)
        return levels

    def fire(self, fields: Array, previous: Patterns | None = None) -> Patterns:
        """Bits from fields: on above the threshold; on a tie as in `previous`, or else off."""
        theta = self.theta(fields)
        if fields.dtype.kind == "i" and (theta != np.floor(theta)).all():
            theta, previous = np.floor(theta), None  # whole fields cannot tie with these
        with np.errstate(invalid="ignore", over="ignore"):
            narrow = theta.astype(fields.dtype)
        if (narrow == theta).all():  # spares converting every field to float64
            theta = narrow
        shape = self.network.layout.outputs.shape
        on = Patterns.from_bits(fields > theta, shape)
        if previous is None:
            return on
        kept = previous if previous.binary else Patterns.from_bits(previous.values > 0.5)
        return Patterns(on.data | Patterns.from_bits(fields == theta).data & kept.data, shape, True)

    def update(self, states: Patterns) -> Patterns:
        """All neurons' next state, at once."""
        network, levels = self.network, self.levels()
        if levels is not None:
            with blame(network.learner.title):
                if (shortcut := network.learner.step(network, states, levels)) is not None:
                    return shortcut
        return self.fire(network.fields(states), states)

    def hold(self, states: Patterns) -> Patterns:
        """`states` with the cues' own values wherever those are marked as known."""
        cues, known = self.cues, self.cues.known
        if known is None:
            return states
        if states.binary and cues.binary:
            return Patterns(states.data & ~known.data | cues.data, states.shape, True)
        return Patterns.from_values(np.where(known.values, cues.values, states.values), cues.shape)


def iterate(
    query: Query,
    update: Callable[[Query, Patterns], Patterns],
    *,
    start: Patterns | None = None,
    stop: tuple[Status, ...] = ("fixed", "cycle"),
) -> Answer:
    """Apply `update` until each cue's state repeats, or `query.max_steps` is reached.

    `update` gets the query and the states of the cues that are still moving. States begin as
    `start`, or the cues. Only the kinds of repetition in `stop` end a run early: with random
    updates, a state that returns is no cycle.
    """
    from .kernels.bits import fingerprints

    def prints(states: Patterns) -> Array:
        if states.binary:
            return fingerprints(states.data)
        # Graded states only approach their limit. Adding 0.0 turns −0.0 into 0.0.
        return fingerprints((np.round(states.data.astype(np.float64), 7) + 0.0).view(np.uint64))

    states = query.cues if start is None else start
    count, limit = len(states), query.max_steps
    moving, status, steps = np.arange(count), np.zeros(count, int), np.full(count, limit)
    # A partly known cue is not yet a state to which the network could return.
    seen = (prints(states) + np.uint64(states.known is not None))[None]
    final, history = np.empty(0), []
    for step in range(1, limit + 1):
        states = update(query, states)
        if step == 1:
            final = np.empty_like(states.data)
        final[moving] = states.data
        if query.trace:
            history.append(Patterns(final.copy(), states.shape, states.binary))
        current = prints(states)
        repeats = seen == current
        done = fixed = repeats[-1]
        if "cycle" in stop:
            done, seen = repeats.any(0), np.concatenate([seen, current[None]])
        else:
            seen = current[None]
        if done.any() and (stop or step == limit):
            status[moving[done]], steps[moving[done]] = 2 - fixed[done], step
            if done.all():
                break
            rest = ~done
            moving, seen, states, query = moving[rest], seen[:, rest], states[rest], query[rest]
    patterns = Patterns(final, states.shape, states.binary)
    return Answer(patterns, [_STATUS[code] for code in status.tolist()], steps, history=history)

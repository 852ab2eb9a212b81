"""The loops of the Hopfield family that go a neuron or a pattern at a time."""

from functools import partial

import numpy as np

from ...core import Array, Network, Patterns, parallel, spans
from ...core.kernels.jit import kernel

#: Float fields this close to the threshold are ties that rounding has blurred.
_TIE = 5e-9


@partial(kernel, reassociate=True)
def _sweep(
    start: int,
    stop: int,
    left: Array,
    right: Array,
    diagonal: Array,
    carried: Array,
    theta: Array,
    order: Array,
    free: Array,
    states: Array,
) -> None:
    """Flipping neuron i adds right[i] to `carried`: overlaps or, without `left`, fields."""
    for cue in range(start, stop):
        sums, state, cuts = carried[cue], states[cue], theta[cue % len(theta)]
        for i in order:
            if not free[cue % len(free), i]:
                continue
            if len(left):
                total, row = sums.dtype.type(0), left[i]
                for k in range(len(sums)):
                    total = sums.dtype.type(total + sums.dtype.type(row[k]) * sums[k])
                excess = total - diagonal[i] * state[i] - cuts[i]
            else:
                excess = sums[i] - cuts[i]
            new = 1 if excess > _TIE or (excess >= -_TIE and state[i] > 0) else -1
            if new != state[i]:
                change, row = sums.dtype.type(new - state[i]), right[i]
                for k in range(len(sums)):
                    sums[k] += change * sums.dtype.type(row[k])
                state[i] = new


def sweep(
    network: Network, states: Patterns, theta: Array, order: Array, known: Patterns | None
) -> Patterns:
    """Update each neuron that is not `known` once, in `order`."""
    learner, size, signs = network.learner, states.size, states.signs
    factors = None
    if network.prefers_factored:
        factors = network.cached("low rank", lambda: learner.low_rank(network))
    if factors is None:
        right = network.cached(
            "columns", lambda: np.ascontiguousarray(np.asarray(learner.weights(network)).T)
        )
        left, diagonal = right[:0], np.zeros(0)
        carried = network.fields(states).astype(np.float64)
    else:
        left, right, diagonal = factors.left, factors.right, factors.diagonal.astype(np.float64)
        if left.dtype == np.int8 and left.size < 2**31:  # ±1 factors: 32 bits hold every field
            carried = _overlaps(network, states, right).astype(np.int32)
        else:
            carried = _overlaps(network, states, right).astype(np.float64)
    free = np.ones((1, size), bool) if known is None else known.values == 0
    theta = np.array(np.broadcast_to(theta, (len(theta), size)))
    bits, work = signs.astype(np.int8), len(states) * size * (carried.shape[1] // 4 + 16)
    parallel(_sweep, len(bits), work, left, right, diagonal, carried, theta, order, free, bits)
    return Patterns.from_bits(bits > 0, states.shape)


def _overlaps(network: Network, states: Patterns, right: Array) -> Array:
    """`states.signs @ right`, by popcount where `right` is ±1."""
    from ...core.kernels.bits import overlaps

    if right.dtype != np.int8:
        return states.signs @ right
    return overlaps(states, network.cached("packed right", lambda: Patterns.from_bits(right.T > 0)))


@kernel
def _storkey_pass(
    start: int, stop: int, weights: Array, x: Array, u: Array, keep: float, coming: Array, h: Array
) -> None:
    """W ← keep·W + x·uᵀ + u·xᵀ off the diagonal, and then h = W·coming, in some columns.

    Each h sums down its column, in an order that neither threads nor vector widths change.
    """
    xs, us, hs = x[start:stop], u[start:stop], h[start:stop]
    hs[:] = 0
    for i in range(len(weights)):
        row, xi, ui, ci = weights[i, start:stop], x[i], u[i], coming[i]
        own = start <= i < stop
        before = hs[i - start] if own else 0.0
        for j in range(len(row)):
            row[j] = keep * row[j] + (xi * us[j] + ui * xs[j])
            hs[j] += ci * row[j]
        if own:
            row[i - start], hs[i - start] = 0.0, before


def storkey(weights: Array, patterns: Patterns) -> None:
    """Learn the patterns one by one. With h = Wx, Δwᵢⱼ = (xᵢxⱼ − xᵢhⱼ − hᵢxⱼ + 2wᵢⱼ)/N."""
    size = patterns.size
    x, u, h, keep = np.zeros(size), np.zeros(size), np.zeros(size), 1.0
    for span in spans(len(patterns), 256):
        for coming in patterns[span].signs.astype(np.float64):
            parallel(_storkey_pass, size, 4 * weights.size, weights, x, u, keep, coming, h)
            x, u, keep = coming, (coming / 2 - h) / size, 1 + 2 / size
    parallel(_storkey_pass, size, 4 * weights.size, weights, x, u, keep, x, h)


@kernel
def _gardner(
    start: int, stop: int, signs: Array, gram: Array, margin: float, epochs: int, out: Array
) -> None:
    count, others = signs.shape[1], len(signs) - 1
    fields = np.empty(count, np.int64)
    for i in range(start, stop):
        bits, square = signs[i], 0  # square is ‖wᵢ‖²
        fields[:] = 0
        for _ in range(epochs):
            settled = True
            for k in range(count):
                stability = bits[k] * fields[k]
                if stability <= 0 or stability < margin * np.sqrt(square):
                    settled = False
                    square += 2 * stability + others
                    out[i, k] += bits[k]
                    bit, row = bits[k], gram[k]
                    for other in range(count):  # the neuron's own bit is left out of the overlap
                        fields[other] += bit * row[other] - bits[other]
            if settled:
                break


def gardner(signs: Array, gram: Array, margin: float, epochs: int) -> Array:
    """Train each row through the patterns' overlaps, never forming its weights."""
    out = np.zeros(signs.shape, np.int32)
    parallel(_gardner, len(signs), 8 * signs.size * len(gram), signs, gram, margin, epochs, out)
    return out

"""The loops of the Hopfield family that go a neuron or a pattern at a time."""

from functools import partial

import numpy as np

from ...core import Array, LowRank, Network, Patterns, parallel, require_memory, spans
from ...core.kernels.bits import overlaps
from ...core.kernels.jit import dot, kernel

#: Float fields are rounded to multiples of 1/_GRID. Closer than that to a threshold is a tie.
_GRID = 2.0**26
_TIE = 0.5 / _GRID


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
    accumulator: Array,
) -> None:
    """Flipping neuron i adds right[i] to `carried`: overlaps or, without `left`, fields."""
    wide = accumulator.dtype.type
    for cue in range(start, stop):
        movable = free[cue % len(free)]
        sums, state, cuts = carried[cue], states[cue], theta[cue % len(theta)]
        for i in order:
            if not movable[i]:
                continue
            if len(left):
                total, row = wide(0), left[i]
                for k in range(len(sums)):
                    total = wide(total + wide(row[k]) * wide(sums[k]))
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
    """Update each neuron that is not `known` once, in `order`. `theta` is (1 or cues, neurons)."""
    size, signs = states.size, states.signs
    form = network.cached("single neurons", lambda: _form(network))
    if not len(form.left):
        carried = network.fields(states).astype(np.float64)
    elif form.right.dtype == np.int8:
        packed = network.cached("packed right", lambda: Patterns.from_bits(form.right.T > 0))
        carried = overlaps(states, packed).astype(_overlap_type(form))
    else:
        carried = signs @ form.right
    free = np.ones((1, size), bool) if known is None else known.values == 0
    bits, work = signs.astype(np.int8), len(states) * size * (carried.shape[1] // 4 + 16)
    wide = np.empty(0, np.promote_types(carried.dtype, np.int32))
    parallel(_sweep, len(bits), work, *vars(form).values(), carried, theta, order, free, bits, wide)
    return Patterns.from_bits(bits > 0, states.shape)


def _form(network: Network) -> LowRank:
    """The learner's factors if they are cheaper, or else no `left` and the matrix's columns."""
    learner = network.learner
    factors = None
    if network.prefers_factored:
        size = 16 * network.layout.count * network.layout.inputs.size
        require_memory(size, "Updating single neurons", "Use the recaller 'sync'.")
        factors = learner.low_rank(network)
    if factors is None:
        columns = np.ascontiguousarray(np.asarray(learner.weights(network)).T)
        return LowRank(columns[:0], columns, np.zeros(0))
    return LowRank(factors.left, factors.right, factors.diagonal.astype(np.float64))


def _overlap_type(form: LowRank) -> type:
    """With ±1 factors, the narrowest type for the overlaps in which fields still fit 32 bits."""
    if form.left.dtype != np.int8 or form.left.size >= 2**31:
        return np.float64
    return np.int16 if len(form.left) < 2**15 else np.int32


@kernel
def _denoised(field: float) -> float:
    return np.rint(field * _GRID) / _GRID


@kernel
def _denoise(start: int, stop: int, fields: Array) -> None:
    for row in fields[start:stop]:
        for i in range(len(row)):
            row[i] = _denoised(row[i])


def without_noise(fields: Array) -> Array:
    """Float fields less their rounding noise, so that a tie is a tie in either form."""
    parallel(_denoise, len(fields), 4 * fields.size, fields)
    return fields


@partial(kernel, reassociate=True)
def _correct(
    start: int, stop: int, raw: Array, left: Array, right: Array, own: Array, s: Array, out: Array
) -> None:
    for cue in range(start, stop):
        first = second = 0.0
        fields, state, result = raw[cue], s[cue], out[cue]
        for i in range(len(state)):
            first += right[0, i] * state[i]
            second += right[1, i] * state[i]
        for i in range(len(state)):
            extra = first * left[0, i] + second * left[1, i] - own[i] * state[i]
            result[i] = _denoised(fields[i] + extra)


def corrected(raw: Array, extra: LowRank, states: Patterns) -> Array:
    """`raw` plus the fields of a matrix of rank two, without rounding noise."""
    out, left, right = np.empty(raw.shape), extra.left.T.copy(), extra.right.T.copy()
    parallel(_correct, len(raw), 8 * raw.size, raw, left, right, extra.diagonal, states.signs, out)
    return out


@kernel
def _storkey_pass(
    start: int, stop: int, weights: Array, x: Array, u: Array, keep: float, coming: Array, h: Array
) -> None:
    """W ← keep·W + x·uᵀ + u·xᵀ above the diagonal; the rows of `h` then add up to W·coming.

    Every sum has a fixed order, so that neither threads nor vector widths change a digit.
    """
    for share in range(start, stop):
        h[share] = 0
        for i in range(share, len(x) - 1, len(h)):
            row, xi, ui, ci = weights[i, i + 1 :], x[i], u[i], coming[i]
            xs, us, cs, hs = x[i + 1 :], u[i + 1 :], coming[i + 1 :], h[share, i + 1 :]
            for j in range(len(row)):
                row[j] = weight = keep * row[j] + (xi * us[j] + ui * xs[j])
                hs[j] += ci * weight
            h[share, i] += dot(row, cs)


def storkey(weights: Array, patterns: Patterns) -> None:
    """Learn the patterns one by one. With h = Wx, Δwᵢⱼ = (xᵢxⱼ − xᵢhⱼ − hᵢxⱼ + 2wᵢⱼ)/N."""
    size, work = patterns.size, 4 * weights.size
    x, u, h, keep = np.zeros(size), np.zeros(size), np.zeros((16, size)), 1.0
    for span in spans(len(patterns), 256):
        for coming in patterns[span].signs.astype(np.float64):
            parallel(_storkey_pass, len(h), work, weights, x, u, keep, coming, h)
            x, u, keep = coming, (coming / 2 - h.sum(0)) / size, 1 + 2 / size
    parallel(_storkey_pass, len(h), work, weights, x, u, keep, x, h)
    for span in spans(size, 128):  # mirror the upper half
        weights[span, : span.start] = weights[: span.start, span].T
        upper = np.triu(weights[span, span], 1)
        weights[span, span] = upper + upper.T


@kernel
def _gardner(
    start: int, stop: int, signs: Array, gram: Array, margin: float, epochs: int, out: Array
) -> None:
    count, others = signs.shape[1], len(signs) - 1
    fields = np.empty(count, np.int64)
    for i in range(start, stop):
        bits, square = signs[i], 0  # square is ‖wᵢ‖²
        fields[:] = 0
        for epoch in range(2 * epochs):
            settled, wanted = True, margin if epoch < epochs else 0.0
            for k in range(count):
                stability = bits[k] * fields[k]
                if stability <= 0 or stability < wanted * np.sqrt(square):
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

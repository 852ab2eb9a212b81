"""Storkey's rule, which subtracts the crosstalk that a new pattern would meet."""

from ...core import Array, Batch, Learner


class Storkey(Learner):
    """Per pattern, Δwᵢⱼ = (xᵢxⱼ − xᵢhⱼᵢ − hᵢⱼxⱼ)/N, where hᵢⱼ = Σ wᵢₗxₗ over l ≠ i, j.

    It holds two to three times as many patterns as Hebb's rule. The weights depend on the order
    of learning, and the whole matrix must fit in memory.
    """

    merge = "sequential"

    def update(self, weights: Array, batch: Batch) -> None:
        from .kernels import storkey

        storkey(weights, batch.x)

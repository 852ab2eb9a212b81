"""The Correlograph of Willshaw, Buneman and Longuet-Higgins."""

from ...core import Array, Learner, Network, Patterns, Tile
from .counting import times


class Correlograph(Learner):
    """Willshaw's net for sparse bits: M = OR of yxᵀ, and an output is on where Mx ≥ u.

    A stored one is never missed, from the whole input or any part of it. With a active bits of N,
    the matrix is half full at ln 2·N²/a² pairs.
    """

    modes = ("auto", "hetero")
    offers = ()
    merge = "max"
    dtype = "uint8"
    recaller = "one-step"
    threshold = "willshaw"

    def learn(self, tile: Tile) -> Array:
        from .kernels.sparse import or_of_outer_products

        return or_of_outer_products(tile.y, tile.x).values

    def fields(self, network: Network, states: Patterns) -> Array:
        return times(network, states)

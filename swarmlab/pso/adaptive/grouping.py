"""Find groups of variables that do not interact, so that each can be searched on its own.

Two variables interact if moving both from gbest does not add up the effects of moving each.

References
----------
M. N. Omidvar, X. Li, Y. Mei and X. Yao, "Cooperative co-evolution with differential grouping for
large scale optimization", IEEE Transactions on Evolutionary Computation 18(3), 2014.
"""

import numpy as np

from swarmlab.pso.adaptive.parameters import INFEASIBLE, INTERACTION, ROUNDING


def interact(base: float, first: float, second: float, both: float) -> bool:
    """Whether the changes from `base` fail to add up. In doubt they do: on a plateau, say."""
    size = abs(base) + abs(first) + abs(second)
    if first == 0 or second == 0 or not size < INFEASIBLE:
        return True
    allowed = ROUNDING * size + INTERACTION * min(abs(first), abs(second))
    return not abs(both - first - second) <= allowed


class Grouping:
    """Moves some `dimensions` of `origin`, whose score is `base`, to their values in `moved`.

    They go in pairs, (0, 0), (1, 1), (1, 0), (2, 2), (2, 1), ..., so each moves alone first.
    Those that are found to interact get equal `labels`.
    """

    def __init__(
        self, origin: np.ndarray, base: float, dimensions: np.ndarray, moved: np.ndarray
    ) -> None:
        self._origin, self._base, self._dimensions, self._moved = origin, base, dimensions, moved
        later, gaps = np.tril_indices(len(dimensions))
        self.pairs = np.column_stack([later, later - gaps])  # those with no score yet
        self.labels = np.arange(len(dimensions))
        self._effects = [0.0] * len(dimensions)

    def ask(self, most: int) -> np.ndarray:
        pairs = self.pairs[:most]
        positions = np.tile(self._origin, (len(pairs), 1))
        np.put_along_axis(positions, self._dimensions[pairs], self._moved[pairs], axis=1)
        return positions

    def tell(self, scores: list[float]) -> None:
        asked, self.pairs = np.split(self.pairs, [len(scores)])
        for (i, j), score in zip(asked.tolist(), scores, strict=True):
            if i == j:
                self._effects[i] = score - self._base
            elif interact(self._base, self._effects[i], self._effects[j], score - self._base):
                self.labels = np.where(self.labels == self.labels[i], self.labels[j], self.labels)

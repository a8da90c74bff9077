"""The two goals of a Boolean factorisation: the shortest description, or the fewest errors."""

import numpy as np

from swarmlab.bits import BitMatrix
from swarmlab.factor.search import MAX_FACTORS, Search
from swarmlab.progress import progress_bar

_MAX_ROUNDS = 12


def shortest_description(
    bits: BitMatrix, rng: np.random.Generator, effort: float, limit: int = MAX_FACTORS
) -> Search:
    """Propose, refine and select factors, in rounds, until the description stops shrinking."""
    search = Search(bits, rng)
    for _ in range(_MAX_ROUNDS):
        before = search.cost
        found = search.propose(limit - search.n_factors)
        if len(found):
            search.add(found)
            search.rescore()
            search.refine()
        search.grow(30, limit)
        search.try_slots(np.flatnonzero(search.cover.sizes), reseed=False)
        search.refine()
        if before - search.cost < 1 + 1e-4 * before:
            break
    search.make_room(0)
    return search


def fewest_errors(bits: BitMatrix, k: int, rng: np.random.Generator, effort: float) -> Search:
    """Start from the shortest description, then replace factors at random."""
    start = shortest_description(bits, rng, effort, k)
    search = Search(bits, rng, likelihood=False)
    search.place(start.components, start.cover.scores)
    search.make_room(k - search.n_factors)
    work = bits.T.ones.size * min(k, 10) + 500
    with progress_bar(1, "Factorising") as bar:
        search.wander(int(effort * 1e8 / work) + 2 * k, 2.0)
        bar.update()
    return search

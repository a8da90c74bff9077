"""The two goals of a Boolean factorisation: the shortest description, or the fewest errors."""

import math

import numpy as np

from swarmlab.bits import BitMatrix
from swarmlab.factor.search import MAX_FACTORS, Search
from swarmlab.progress import progress_bar

_MAX_ROUNDS = 12
_STAGES = 8


def shortest_description(bits: BitMatrix, rng: np.random.Generator, effort: float) -> Search:
    """Propose, refine and select factors, in rounds, until the description stops shrinking."""
    search = Search(bits, rng)
    budget = effort * _affordable_moves(bits) / 2
    with progress_bar(None, "Finding factors", unit=" steps") as bar:
        for _ in range(_MAX_ROUNDS):
            before = search.cost
            _add_proposals(search)
            bar.update()
            search.grow(patience=10)
            bar.update()
            budget -= _explore(search, budget)
            search.refine()
            search.prune()
            bar.set_postfix(factors=search.n_factors, refresh=False)
            bar.update()
            if search.exact or before - search.cost < 1 + 1e-3 * before:
                break
    if not search.exact:
        search.vote(n_samples=21)
        cover = search.cover
        if (cover.n_ones > cover.n_zeros).any() and not search.beats_independence():
            return Search(bits, rng)
    search.make_room(0)
    return search


def fewest_errors(bits: BitMatrix, k: int, rng: np.random.Generator, effort: float) -> Search:
    """Start from the best `k` factors of the shortest description, then anneal."""
    start = shortest_description(bits, rng, effort / 4)
    chosen = start.greedy_order()[0][:k]
    search = Search(bits, rng, likelihood=False)
    search.place(start.components[chosen], start.cover.scores[chosen])
    empty = search.make_room(k - len(chosen))
    search.refine()
    search.try_slots(empty.repeat(4), n_started=1)

    n_moves = effort * min(max(_affordable_moves(bits), 4 * k), 10_000 * k)
    n_cycles = math.ceil(n_moves / (500 * k))
    with progress_bar(n_cycles * _STAGES, "Reducing errors", unit=" steps") as bar:
        for _ in range(n_cycles):
            if search.exact:
                break
            hottest = max(0.1 * search.cost / k, 2)
            temperatures = np.geomspace(hottest, hottest / 20, _STAGES)
            search.wander(temperatures, math.ceil(n_moves / (n_cycles * _STAGES)))
            bar.update(_STAGES)
    search.refine()
    return search


def _affordable_moves(bits: BitMatrix) -> float:
    """Roughly how many moves take a second or two: each reads the table a few times."""
    return 3e7 / (bits.T.ones.size + 8 * bits.n_columns + 300)


def _add_proposals(search: Search) -> None:
    """Add the factors that the network finds, unless the description ends up longer."""
    before, saved = search.cost, search.snapshot()
    found = search.propose(min(200 + search.n_factors, MAX_FACTORS - search.n_factors))
    if len(found):
        search.add(found)
        search.rescore()
        search.refine()
        if search.cost > before:
            search.restore(saved)


def _explore(search: Search, budget: float) -> int:
    """Make random moves for as long as they help, and return how many were made.

    The later the last success came, the longer the wait for the next.
    """
    made = last_success = 0
    batch = min(100, math.ceil(budget / 10))
    while made < min(budget, batch + 3 * last_success) and not search.exact:
        before = search.cost
        search.make_room(min(2 + search.n_factors // 4, MAX_FACTORS - search.n_factors))
        search.wander([2.0], batch)
        made += batch
        if search.cost < before - 1:
            last_success = made
    return made

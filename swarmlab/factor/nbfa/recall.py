"""Kernels for the recall dynamics of the network (Snášel et al., equations 9 to 11).

The couplings are `J[i, j] = pairs[i, j] - bias[i] - bias[j]`. They are whole numbers, so
excitations can be updated a neuron at a time without drift, and come out the same on every
processor. A set of active neurons is held as a list, `members`, and as a mask, `active`.
"""

import math
from typing import Any

import numpy as np

from swarmlab._utils.jit import kernel, lean_kernel, subroutine

_LOWEST = np.int32(np.iinfo(np.int32).min)
# Both dynamics raise a Lyapunov function, and so settle within a few steps (Goles-Chacc and
# Fogelman-Soulie, 1985). This bound ends them whatever the couplings are.
_MOST_STEPS = 10_000
# A plain 1 or -1 would make numba compile a copy of the callee for each.
_ON: Any = np.int32(1)
_OFF: Any = np.int32(-1)

# What chance reaches at an activity level, which a trial is given, and what it measures there.
_GIVEN = [("random_excitation", "f8"), ("log_choices", "f8")]
_MEASURED = [("lyapunov", "f8"), ("threshold", "f8"), ("contrast", "f8"), ("inner_steps", "i8")]
LEVEL = np.dtype((np.record, [*_GIVEN, *_MEASURED, ("point_attractor", "?")]), align=True)


@subroutine
def _switch(
    pairs: np.ndarray,
    bias: np.ndarray,
    active: np.ndarray,
    excitation: np.ndarray,
    neuron: int,
    sign: int,
) -> np.int32:
    """Turn a neuron on or off, update the excitations (equation 10), and return the threshold."""
    active[neuron] = sign > 0
    own_bias, largest = bias[neuron], _LOWEST
    for i in range(len(bias)):
        value = np.int32(excitation[i] + sign * (pairs[neuron, i] - bias[i] - own_bias))
        excitation[i] = value
        largest = max(largest, _LOWEST if active[i] else value)
    return largest


@subroutine
def _largest_outside(active: np.ndarray, excitation: np.ndarray) -> np.int32:
    largest = _LOWEST
    for i in range(len(active)):
        value = excitation[i]
        largest = max(largest, _LOWEST if active[i] else value)
    return largest


@subroutine
def _first_outside(active: np.ndarray, excitation: np.ndarray, value: np.int32) -> np.int32:
    """The first inactive neuron with this excitation."""
    first = none = np.int32(len(active))
    for i in range(len(active)):  # with no early exit, this is vectorised
        first = min(first, np.int32(i) if (excitation[i] == value) & ~active[i] else none)
    return first


@subroutine
def _weakest(members: np.ndarray, k: int, excitation: np.ndarray) -> int:
    weakest, lowest = 0, excitation[members[0]]
    for place in range(1, k):
        if excitation[members[place]] < lowest:
            weakest, lowest = place, excitation[members[place]]
    return weakest


@subroutine
def _measure(
    levels: np.ndarray,
    states: np.ndarray,
    members: np.ndarray,
    k: int,
    excitation: np.ndarray,
    spread: np.ndarray,
    unit: float,
) -> float:
    """Note the state, λ and R at level `k`. Returns the jump in R, or 0 if chance explains it.

    λ must be above both what a random start excites and the best set in pure noise, where
    `J[i, j]` has a variance of `spread[i] * spread[j]`, and a co-occurrence adds `unit` to it.
    """
    level = levels[k]
    total = total_spread = variance = 0.0
    for place in range(k):
        neuron = members[place]
        states[k, neuron >> 6] |= np.uint64(1) << np.uint64(neuron & 63)
        total += excitation[neuron]
        variance += total_spread * spread[neuron]
        total_spread += spread[neuron]
    level.lyapunov = total / k  # equation 11
    if k == 1:
        return 0.0
    mean_coupling = level.lyapunov / (k - 1)
    level.contrast = mean_coupling - level.threshold / k
    jump = level.contrast - levels[k - 1].contrast
    in_noise = 2 / k * (math.sqrt(2 * variance * level.log_choices) + level.log_choices * unit)
    beats_chance = level.lyapunov > level.random_excitation and level.lyapunov > in_noise
    return jump if beats_chance and jump > mean_coupling / 20 else 0.0


@lean_kernel
def greedy_trial(
    pairs: np.ndarray,
    bias: np.ndarray,
    spread: np.ndarray,
    unit: float,
    min_size: int,
    members: np.ndarray,
    active: np.ndarray,
    excitation: np.ndarray,
    levels: np.ndarray,
    states: np.ndarray,
) -> tuple[int, int]:
    """From `members[0]`, add the best outsider, and swap out the weakest member while λ rises.

    Returns the last level reached, and the level with the best admissible jump in R (or 0).
    """
    chosen, best_jump = 0, 0.0
    for k in range(1, len(levels)):
        level = levels[k]
        threshold = _switch(pairs, bias, active, excitation, members[k - 1], _ON)
        while level.inner_steps < _MOST_STEPS:
            level.inner_steps += 1
            place = _weakest(members, k, excitation)
            weakest = members[place]
            if excitation[weakest] >= threshold:
                break
            best = _switch(pairs, bias, active, excitation, weakest, _OFF)
            if best > excitation[weakest]:
                members[place] = _first_outside(active, excitation, best)
            threshold = _switch(pairs, bias, active, excitation, members[place], _ON)
            if members[place] == weakest:
                break
        level.threshold, level.point_attractor = threshold, True
        jump = _measure(levels, states, members, k, excitation, spread, unit)
        if k >= min_size and jump > best_jump:
            chosen, best_jump = k, jump
            if jump > level.lyapunov / (k - 1) / 2:
                break
        members[k] = _first_outside(active, excitation, threshold)
    return k, chosen


@lean_kernel
def synchronous_trial(
    pairs: np.ndarray,
    bias: np.ndarray,
    spread: np.ndarray,
    unit: float,
    min_size: int,
    now: tuple[np.ndarray, np.ndarray, np.ndarray],
    before: tuple[np.ndarray, np.ndarray, np.ndarray],
    levels: np.ndarray,
    states: np.ndarray,
) -> int:
    """From `min_size - 1` members, let the `k` most excited neurons fire at once (equation 9).

    `now` and `before` are the members, mask and excitation of X(t) and X(t - 1). The two are
    updated in turn, each from itself two steps earlier, since even in a 2-cycle these hardly
    differ. Returns the level with the best admissible jump in R (or 0).
    """
    size, size_before = min_size - 1, 0
    members, active, excitation = now
    for place in range(size):
        _switch(pairs, bias, active, excitation, members[place], _ON)
    chosen, best_jump = 0, 0.0
    for k in range(size, len(levels)):
        level, changed = levels[k], True
        while changed and not level.point_attractor and level.inner_steps < _MOST_STEPS:
            level.inner_steps += 1
            now, before, size, size_before = before, now, size_before, size
            (members, active, excitation), (_, active_before, drive) = now, before
            changed = False
            while True:  # `drive` is fixed, and each turn adds a member or raises their sum of it
                threshold = _largest_outside(active, drive)
                if size < k:
                    place, size = size, size + 1
                else:
                    place = _weakest(members, k, drive)
                    if drive[members[place]] >= threshold:
                        break
                    _switch(pairs, bias, active, excitation, members[place], _OFF)
                members[place] = _first_outside(active, drive, threshold)
                _switch(pairs, bias, active, excitation, members[place], _ON)
                changed = True
            level.threshold, level.point_attractor = threshold, True
            for place in range(k):
                level.point_attractor &= active_before[members[place]]
        jump = _measure(levels, states, now[0], k, before[2], spread, unit)
        if level.point_attractor and k >= min_size and jump > best_jump:
            chosen, best_jump = k, jump
    return chosen


@lean_kernel
def thresholds(
    pairs: np.ndarray,
    bias: np.ndarray,
    members: np.ndarray,
    active: np.ndarray,
    excitation: np.ndarray,
    largest: np.ndarray,
) -> None:
    """Find the largest excitation outside the first 1, 2, ... members."""
    for k in range(1, len(largest)):
        largest[k] = _switch(pairs, bias, active, excitation, members[k - 1], _ON)


@lean_kernel
def coupling_strengths(
    pairs: np.ndarray, bias: np.ndarray, neurons: np.ndarray, shift: int, sums: np.ndarray
) -> None:
    """Sum each neuron's positive couplings to the fourth power, after dropping `shift` bits."""
    for place in range(len(neurons)):
        neuron, total = neurons[place], 0
        for i in range(len(bias)):
            coupling = max(np.int32(pairs[neuron, i] - bias[i] - bias[neuron]), np.int32(0))
            square = np.int32((coupling >> shift) * (coupling >> shift))
            total += np.int64(square) * square
        sums[neuron] = total


@kernel
def rescale(
    counts: np.ndarray, left: np.ndarray, right: np.ndarray, mean: np.ndarray
) -> np.ndarray:
    """Overwrite `counts[i, j]` with `left[i] right[j] counts[i, j] - mean[i] mean[j]`, rounded."""
    for i in range(len(left)):
        for j in range(len(right)):
            counts[i, j] = np.rint(left[i] * right[j] * counts[i, j] - mean[i] * mean[j])
    return counts

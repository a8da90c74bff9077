"""Kernels that lay tiles, the rectangles of cells that factors cover, on a weighted table.

Rows and columns are treated alike, as the *lines* of two sides. Costs are whole numbers, so the
results are the same on every machine. Tiles are from Geerts, Goethals and Mielikäinen (2004),
Tiling databases, Discovery Science.
"""

from typing import NamedTuple

import numpy as np

from swarmlab._utils.jit import lean_kernel, subroutine
from swarmlab._utils.splitmix import random_word
from swarmlab.bits import lowest_bit, popcount

NONE, ONE, ALL = np.uint64(0), np.uint64(1), ~np.uint64(0)
N_NEIGHBOURS = 6  # tiles that are refitted after a change
# numba optimises a callee again at each level above it, so a long one with one caller is pasted in.
_single_use = lean_kernel(inline="always")


class Side(NamedTuple):
    """The rows or the columns. Cells are stored word by word, so loops over lines vectorise."""

    ones: np.ndarray  # words x lines
    zeros: np.ndarray
    covered: np.ndarray
    weights: np.ndarray  # how often each line occurs in the table; 0 up to a multiple of 64
    digits: np.ndarray  # (word, mask, value): the lines whose weight has that binary digit
    tiles: np.ndarray  # slots x words: the lines of each tile
    work: np.ndarray  # work space, by line


class Slots(NamedTuple):
    """What the search notes about the tiles."""

    values: np.ndarray  # what each alone earned when it was last fitted
    likeness: np.ndarray  # to the tiles that a move has changed
    group: np.ndarray  # the slots that a move refits
    counters: np.record  # the `random` stream, and the work `spent`, roughly in words read


class Rules(NamedTuple):
    """The costs of a missed 1 and of a false 1, and how tiles are fitted."""

    missed: int
    false: int
    n_padded: int  # how many sides of a tile, from 0 to 2, take the lines that gain it nothing


Sides = tuple[Side, Side]


@subroutine
def _below(stream: np.record, limit: int) -> int:
    return int(np.int64(random_word(stream) >> np.uint64(33)) * limit >> 31)


@subroutine
def _shared(tiles: np.ndarray, first: int, second: int) -> int:
    total = 0
    for w in range(tiles.shape[1]):
        total += popcount(tiles[first, w] & tiles[second, w])
    return total


@subroutine
def _copy(source: np.ndarray, target: np.ndarray, slot: int) -> None:
    for w in range(source.shape[1]):
        target[slot, w] = source[slot, w]


@lean_kernel
def mark(sides: Sides, slot: int, other: int, covered: np.uint64) -> int:
    """Mark the cells that two tiles share as covered (ALL) or not (NONE). Returns the work."""
    spent = 0
    for s in range(2):
        side, across = sides[s], sides[1 - s].tiles
        n_lines = 0
        for w in range(side.tiles.shape[1]):
            word = side.tiles[slot, w] & side.tiles[other, w]
            while word:  # each turn clears a bit
                side.work[n_lines] = 64 * w + lowest_bit(word)
                n_lines += 1
                word &= word - ONE
        for w in range(across.shape[1]):
            cells = across[slot, w] & across[other, w]
            if cells:
                for i in range(n_lines):
                    line = np.uint64(side.work[i])
                    side.covered[w, line] = side.covered[w, line] & ~cells | cells & covered
                spent += 2 * n_lines
        spent += 4 * n_lines + 100
    return spent


@subroutine
def _lift(sides: Sides, slot: int) -> int:
    """Uncover the cells that only this tile covers. Returns the work."""
    rows, columns = sides[0].tiles, sides[1].tiles
    spent = mark(sides, slot, slot, NONE) + len(rows) * (columns.shape[1] + 8)
    for other in range(len(rows)):
        if other != slot and _shared(columns, slot, other) and _shared(rows, slot, other):
            spent += mark(sides, slot, other, ALL)
    return spent


@subroutine
def _choose(
    side: Side, across: Side, rules: Rules, slot: int, ties: np.uint64
) -> tuple[int, int, int]:
    """Give a lifted tile the lines that gain by it. Returns its value before and after, and work.

    A line that neither gains nor loses is taken if its bit in `ties` is set.
    """
    gains, n_lines = side.work, side.ones.shape[1]
    spent = 2 * len(gains) + 100
    for line in range(len(gains)):
        gains[line] = -np.int64(line >= n_lines)
    for digit in range(len(across.digits)):
        w, weight = across.digits[digit, 0], np.int64(across.digits[digit, 2])
        cells = across.tiles[slot, w] & across.digits[digit, 1]
        if cells:
            reward, penalty = weight * rules.missed, weight * rules.false
            ones, zeros, covered = side.ones[w], side.zeros[w], side.covered[w]
            for line in range(n_lines):
                bare = cells & ~covered[line]
                hits, misses = popcount(bare & ones[line]), popcount(bare & zeros[line])
                gains[line] += reward * hits - penalty * misses
            spent += n_lines + 20
    before = after = 0
    for w in range(side.tiles.shape[1]):
        old, new = side.tiles[slot, w], NONE
        for bit in range(64):
            at, place = np.uint64(64 * w + bit), np.uint64(bit)
            gain = gains[at] * side.weights[at]
            before += gain * np.int64(old >> place & ONE)
            after += max(gain, 0)
            new |= np.uint64(gains[at] + np.int64(ties >> place & ONE) > 0) << place
        side.tiles[slot, w] = new
    return before, after, spent


@subroutine
def _tournament_size(stream: np.record, most: int) -> int:
    """From 1 to `most`, each power of two about as often: some choices are greedy, some blind."""
    size = max(most, 1)
    n_digits = 0
    while size >> n_digits:  # at most 63 turns
        n_digits += 1
    return size >> _below(stream, n_digits)


@subroutine
def _uncovered_line(
    side: Side, stream: np.record, first: int, stop: int, mask: np.uint64, n_rivals: int
) -> int:
    """Of some random lines with uncovered ones in these words and bits, the one with most."""
    n_lines = side.ones.shape[1]
    line = winner = _below(stream, n_lines)
    most = 0
    for _ in range(n_lines):
        line = line + 1 if line + 1 < n_lines else 0
        n_ones = 0
        for w in range(first, stop):
            n_ones += popcount(side.ones[w, line] & ~side.covered[w, line] & mask)
        if n_ones > most:
            winner, most = line, n_ones
        n_rivals -= n_ones > 0
        if not n_rivals:
            break
    return winner


@_single_use
def _start(side: Side, across: Side, stream: np.record, slot: int) -> None:
    """Give an empty tile some of the ones of one or two lines that have an uncovered 1."""
    n_rivals = _tournament_size(stream, across.ones.shape[1])
    source = _uncovered_line(across, stream, np.int64(0), len(across.ones), ALL, n_rivals)
    word, mask = source // 64, ONE << np.uint64(source % 64)
    first = second = _uncovered_line(side, stream, word, word + 1, mask, np.int64(1))
    if _below(stream, np.int64(2)):
        second = _uncovered_line(side, stream, word, word + 1, mask, np.int64(1))
    kind = _below(stream, np.int64(6))
    for w in range(len(side.ones)):
        cells = side.ones[w, first] & side.ones[w, second]
        if kind < 2:
            cells &= ~side.covered[w, first]
        elif kind == 2:
            cells &= random_word(stream)
        elif kind == 3:
            cells = side.ones[w, first] | side.ones[w, second]
        across.tiles[slot, w] = cells
    across.tiles[slot, word] |= mask


@lean_kernel
def fit(sides: Sides, slots: Slots, rules: Rules, slot: int, new: bool) -> int:
    """Choose a tile's rows and columns in turn, and return the gain. A `new` one was empty."""
    s = _below(slots.counters, np.int64(2))
    spent = _lift(sides, slot)
    if new:
        _start(sides[s], sides[1 - s], slots.counters, slot)
    # Lines that cost nothing make other tiles redundant, so the search can cross plateaus.
    ties = ALL if _below(slots.counters, np.int64(4)) else random_word(slots.counters)
    # Some new tiles stay as they start. Else the first of a pair would take the other's cells too.
    n_steps = 1 if new and not _below(slots.counters, np.int64(4)) else 8
    total = 0
    for step in range(n_steps):
        taken = ties if step and rules.n_padded else NONE
        before, after, work = _choose(sides[s], sides[1 - s], rules, slot, taken)
        total += after - before
        spent += work
        slots.values[slot] = after
        s = 1 - s
        if after == before and step >= max(rules.n_padded, 1):
            break
    slots.counters.spent += spent + mark(sides, slot, slot, ALL)
    return total


@lean_kernel
def remove(sides: Sides, slots: Slots, rules: Rules, slot: int) -> int:
    """Empty a slot, and return the loss."""
    slots.counters.spent += _lift(sides, slot)
    loss, _, spent = _choose(sides[1], sides[0], rules, slot, NONE)
    slots.counters.spent += spent
    for side in sides:
        for w in range(side.tiles.shape[1]):
            side.tiles[slot, w] = NONE
    return loss


@lean_kernel
def compare(sides: Sides, slots: Slots, slot: int) -> None:
    """Add to each tile's likeness the share of lines it has in common with this one, blurred."""
    for side in sides:
        size = _shared(side.tiles, slot, slot)
        for other in range(len(side.tiles)):
            shared = _shared(side.tiles, slot, other)
            if shared:
                union = size + _shared(side.tiles, other, other) - shared
                slots.likeness[other] += (
                    (512 + _below(slots.counters, np.int64(512))) * shared // union
                )
        slots.counters.spent += len(side.tiles) * (side.tiles.shape[1] + 8)


@subroutine
def _random_line(side: Side, stream: np.record, slot: int) -> int:
    rank = _below(stream, _shared(side.tiles, slot, slot))
    for w in range(side.tiles.shape[1]):
        word = side.tiles[slot, w]
        if rank < popcount(word):
            for _ in range(rank):
                word &= word - ONE
            return 64 * w + lowest_bit(word)
        rank -= popcount(word)
    return 0


@subroutine
def _offer(side: Side, across: Side, slots: Slots, rules: Rules, line: int) -> None:
    """Put first among the neighbours the tiles that would gain by taking this line."""
    for slot in range(len(across.tiles)):
        gain = 0
        for w in range(len(side.ones)):
            bare = across.tiles[slot, w] & ~side.covered[w, line]
            gain += rules.missed * popcount(bare & side.ones[w, line])
            gain -= rules.false * popcount(bare & side.zeros[w, line])
        slots.likeness[slot] += 2048 * (gain > 0)
    slots.counters.spent += len(across.tiles) * (2 * len(side.ones) + 8)


@subroutine
def _gather(slots: Slots, n_slots: int, limit: int) -> int:
    """Extend the group by the most alike tiles, up to `limit` in all, and return its length."""
    group, likeness = slots.group, slots.likeness
    for i in range(n_slots):
        likeness[group[i]] = 0
    for place in range(n_slots, limit):
        nearest = 0
        for other in range(len(likeness)):
            if likeness[other] > likeness[nearest]:
                nearest = other
        if not likeness[nearest]:
            return place
        group[place] = nearest
        likeness[nearest] = 0
    return limit


@_single_use
def _replace(sides: Sides, slots: Slots, rules: Rules, most: int, least_gain: int) -> int:
    """Replace up to `most` tiles, refit them with those most like them, and return the gain."""
    values, likeness, group, stream = slots
    k = len(values)
    for slot in range(k):
        likeness[slot] = 0
    group[0] = _below(stream, k)
    for _ in range(_tournament_size(stream, k) - 1):
        rival = _below(stream, k)
        if values[rival] < values[group[0]]:
            group[0] = rival
    compare(sides, slots, group[0])
    n_new = _gather(slots, np.int64(1), 1 + _below(stream, most))
    lines = _random_line(sides[0], stream, group[0]), _random_line(sides[1], stream, group[0])
    total = 0
    for i in range(n_new):
        total -= remove(sides, slots, rules, group[i])
    for i in range(n_new):
        total += fit(sides, slots, rules, group[i], np.bool_(1))
        compare(sides, slots, group[i])
    for s in range(2):
        _offer(sides[s], sides[1 - s], slots, rules, lines[s])
    n_slots = _gather(slots, n_new, n_new + N_NEIGHBOURS)
    for _ in range(10):
        gain = 0
        for i in range(n_slots):
            gain += fit(sides, slots, rules, group[n_slots - 1 - i], np.bool_(0))
        total += gain
        if not gain or total + 2 * gain < least_gain:
            break
    return total


@lean_kernel
def metropolis(
    sides: Sides,
    slots: Slots,
    rules: Rules,
    kept: tuple[np.ndarray, np.ndarray],
    kept_values: np.ndarray,
    best: tuple[np.ndarray, np.ndarray],
    cost: int,
    lowest: int,
    temperature: float,
    most: int,
    until: int,
) -> tuple[int, int]:
    """Replace tiles until so much work is spent. A loss of `temperature` halves a move's chance.

    `kept` is a copy of the rows and columns of the tiles. A tiling that costs less than `lowest`
    is copied to `best`. Returns the cost and `lowest`.
    """
    k = len(slots.values)
    while cost and slots.counters.spent < until:  # every move spends some
        halvings = (
            lowest_bit(random_word(slots.counters)) + _below(slots.counters, np.int64(1024)) / 1024
        )
        least_gain = -int(temperature * halvings)
        gain = _replace(sides, slots, rules, most, least_gain)
        slots.counters.spent += 40 * k + 500
        for slot in slots.group:
            if gain >= least_gain:
                kept_values[slot] = slots.values[slot]
                for s in range(2):
                    _copy(sides[s].tiles, kept[s], slot)
            else:
                slots.values[slot] = kept_values[slot]
                changed = False
                for s in range(2):
                    for w in range(sides[s].tiles.shape[1]):
                        changed |= sides[s].tiles[slot, w] != kept[s][slot, w]
                if changed:
                    slots.counters.spent += _lift(sides, slot)
                    for s in range(2):
                        _copy(kept[s], sides[s].tiles, slot)
                    slots.counters.spent += mark(sides, slot, slot, ALL)
        if gain >= least_gain:
            cost -= gain
        if cost < lowest:
            lowest = cost
            for slot in range(k):
                for s in range(2):
                    _copy(sides[s].tiles, best[s], slot)
    return cost, lowest


@subroutine
def _spans_no_zero(sides: Sides, row: int, column: int, slot: int, barred: np.ndarray) -> bool:
    """Span a tile over the uncovered ones that could share one with this cell, until a 0 is in."""
    rows, columns = sides
    for w in range(len(barred)):
        barred[w] = columns.tiles[slot, w] = NONE
    for word in range(len(columns.ones)):
        others = ~columns.zeros[word, column]
        rows.tiles[slot, word] = NONE
        while others:  # each turn clears a bit
            bit = lowest_bit(others)
            others &= others - ONE
            other = 64 * word + bit
            if other >= rows.ones.shape[1]:
                break
            found = NONE
            for w in range(len(barred)):
                bare = rows.ones[w, other] & ~rows.covered[w, other] & ~rows.zeros[w, row]
                columns.tiles[slot, w] |= bare
                found |= bare
            if found:
                rows.tiles[slot, word] |= ONE << np.uint64(bit)
                for w in range(len(barred)):
                    barred[w] |= rows.zeros[w, other]
                    if barred[w] & columns.tiles[slot, w]:
                        return False
    return True


@lean_kernel
def lay_forced(sides: Sides, first: int, stop: int, slot: int, barred: np.ndarray) -> int:
    """Lay tiles that a smallest exact tiling can have, from `slot` on. Returns the next free slot.

    If all the ones that could share a tile with some 1 fit in one tile, no other tile on that 1
    is better (Ene et al., 2008). The uncovered ones of the rows `first` to `stop` are tried.
    """
    rows = sides[0]
    for row in range(first, stop):
        for w in range(len(rows.ones)):
            cells = rows.ones[w, row] & ~rows.covered[w, row]
            while cells:  # each turn clears a bit
                if _spans_no_zero(sides, row, 64 * w + lowest_bit(cells), slot, barred):
                    mark(sides, slot, slot, ALL)
                    slot += 1
                cells &= (cells - ONE) & ~rows.covered[w, row]
    return slot


@lean_kernel
def drop_implied(ones: np.ndarray, zeros: np.ndarray, first: int, stop: int) -> None:
    """Clear in these packed rows the ones of every other row that has all their zeros.

    Any tile on the other row can take this row too, so it covers those ones for nothing.
    """
    for row in range(first, stop):
        for other in range(len(ones)):
            w = 0
            while w < ones.shape[1] and not zeros[row, w] & ~zeros[other, w]:  # to the last word
                w += 1
            if w == ones.shape[1] and other != row:
                for w in range(ones.shape[1]):
                    ones[row, w] &= ~ones[other, w]

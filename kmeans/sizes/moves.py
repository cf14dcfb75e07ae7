"""Loops that know the cheapest row to move from any cluster to any other.

A portion is the part of a row's weight that lies in one cluster. Its key for a move is the rise
in squared distance, which no price changes. Each pair of clusters lists only its few lowest keys,
and only once a path wants them, so memory does not grow with rows x clusters.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...runtime.compiled.loops import part

Array = Any

NARROW = 16  # columns; up to these, the loops give the same digits compiled and interpreted


class Portions(NamedTuple):
    """The first portions are the rows, in order. A portion that has moved on has no mass."""

    row: Array
    home: Array
    mass: Array
    distance: Array
    sibling: Array  # the row's next portion, or -1
    neighbour: Array  # the cluster's next portion, or -1


class Entries(NamedTuple):
    """Linked lists of portions, by ascending key."""

    portion: Array
    key: Array
    following: Array


class Moves(NamedTuple):
    rows: Array  # (n, columns)
    centers: Array  # (k, columns)
    across: Array  # (columns, k): the centers, transposed
    first: Array  # each cluster's first portion
    least: Array  # (k, k): at most the pair's lowest key
    unlisted: Array  # (k, k): at most the lowest key that its list leaves out
    head: Array  # (k, k): the list's first entry
    used: Array  # how many portions and entries there are
    scratch: Array  # one row's distances
    batch: int  # entries in a fresh list


@part
def _distance(rows: Array, row: int, centers: Array, center: int) -> float:
    if rows.shape[1] > NARROW:
        return _long_distance(rows, row, centers, center)
    total = 0.0
    for column in range(rows.shape[1]):
        offset = rows[row, column] - centers[center, column]
        total += offset * offset
    return total


@partial(part, strict=False)  # so that its sum runs on vectors
def _long_distance(rows: Array, row: int, centers: Array, center: int) -> float:
    total = 0.0
    for column in range(rows.shape[1]):
        total += (rows[row, column] - centers[center, column]) ** 2
    return total


@part
def _measure(moves: Moves, row: int) -> None:
    """Fill `scratch`, with the longer loop inside so that it runs on vectors."""
    rows, across, out = moves.rows, moves.across, moves.scratch
    if rows.shape[1] > len(out):
        for center in range(len(out)):
            out[center] = _distance(rows, row, moves.centers, center)
        return
    for center in range(len(out)):
        out[center] = 0
    for column in range(0, rows.shape[1] - 3, 4):  # one at a time, a fit takes a quarter longer
        a, b = rows[row, column], rows[row, column + 1]
        c, d = rows[row, column + 2], rows[row, column + 3]
        for center in range(len(out)):
            p, q = a - across[column, center], b - across[column + 1, center]
            r, s = c - across[column + 2, center], d - across[column + 3, center]
            out[center] += (p * p + q * q) + (r * r + s * s)
    for column in range(rows.shape[1] // 4 * 4, rows.shape[1]):
        value = rows[row, column]
        for center in range(len(out)):
            offset = value - across[column, center]
            out[center] += offset * offset


def place_rows(moves: Moves, portions: Portions, prices: Array, start: int, stop: int) -> None:
    """Put each row where distance plus price is least. Its `home` so far wins a tie."""
    out, least = moves.scratch, moves.least
    for row in range(start, stop):
        _measure(moves, row)
        home = portions.home[row]
        best = out[home] + prices[home]
        for center in range(len(out)):
            if out[center] + prices[center] < best:
                home, best = center, out[center] + prices[center]
        own = out[home]
        for center in range(len(out)):
            least[home, center] = min(least[home, center], out[center] - own)
        portions.home[row], portions.distance[row] = home, own
        portions.neighbour[row], moves.first[home] = moves.first[home], row


@part
def _list_afresh(moves: Moves, portions: Portions, entries: Entries, a: int, b: int) -> None:
    start, count, portion = moves.used[1], 0, moves.first[a]
    keys, unlisted = entries.key, np.inf
    while portion >= 0:
        if portions.mass[portion] > 0:
            key = _distance(moves.rows, portions.row[portion], moves.centers, b)
            key -= portions.distance[portion]
            if key < unlisted:
                at = start + count
                while at > start and keys[at - 1] > key:
                    keys[at], entries.portion[at] = keys[at - 1], entries.portion[at - 1]
                    at -= 1
                keys[at], entries.portion[at] = key, portion
                if count == moves.batch:
                    unlisted = keys[start + count]
                count = min(count + 1, moves.batch)
        portion = portions.neighbour[portion]
    for at in range(start, start + count):
        entries.following[at] = at + 1 if at + 1 < start + count else -1
    moves.head[a, b], moves.unlisted[a, b] = start if count else -1, unlisted
    moves.used[1] += count


@part
def refresh(moves: Moves, portions: Portions, entries: Entries, a: int, b: int) -> None:
    """Make the pair's `head` its cheapest portion, if it has any, and its `least` exact."""
    entry = moves.head[a, b]
    while entry >= 0 and portions.mass[entries.portion[entry]] == 0:
        entry = entries.following[entry]
    moves.head[a, b] = entry
    if entry < 0:
        _list_afresh(moves, portions, entries, a, b)
        entry = moves.head[a, b]
    moves.least[a, b] = entries.key[entry] if entry >= 0 else np.inf


@part
def _enlist(moves: Moves, entries: Entries, portion: int, key: float, a: int, b: int) -> None:
    entry, before, after = moves.used[1], -1, moves.head[a, b]
    while after >= 0 and entries.key[after] < key:
        before, after = after, entries.following[after]
    entries.portion[entry], entries.key[entry], entries.following[entry] = portion, key, after
    if before < 0:
        moves.head[a, b] = entry
    else:
        entries.following[before] = entry
    moves.least[a, b] = min(moves.least[a, b], key)
    moves.used[1] += 1


@part
def move(
    moves: Moves, portions: Portions, entries: Entries, portion: int, b: int, mass: float
) -> None:
    """Move some of a portion's mass to cluster b. This takes up to one portion and k entries."""
    row = twin = portions.row[portion]
    portions.mass[portion] -= mass
    while twin >= 0 and portions.home[twin] != b:
        twin = portions.sibling[twin]
    if twin < 0:
        twin = moves.used[0]
        moves.used[0] += 1
        portions.row[twin], portions.home[twin], portions.mass[twin] = row, b, 0
        portions.sibling[twin], portions.sibling[row] = portions.sibling[row], twin
        portions.neighbour[twin], moves.first[b] = moves.first[b], twin
    if portions.mass[twin] == 0:
        _measure(moves, row)
        own = portions.distance[twin] = moves.scratch[b]
        for other in range(len(moves.scratch)):
            if moves.scratch[other] - own < moves.unlisted[b, other] and other != b:
                _enlist(moves, entries, twin, moves.scratch[other] - own, b, other)
    portions.mass[twin] += mass


def sum_portions(moves: Moves, portions: Portions, sums: Array) -> None:
    """For each cluster, the sums of w·(x-c), w and w·|x-c|², side by side."""
    rows, centers, width = moves.rows, moves.centers, moves.rows.shape[1]
    for portion in range(moves.used[0]):
        row, home, mass = portions.row[portion], portions.home[portion], portions.mass[portion]
        for column in range(width):
            sums[home, column] += mass * (rows[row, column] - centers[home, column])
        sums[home, width] += mass
        sums[home, width + 1] += mass * portions.distance[portion]

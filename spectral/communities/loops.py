"""The three phases of the Leiden algorithm, as loops for `loop_runner`.

Node i's edges are `targets` and `weights` from `starts[i]` to `starts[i + 1]`, and every weight is
positive. `ties` is scratch that holds zeros before and after, and `tied` lists the entries in use.
A node gains `tie - penalty * its volume * the community's volume` by joining a community.
"""

from typing import Any

Array = Any  # flat: an array where compiled, and a memoryview where not

_CLEARLY = 1e-9  # of a node's volume; a smaller gain may be rounding, and would never settle


def move_nodes(
    starts: Array,
    targets: Array,
    weights: Array,
    volumes: Array,
    labels: Array,
    totals: Array,
    counts: Array,
    queue: Array,
    is_queued: Array,
    unused: Array,
    spare: int,
    ties: Array,
    tied: Array,
    penalty: float,
    keeps_count: bool,
) -> None:
    """Move each queued node to its best community, and queue the neighbours that it leaves.

    Each community has `counts` nodes of `totals` volume. The first `spare` of `unused` have none.
    """
    nodes = len(labels)
    head, waiting = 0, nodes
    while waiting:
        node = queue[head]
        head, waiting = (head + 1 if head + 1 < nodes else 0), waiting - 1
        is_queued[node] = False
        own, found = labels[node], 0
        if keeps_count and counts[own] == 1:
            continue
        for edge in range(starts[node], starts[node + 1]):
            other = labels[targets[edge]]
            tied[found] = other
            found += ties[other] == 0
            ties[other] += weights[edge]
        volume = volumes[node]
        price, best = penalty * volume, own
        highest = ties[own] - price * (totals[own] - volume) + _CLEARLY * volume
        for at in range(found):
            other = tied[at]
            gain, ties[other] = ties[other] - price * totals[other], 0.0
            if gain > highest:
                best, highest = other, gain
        if highest < 0 and counts[own] > 1 and not keeps_count:
            spare -= 1
            best = unused[spare]
        if best == own:
            continue
        labels[node] = best
        totals[own], counts[own] = totals[own] - volume, counts[own] - 1
        totals[best], counts[best] = totals[best] + volume, counts[best] + 1
        if counts[own] == 0:
            unused[spare] = own
            spare += 1
        for edge in range(starts[node], starts[node + 1]):
            neighbour = targets[edge]
            if not is_queued[neighbour] and labels[neighbour] != best:
                tail = head + waiting
                queue[tail if tail < nodes else tail - nodes] = neighbour
                is_queued[neighbour], waiting = True, waiting + 1


def refine(
    starts: Array,
    targets: Array,
    weights: Array,
    volumes: Array,
    labels: Array,
    order: Array,
    parts: Array,
    totals: Array,
    is_alone: Array,
    ties: Array,
    tied: Array,
    penalty: float,
) -> None:
    """Let each node that is still alone join the best part of its own community.

    At first each node is a part, whose volume is in `totals`.
    """
    for node in order:
        if not is_alone[node]:
            continue
        own, found = labels[node], 0
        for edge in range(starts[node], starts[node + 1]):
            neighbour = targets[edge]
            if labels[neighbour] == own:
                part = parts[neighbour]
                tied[found] = part
                found += ties[part] == 0
                ties[part] += weights[edge]
        price, best, highest = penalty * volumes[node], node, 0.0
        for at in range(found):
            part = tied[at]
            gain, ties[part] = ties[part] - price * totals[part], 0.0
            if gain > highest:
                best, highest = part, gain
        if best != node:
            parts[node], is_alone[best] = best, False
            totals[best] += volumes[node]


def aggregate(
    starts: Array,
    targets: Array,
    weights: Array,
    parts: Array,
    first_members: Array,
    next_members: Array,
    new_starts: Array,
    new_targets: Array,
    new_weights: Array,
    ties: Array,
) -> None:
    """Fill in the edges between parts. `first_members` starts as -1 for each part."""
    for node in range(len(parts) - 1, -1, -1):
        next_members[node], first_members[parts[node]] = first_members[parts[node]], node
    end = 0
    for part in range(len(first_members)):
        node, ties[part] = first_members[part], 1.0  # so that a part never lists itself
        while node >= 0:
            for edge in range(starts[node], starts[node + 1]):
                other = parts[targets[edge]]
                new_targets[end] = other
                end += ties[other] == 0
                ties[other] += weights[edge]
            node = next_members[node]
        for edge in range(new_starts[part], end):
            new_weights[edge], ties[new_targets[edge]] = ties[new_targets[edge]], 0.0
        new_starts[part + 1], ties[part] = end, 0.0

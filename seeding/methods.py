"""The seeders by name."""

from .baseline import random_rows
from .contract import Seeder
from .greedy import greedy
from .kmeanspp import kmeanspp
from .orss import orss

SEEDERS: dict[str, Seeder] = {
    "kmeans++": kmeanspp,
    "orss": orss,
    "greedy": greedy,
    "random": random_rows,
}

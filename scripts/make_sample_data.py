"""Write the files in sample_data/. All of it is synthetic."""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent.parent / "sample_data"


def write(name: str, header: str, lines: list[str]) -> None:
    (FOLDER / name).write_text("\n".join([header, *lines]) + "\n")


def write_points(name: str, points: np.ndarray) -> None:
    write(name, "x,y", [f"{x:.3f},{y:.3f}" for x, y in points])


def blobs(rng: np.random.Generator) -> np.ndarray:
    centers = np.repeat([[2, 2], [9, 3], [5, 9]], [60, 50, 40], axis=0)
    return rng.permutation(centers + rng.normal(size=centers.shape))


def lines(rng: np.random.Generator) -> np.ndarray:
    return np.c_[rng.uniform(0, 3, 120), np.repeat([1, 2, 3], 40)]


def moons(rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(0, np.pi, 400)
    arcs = np.c_[np.cos(angle), np.sin(angle)]
    arcs[200:] = [1, 0.5] - arcs[200:]
    return arcs + rng.normal(0, 0.05, arcs.shape)


def customers(rng: np.random.Generator) -> list[str]:
    segments = {  # age, income, visits, basket
        "student": (23, 14_000, 30, 18),
        "family": (41, 62_000, 48, 95),
        "professional": (36, 105_000, 12, 55),
        "retired": (69, 33_000, 70, 30),
    }
    rows = []
    for number in rng.choice(90_000, 240, replace=False):
        segment = rng.choice(list(segments))
        age, income, visits, basket = rng.normal(segments[segment], (3, 4_500, 4, 5))
        region = rng.choice(["north", "south", "east", "west"])
        rows.append(
            f"{number:06d},{region},{age:.0f},{income:.0f},{visits:.0f},{basket:.2f},{segment}"
        )
    return rows


if __name__ == "__main__":
    for shape in (blobs, lines, moons):
        write_points(f"{shape.__name__}.csv", shape(np.random.default_rng(0)))
    header = "customer_id,region,age,income,visits,basket,segment"
    write("customers.csv", header, customers(np.random.default_rng(0)))

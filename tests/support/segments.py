"""Small tables as analysts have them, with their true groups."""

import numpy as np
import pandas as pd
from command import ROOT
from sklearn.metrics import adjusted_rand_score

TICKETS = ROOT / "sample_data" / "tickets.csv"
CUSTOMERS = ROOT / "sample_data" / "customers.csv"
STOPS = ROOT / "sample_data" / "stops.csv"


def ari(truth, labels):
    return adjusted_rand_score(truth, np.asarray(labels))


def people(rows=600, seed=0):
    """Three groups that differ in age and visits. Income has by far the largest numbers."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=rows)
    frame = pd.DataFrame(
        {
            "age": rng.normal(np.array([25, 45, 70])[truth], 3).round(1),
            "visits": rng.normal(np.array([20, 60, 25])[truth], 4).round(1),
            "income": rng.normal(np.array([45, 50, 55])[truth] * 1000, 9000).round(),
        }
    )
    return frame, truth


def answers(truth, columns=4, noise=0.1, seed=0):
    """Categories that mostly follow the groups."""
    rng, words = np.random.default_rng(seed), np.array(["red", "green", "blue"])

    def column(shift):
        is_noise = rng.random(len(truth)) < noise
        return words[np.where(is_noise, rng.integers(3, size=len(truth)), (truth + shift) % 3)]

    return pd.DataFrame({f"answer_{chr(97 + shift)}": column(shift) for shift in range(columns)})


def mixed(rows=600, seed=0):
    """Numbers, a skewed amount, categories, an identifier and blanks."""
    frame, truth = people(rows, seed)
    rng = np.random.default_rng(seed + 1)
    frame["spend"] = np.exp(rng.normal(2.0 * truth, 0.5)).round(2)
    frame = frame.join(answers(truth, 3, seed=seed))
    frame = frame.mask(rng.random(frame.shape) < 0.04)
    frame.insert(0, "customer_id", rng.permutation(10 * rows)[:rows] + 100_000)
    return frame, truth

"""Every pair of options works, or is a usage error."""

import itertools

import numpy as np
import pandas as pd
import pytest
from segments import TICKETS, mixed

import kseed

FRAME = mixed(200)[0].assign(
    message=pd.read_csv(TICKETS).message,
    load=np.arange(200) % 3,
    lat=np.linspace(50, 51, 200),
    lon=np.linspace(0, 20, 200) % 1.3,
)
OPTIONS = [
    {"k": "auto"},
    {"k": 1},
    {"text": "message"},
    {"weights": "load"},
    {"describe": ["answer_a", "message", "spend"]},
    {"categories": "all"},
    {"columns": ["lat", "lon"]},
    {"column_weights": {"lat": 2}},
    {"scale": "robust"},
    {"metric": "cosine"},
    {"metric": "haversine"},
    {"missing": "mean"},
    {"outliers": "5%"},
    {"raw": True},
    {"balance": "10%"},
    {"sample": 50},
    {"method": "orss", "refine": "none"},
]


@pytest.mark.parametrize("first", range(len(OPTIONS) - 1), ids=list(map(str, OPTIONS[:-1])))
def test_a_pair_gives_a_model_that_repeats_its_labels(first, tmp_path):
    worked = 0
    for second in itertools.islice(OPTIONS, first + 1, None):
        options = {"k": 3} | OPTIONS[first] | second
        try:
            fit = kseed.fit_kmeans(FRAME, **options)
        except kseed.UsageError:
            continue
        worked += 1
        assert fit.profile()["rows"].sum() == (fit.labels >= 0).sum() > 100, options
        assert np.isfinite(fit.confidence[fit.labels >= 0]).all(), options
        kseed.save_model(fit, tmp_path / "m")
        same = kseed.load_model(tmp_path / "m").assign(FRAME) == fit.labels
        assert same.mean() >= (0.9 if "balance" in options else 1), options
    assert worked

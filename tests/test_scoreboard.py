"""The scoreboard's generated suites, so that a changed constant shows what it cost.

After a change that is worth its cost, store new figures with `benchmarks/scoreboard.py --save`.
"""

import json

import pytest
from scoreboard import BASELINE, RATIOS, measured, scores
from suites import SMALL_SUITES

# Processors round differently, which can tip a close case. Two are allowed for.
MOST_COST, MOST_CASES = 0.002, 2
MOST_AGREEMENT = 0.02


@pytest.mark.parametrize("name", SMALL_SUITES)
def test_quality_is_no_lower_than_the_baseline(name):
    figures, baseline = measured(SMALL_SUITES[name], None), json.loads(BASELINE.read_text())[name]
    assert figures.keys() == baseline.keys()
    for score in scores(figures, baseline):
        allowed = MOST_COST if score.measure in RATIOS else MOST_AGREEMENT
        if score.measure.startswith("same"):  # each case is 0 or 1
            allowed = MOST_CASES / score.cases
        assert score.loss <= allowed, score

"""Draws among many masses go by runs of them."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kseed.seeding.draws import draw


@given(st.integers(20_000, 20_020), st.sampled_from([1e-3, 0.5, 1]), st.integers(0, 99))
def test_they_are_those_of_one_running_sum(count, filled, seed):
    rng = np.random.default_rng(seed)
    masses = rng.lognormal(size=count) * (rng.random(count) < filled)
    masses[-1] = masses.sum() / 10
    marks = np.random.default_rng(seed).random(200) * masses.sum()
    plain = masses.cumsum().searchsorted(marks, side="right")
    assert sorted(draw(masses, np.random.default_rng(seed), 200)) == sorted(plain)

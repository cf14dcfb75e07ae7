"""Names for clusters that a rule says little about: topics and territories."""

from collections import Counter

import numpy as np

from ...geometry.distances import squared_lengths
from ..fit import Fit
from ..wording import rounded

_WINDS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_CENTRAL = 1 / 3  # of the territories' usual distance from the middle


def topic_name(keywords: list[str] | None) -> str:
    return "" if keywords is None else ", ".join(keywords[:3]) or "no words of its own"


def compass_names(fit: Fit) -> dict[int, str]:
    """The way from the middle of all places, and how far it is where several lie that way."""
    space, centers = fit.model.space, fit.model.centers
    middle = fit.sizes @ centers
    middle /= np.linalg.norm(middle) or 1
    east = np.cross([0, 0, 1], middle)
    bearings = np.arctan2(centers @ east, centers @ np.cross(middle, east))
    distances = space.distances(space.restore_cost(squared_lengths(centers - middle)))
    winds = np.take(_WINDS, np.rint(bearings * 4 / np.pi).astype(int), mode="wrap")
    winds[distances <= _CENTRAL * distances.mean() + 1e-3] = "central"
    uses = Counter(winds.tolist())
    return {
        cluster: wind if uses[wind] == 1 else f"{wind}, {rounded(distances[cluster])} km out"
        for cluster, wind in enumerate(winds.tolist())
    }

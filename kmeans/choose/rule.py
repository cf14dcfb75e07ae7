"""The rule for k, which `-k auto`, `-k LOW..HIGH` and `compare` share."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...geometry.directions import have_one_length
from ...geometry.distinct import distinct_rows
from ...geometry.points import Points
from .evidence import Support
from .view import MOST_COMPONENTS

_CLEAR = 0.7  # of distinctness; from 0.6 to 0.75, tables and mixtures score alike
_THRIFT = 0.05  # a power of k; at 0, a row a little far from its clear cluster makes another
_HANDFUL = 10  # segments; with more, silhouettes rise until each kind of row is a cluster
MOST_TOPICS = 128  # more that stand clear are groups of near copies
SILHOUETTE_ROWS = 2000  # its standard error is then about 0.005
_TIE = 0.01  # about how far a small table's silhouettes move without a tenth of its rows
_NAMED = 3  # the choice and two runners-up
_SPECIFIC, _TEXTS_EACH = 8, 15  # topics, and the fewest texts to each for so many to be tried
# Times the lowest silhouette. Sections of news have 1.4 to 1.6, and two of them up to 2.2. Product
# reviews have 1.2 to 1.4, the most where the silhouette only falls from k = 2.
_PEAK, _PEAK_AT_TWO = 1.35, 1.5
_WEAK, _STRONG = 0.25, 0.7  # silhouettes; Kaufman and Rousseeuw see no structure, and a strong one
_NEAR, _FINER = 0.95, 2  # of the best silhouette, and times its k: as good a choice, and finer


class Choice(NamedTuple):
    """`ranked` has the best k and its runners-up. Without `is_backed`, the data is one cloud."""

    ranked: tuple[int, ...]
    is_backed: bool
    is_clear: bool = False


def strongest(supports: Mapping[int, Support]) -> list[int]:
    """The k that beat one cloud, by falling merit."""
    backed = sorted(k for k, support in supports.items() if support.backed)
    return sorted(backed, key=lambda k: -supports[k].merit)


def choose(
    supports: Mapping[int, Support],
    silhouette: Callable[[int], float],
    sample: Points,
    most: int | None = None,
) -> Choice:
    """The k of most merit if its clusters stand clear, and otherwise the best few segments.

    The user may allow up to `most` segments.
    """
    backed = strongest(supports)
    if not backed and 1 in supports:
        return Choice((1,), is_backed=False)
    clear = [k for k in backed if supports[k].distinctness >= _CLEAR]
    topics = are_topics(sample) and max(backed[:1], default=0) <= MOST_TOPICS
    if clear and clear[0] == backed[0] and not topics:
        clear.sort(key=lambda k: -supports[k].merit / k**_THRIFT)
        return Choice(tuple(clear[:_NAMED]), is_backed=True, is_clear=True)
    most = most or (MOST_TOPICS if topics else _HANDFUL)
    scores = {k: silhouette(k) for k in sorted(supports) if 1 < k <= most}
    scores = {k: score for k, score in scores.items() if not math.isnan(score)}
    enough = max(scores.values(), default=0) - (0 if topics else _TIE)  # topics' are all near 0
    chosen = min((k for k in scores if scores[k] >= enough), default=min(supports))
    if sample.are_texts and topics and scores and scores[chosen] < _STRONG:
        chosen = _specific(scores, chosen, len(distinct_rows(sample.rows)[0]))
    ranked = sorted({chosen, *scores}, key=lambda k: -math.inf if k == chosen else -scores[k])
    return Choice(tuple(ranked[:_NAMED]), bool(backed), chosen in clear)


def _specific(scores: Mapping[int, float], best: int, texts: int) -> int:
    """A k for texts, given the one of the `best` silhouette. Specific topics can be gathered later.

    A few broad topics must show as a peak. Otherwise they only part long texts from short ones.
    """
    is_weak = scores[best] < _WEAK  # and more topics would only repeat each other
    most = min(texts / _TEXTS_EACH, math.sqrt(texts / 2) if is_weak else math.inf)
    many = {k: score for k, score in scores.items() if _SPECIFIC <= k <= most}
    if best < _SPECIFIC:
        lowest = min(score for k, score in scores.items() if k <= _SPECIFIC)
        if scores[best] >= (_PEAK_AT_TWO if best == 2 else _PEAK) * lowest:
            return best
    if best < _SPECIFIC or is_weak:
        return max(many, key=many.__getitem__, default=best)
    return max([best, *(k for k in many if k <= _FINER * best and many[k] >= _NEAR * scores[best])])


def are_topics(sample: Points) -> bool:
    """Whether the rows are texts or embeddings: wide directions, not counts, pixels or categories.

    Topics hold ever smaller topics, so their merit rises without end, and there may be dozens.
    """
    if sample.are_texts:
        return True
    if sample.sparse or sample.categories or sample.width <= MOST_COMPONENTS:
        return False
    return bool(sample.rows.min() < 0) and have_one_length(sample.rows)

"""Where a worded answer lies on its scale, in English."""

import re
from typing import NamedTuple

_NO_ANSWER = re.compile(
    r"\b(do ?n.?t know|do not know|can.?t (say|choose)|cannot say|not sure|unsure|no opinion"
    r"|(prefer|rather) not|no (answer|response)|refused|not applicable|do(es)? ?n.?t apply"
    r"|does not apply|unfamiliar|n/a)\b"
)
_MIDDLE = re.compile(r"neither .* n?or .*|neutral|undecided|(about |stayed )?the same|no change")
# How far from the middle a word such as "agree" lies with each of these before it.
_DEGREES = [
    "slightly|a little|a bit|mildly|tend to|lean",
    "somewhat|partly|partially|rather",
    "moderately|fairly",
    "",
    "quite|mostly",
    "very|much|highly",
    "strongly|extremely",
    "completely|totally|very strongly|definitely|entirely",
]
_DENIALS = {"not at all": -7.0, "not very": -1.5, "not so": -1.5, "not too": -1.5, "not": -4.0}
_DEGREE = "|".join(sorted(filter(None, "|".join([*_DEGREES, *_DENIALS]).split("|")), reverse=True))
_GRADED = re.compile(rf"(?:(?P<before>{_DEGREE}) )?(?P<stem>\w+)(?: (?P<after>{_DEGREE}))?")
_NEGATED = re.compile(r"(?:dis|un|in(?!terest|form|volv|clined|fluen)|ir|non)(\w{4,})")
_OPPOSITES = {
    "bad": "good",
    "conservative": "liberal",
    "difficult": "easy",
    "false": "true",
    "hard": "easy",
    "low": "high",
    "negative": "positive",
    "oppose": "support",
    "poor": "good",
    "worse": "better",
}
# Scales whose steps share no word, each from its lowest step.
_LADDERS = [
    "never, almost never|very rarely, rarely|seldom|hardly ever, occasionally, sometimes,"
    " about half the time, often|frequently, very often|very frequently|usually|most of the time,"
    " almost always, always|all the time",
    "never, less often|rarely, yearly|annually|once a year, a few times a year|quarterly,"
    " less than once a month, monthly|once a month, a few times a month|several times a month,"
    " fortnightly, weekly|once a week, a few times a week|several times a week,"
    " daily|every day|once a day, several times a day",
    "terrible|awful, very poor|very bad, poor|bad, below average, fair|average|okay|ok,"
    " above average, good, very good, excellent, outstanding",
    "none, very low, low|mild, medium|moderate|middle|average, high|severe, very high|very severe",
    "not at all|none|none at all, not much|very little, a little|slightly, somewhat|some,"
    " moderately|a moderate amount, quite a bit, a lot|very much|very, a great deal|extremely",
    "definitely not, probably not, might or might not|maybe|possibly, probably|probably yes,"
    " definitely|definitely yes",
]
_STEPS = [
    {word: float(at) for at, step in enumerate(ladder.split(", ")) for word in step.split("|")}
    for ladder in _LADDERS
]


class Scale(NamedTuple):
    """Columns with one `name` have the same scale. Only the order of the `places` has a meaning."""

    name: str
    places: dict[str, float]


def is_no_answer(word: str) -> bool:
    """Whether folded text says that the respondent gives none."""
    return _NO_ANSWER.search(word) is not None


def worded_scale(words: list[str]) -> Scale | None:
    """The scale that has all these folded words, if there is one."""
    for number, steps in enumerate(_STEPS):
        if len(words) > 2 and all(word in steps for word in words):
            return Scale(str(number), {word: steps[word] for word in words})
    places = {word: 0.0 for word in words if _MIDDLE.fullmatch(word)}
    stems = set()
    for word in set(words) - set(places):
        if not (graded := _GRADED.fullmatch(word)):
            return None
        stem, places[word] = _graded(graded["stem"], graded["before"] or graded["after"] or "")
        stems.add(stem)
    has_degrees = len(set(map(abs, places.values()))) > 1  # two opposites are just a category
    return Scale(min(stems), places) if len(stems) == 1 and has_degrees else None


def _graded(word: str, degree: str) -> tuple[str, float]:
    """The positive form of a word, and its place: "very unlikely" is far below 0 of "likely"."""
    negated = _NEGATED.fullmatch(word)
    stem = _OPPOSITES.get(word, negated[1] if negated else word)
    strengths = (at + 1.0 for at, own in enumerate(_DEGREES) if degree in own.split("|"))
    place = _DENIALS.get(degree) or next(strengths)
    return stem, place if stem == word else -place

"""Print every quality suite and the main timings beside the stored baseline."""

import argparse
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import NamedTuple

from suites import SMALL_SUITES, SUITES, Suite

BASELINE = Path(__file__).with_name("baseline.json")
# Cases are dealt to the halves in the order of their names. Tune on the first alone.
HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}
RATIOS = ("cost", "seconds")  # lower is better, and only their ratio to the baseline has a meaning

Figures = dict[str, dict[str, float]]  # by case, then by measure


class Score(NamedTuple):
    """One measure over the cases of a suite. A `loss` above 0 is worse than the baseline."""

    measure: str
    cases: int
    mean: float
    baseline: float
    loss: float
    lowest: str
    worst_change: str


def measured(suite: Suite, data: Path | None, half: slice = slice(None)) -> Figures:
    cases = sorted(suite(data), key=lambda case: case[0])
    return {name: measure() for name, measure in cases[half]}


def scores(figures: Figures, baseline: Figures) -> Iterator[Score]:
    """A case that the baseline lacks is compared with itself."""
    for measure in dict.fromkeys(measure for own in figures.values() for measure in own):
        now = {case: own[measure] for case, own in figures.items() if measure in own}
        before = {case: baseline.get(case, {}).get(measure, now[case]) for case in now}
        if measure in RATIOS:
            ratios = {case: now[case] / before[case] for case in now}
            mean, worst = geometric_mean(ratios.values()), max(ratios, key=ratios.get)
            yield Score(measure, len(now), mean, 1, mean - 1, "", f"{worst}: {ratios[worst]:.4f}")
        else:
            changes = {case: now[case] - before[case] for case in now}
            worst, lowest = min(changes, key=changes.get), min(now, key=now.get)
            mean, usual = fmean(now.values()), fmean(before.values())
            cases = f"{lowest}: {now[lowest]:.2f}", f"{worst}: {changes[worst]:+.2f}"
            yield Score(measure, len(now), mean, usual, usual - mean, *cases)


def main() -> None:
    everything = SUITES | SMALL_SUITES
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(everything)}; all by default")
    parser.add_argument("--held-out", action="store_true", help="add the half that is to report on")
    parser.add_argument("--save", action="store_true", help="store these figures as the baseline")
    parser.add_argument("--baseline", type=Path, default=BASELINE, help="another baseline's file")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(everything):
        parser.error(f"unknown suites: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    stored = json.loads(arguments.baseline.read_text()) if arguments.baseline.exists() else {}
    halves = HALVES if arguments.held_out or arguments.save else {"tuning": HALVES["tuning"]}
    print("| Suite | Half | Measure | Cases | Mean | Baseline | Lowest case | Worst change |")
    print("|---" * 8 + "|")
    for name in arguments.suites or everything:
        found: Figures = {}
        is_split = name in SUITES and name != "timings"
        for half, chosen in (halves if is_split else {"all": slice(None)}).items():
            figures = measured(everything[name], arguments.data, chosen)
            found |= figures
            for score in scores(figures, stored.get(name, {})):
                means = f"{score.mean:.4f}", f"{score.baseline:.4f}"
                cells = name, half, score.measure, score.cases, *means, *score[-2:]
                print(f"| {' | '.join(map(str, cells))} |", flush=True)
        if arguments.save:
            stored[name] = found
            arguments.baseline.write_text(_as_json(stored))


def _as_json(stored: dict[str, Figures]) -> str:
    """With a line for each case, so that a diff shows which ones moved."""

    def line(case: str, figures: dict[str, float]) -> str:
        rounded = {measure: float(f"{value:.6g}") for measure, value in figures.items()}
        return f"  {json.dumps(case)}: {json.dumps(rounded)}"

    blocks = (
        f"{json.dumps(name)}: {{\n"
        + ",\n".join(line(*case) for case in sorted(own.items()))
        + "\n}"
        for name, own in sorted(stored.items())
    )
    return "{\n" + ",\n".join(blocks) + "\n}\n"


if __name__ == "__main__":
    main()

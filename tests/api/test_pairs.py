"""Every pair of options works, or is a usage error."""

import inspect
import itertools

import numpy as np
import pandas as pd
import pytest
from segments import TICKETS, mixed

import kseed
from kseed.api.conflicts import _CONFLICTS
from kseed.cli.commands import kseed as commands

FRAME = mixed(200)[0].assign(
    message=pd.read_csv(TICKETS).message,
    load=np.arange(200) % 3,
    lat=np.linspace(50, 51, 200),
    lon=np.linspace(0, 20, 200) % 1.3,
)
COMMANDS = {"kmeans": kseed.fit_kmeans, "spectral": kseed.fit_spectral}
VALUES = {
    **dict.fromkeys(["restarts", "trials", "sigma", "knn", "max_iter", "min_size", "max_size"], 2),
    **dict.fromkeys(["affinity", "mutual", "transpose", "stability"], True),
    **dict.fromkeys(["balance", "outliers"], "5%"),
    **{"method": "orss", "similarity": "cosine", "metric": "correlation", "scale": "robust"},
    **{"missing": "skip", "categories": "all", "column_weights": {"a": 2}},
}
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


# Every other pair must work. Of the last two, only the data shows that they do not.
REFUSED = {
    frozenset(pair.split())
    for pair in (
        *(f"text {other}" for other in ("categories", "columns", "column_weights", "scale")),
        *("text haversine", "text missing", "scale haversine", "outliers balance"),
        *("outliers method", "balance method", "columns column_weights"),
        "column_weights haversine",
    )
}


def name_of(options):
    name, value = next(iter(options.items()))
    return value if name == "metric" else name


@pytest.mark.parametrize("first", range(len(OPTIONS) - 1), ids=list(map(str, OPTIONS[:-1])))
def test_a_pair_gives_a_model_that_repeats_its_labels(first, tmp_path):
    for second in itertools.islice(OPTIONS, first + 1, None):
        options = {"k": 3} | OPTIONS[first] | second
        if {name_of(OPTIONS[first]), name_of(second)} in REFUSED:
            with pytest.raises(kseed.UsageError):
                kseed.fit_kmeans(FRAME, **options)
            continue
        fit = kseed.fit_kmeans(FRAME, **options)
        assert fit.profile()["rows"].sum() == (fit.labels >= 0).sum() > 100, options
        assert np.isfinite(fit.confidence[fit.labels >= 0]).all(), options
        kseed.save_model(fit, tmp_path / "m")
        same = kseed.load_model(tmp_path / "m").assign(FRAME) == fit.labels
        assert same.mean() >= (0.9 if "balance" in options else 1), options
        if "balance" in options:
            loads = np.bincount(fit.labels + 1, FRAME.load if "weights" in options else None)[1:]
            assert loads == pytest.approx(loads.mean(), rel=0.1 + 1e-9), options


def conflicts():
    """Each conflict of the table that Python can state, with values for its options."""
    for first, others, _ in _CONFLICTS:
        for other in others:
            options = {own.name: own.value or VALUES.get(own.name, "a") for own in (first, other)}
            for command, function in COMMANDS.items():
                is_known = command == "spectral" or first.value != "precomputed"
                if is_known and options.keys() <= inspect.signature(function).parameters.keys():
                    yield pytest.param(command, options, id=f"{command} {options}")
                    break


@pytest.mark.parametrize(("command", "options"), list(conflicts()))
def test_python_and_the_command_refuse_the_same(command, options):
    words = [command, "--max-size=9" if command == "kmeans" else "-k2"]
    for name, value in options.items():
        flag = "-k" if name == "k" else f"--{name.replace('_', '-')}"
        words += (
            [flag] if value is True else [flag, "a=2" if isinstance(value, dict) else str(value)]
        )
    with pytest.raises(kseed.UsageError, match="does not go with") as in_python:
        COMMANDS[command](FRAME, **options | ({"max_size": 9} if command == "kmeans" else {}))
    with pytest.raises(kseed.UsageError) as in_shell:
        commands.main(words, standalone_mode=False)
    assert str(in_shell.value) == str(in_python.value)
    assert "--" not in str(in_python.value)
    assert "--" in in_shell.value.note.for_command()


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="unexpected keyword argument 'outliers'"):
        kseed.fit_spectral(FRAME, 2, outliers="none")

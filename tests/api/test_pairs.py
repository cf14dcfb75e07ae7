"""Each pair of options finds the known groups and keeps both promises, or is listed as refused."""

import inspect
import itertools

import numpy as np
import pandas as pd
import pytest
from databases import sqlite
from segments import answers, ari
from texts import TOPICS

import kseed
from kseed.api.conflicts import _CONFLICTS
from kseed.cli.commands import kseed as commands

TRUTH = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [46, 40, 34]))


def customers():
    """The three groups show in the numbers, their directions, the words and the places alike."""
    rng = np.random.default_rng(0)

    def around(means, spread):
        return rng.normal(np.array(means)[TRUTH], spread).round(3)

    def words(count):
        return [" ".join(rng.choice(TOPICS[own].split()[:8], count, False)) for own in TRUTH]

    frame = pd.DataFrame(
        {
            "customer_id": [f"C{number}" for number in rng.permutation(len(TRUTH))],
            "age": around([25, 45, 70], 1.5),
            "visits": around([20, 90, 52], 1.5),
            "spend": around([90, 30, 15], 1.5),
            "lat": around([50, 51, 52], 0.05),
            "lon": around([4, 7, 5], 0.05),
            "load": around([1.5, 1.3, 1.7], 0.02),
            "subject": words(4),
            "message": words(5),
        }
    ).join(answers(TRUTH, 2, noise=0))
    frame.loc[BLANK, "visits"] = np.nan
    return frame


BLANK = list(TRUTH).index(2)  # the one row with a blank, whose value is near the mean
FRAME = customers()
LOG = pd.concat([FRAME, FRAME]).assign(amount=np.tile(FRAME.spend, 2) + np.arange(240) % 7)

SHARED = {
    "per": {"per": "customer_id"},
    "text": {"text": "message"},
    "texts": {"text": ["subject", "message"], "stop_words": ["invoice"]},
    "weights": {"weights": "load"},
    "describe": {"describe": ["answer_a", "subject", "age"]},
    "categories": {"categories": "all"},
    "columns": {"columns": ["lat", "lon"]},
    "column_weights": {"column_weights": {"spend": 2}},
    "scale": {"scale": "robust"},
    "cosine": {"metric": "cosine"},
    "haversine": {"metric": "haversine"},
    "mean": {"missing": "mean"},
    "skip": {"missing": "skip"},
    "raw": {"raw": True},
}
KS = {"auto": {"k": "auto"}, "range": {"k": range(2, 6)}, "one": {"k": 1}}
OPTIONS = {
    "kmeans": SHARED
    | KS
    | {
        "groups": {"groups": 2},
        "outliers": {"outliers": "5%"},
        "balance": {"balance": "10%"},
        "max_size": {"max_size": 0},  # set by `joined`, as it depends on the weights
        "sample": {"sample": 50},
        "seeds": {"method": "orss", "refine": "none"},
    },
    "spectral": SHARED | {"estimated": {"k": None}, "groups": {"groups": 2}, "knn": {"knn": 12}},
    "density": SHARED | {"within": {"within": 0}, "min_size": {"min_size": 15}},
}
LIMITS = {"balance", "max_size"}
FITS = {"kmeans": kseed.fit_kmeans, "spectral": kseed.fit_spectral, "density": kseed.fit_density}


def pairs(firsts, seconds):
    return {frozenset(pair) for pair in itertools.product(firsts.split(), seconds.split())}


# Every other pair must work.
REFUSED = {
    *pairs("text texts", "categories columns column_weights scale haversine mean"),
    *pairs("haversine", "scale"),
    *pairs("seeds", "outliers balance max_size"),
    *pairs("outliers", "balance max_size"),
    *pairs("one", "groups"),
    *pairs("column_weights", "columns haversine within"),  # which leave the weighted column out
}


def joined(command, *names):
    """The input, and the keywords of these options."""
    options = {} if command == "density" else {"k": 3}
    for name in names:
        options |= OPTIONS[command][name]
    if "max_size" in options:
        options["max_size"] = (64 if "weights" in options else 43) * (3 if "one" in names else 1)
    if "within" in options:
        is_angle = "text" in options or "cosine" in names
        options["within"] = 0.45 if "text" in options else 0.002 if is_angle else 20
        options["within"] = 0.7 if "scale" in names else options["within"]
    return LOG if "per" in options else FRAME, options


def check_groups_are_found(fit, names):
    assert len(fit.labels) == len(TRUTH)
    has_label = fit.labels >= 0
    assert has_label.mean() >= (0.9 if "outliers" in names else 0.95)
    if isinstance(fit, kseed.DensityClustering) and "text" in names and "within" not in names:
        # So few words leave gaps within a topic, but no cluster may mix topics.
        assert (
            fit.k <= 4
            and len(set(zip(fit.labels[has_label], TRUTH[has_label], strict=True))) == fit.k
        )
        return
    assert fit.k == (1 if "one" in names else 3)
    if fit.k > 1:  # limits move a few rows
        least = 0.7 if names & LIMITS else 0.97
        assert ari(TRUTH[has_label], fit.labels[has_label]) >= least


def check_promises(fit, names, options):
    """What each option says that it does."""
    profile, weights = fit.profile(), FRAME.load if "weights" in names else None
    loads = np.bincount(fit.labels + 1, weights)[1:]
    assert profile["rows"].tolist() == np.bincount(fit.labels + 1)[1:].tolist()
    assert fit.labels[fit.picks].tolist() == list(range(fit.k))
    assert np.isfinite(fit.distance[fit.labels >= 0]).all()
    assert loads.max() <= options.get("max_size", np.inf)
    if "balance" in names:
        assert loads == pytest.approx(loads.mean(), rel=0.1 + 1e-9)
    if "outliers" in names:
        assert 4 <= fit.outlier_rows <= 8
    if "groups" in names:
        assert set(fit.group_of(np.arange(3))) == {0, 1}
    if "per" in names:
        assert fit.rolled_up.customer_id.tolist() == FRAME.customer_id.tolist()
    if "skip" in names:
        assert (fit.labels[BLANK] < 0) == ("visits" in fit.columns)
    if "mean" in names:
        assert fit.filled_cells == ("visits" in fit.columns)
    if "describe" in names:
        assert "age" not in fit.columns
        assert all(own.described for own in fit.findings.profiles())
    if "texts" in names:
        assert not any("invoice" in " ".join(own.keywords) for own in fit.findings.profiles())
    if names & {"columns", "haversine"}:
        assert list(fit.columns) == ["lat", "lon"]


def check_query(model, data, labels, has_query, on_borders=0):
    if not has_query:
        with pytest.raises(kseed.DataError, match="SQL cannot express"):
            model.sql()
        return
    found = sqlite(data, "data", model.sql(dialect="sqlite")).set_index("customer_id")
    assert (found.cluster[FRAME.customer_id] != labels).sum() <= on_borders


def saved(fit, folder):
    kseed.save_model(fit, folder / "model")
    return kseed.load_model(folder / "model")


def all_pairs():
    for command, table in OPTIONS.items():
        for first, second in itertools.combinations(table, 2):
            if not table[first].keys() & table[second].keys():
                yield command, first, second


@pytest.mark.parametrize(("command", "first", "second"), list(all_pairs()))
def test_a_pair_works_or_is_refused(command, first, second, tmp_path):
    names, (data, options) = {first, second}, joined(command, first, second)
    if names in REFUSED:
        with pytest.raises(kseed.UsageError) as refusal:
            FITS[command](data, **options)
        assert any(keyword in str(refusal.value) for keyword in OPTIONS[command][second]) or (
            "column_weights" in str(refusal.value)
        )
        return
    fit = FITS[command](data, **options)
    check_groups_are_found(fit, names)
    check_promises(fit, names, options)
    model = saved(fit, tmp_path)
    labels = model.assign(data)
    on_borders = fit.k if names & LIMITS else 0
    assert (labels != fit.labels).sum() <= on_borders
    check_query(model, data, labels, command == "kmeans" and "text" not in options, on_borders)


def edited(fit, folder):
    return saved(saved(fit, folder).edit({0: "First", 1: "Rest"}, [range(1, fit.k)]), folder)


@pytest.mark.parametrize(
    ("command", "name"), [(c, name) for c in OPTIONS for name in OPTIONS[c] if name != "one"]
)
def test_an_edited_model_keeps_its_option(command, name, tmp_path):
    data, options = joined(command, name)
    fit = FITS[command](data, **options)
    model, merged = edited(fit, tmp_path), np.minimum(fit.assign(data), 1)
    assert (model.assign(data) == merged).all()
    check_query(model, data, merged, command == "kmeans" and "text" not in options, name in LIMITS)
    if command != "kmeans":
        with pytest.raises(kseed.UsageError, match="needs a model of k-means"):
            kseed.fit_kmeans(data, init=model)
        return
    refit = kseed.fit_kmeans(data, init=model)
    assert refit.columns == fit.columns
    assert (refit.labels == np.minimum(fit.labels, 1)).mean() >= 0.97
    assert refit.profile()["name"].tolist() == ["First", "Rest"]
    assert refit.labels[refit.picks].tolist() == [0, 1]
    assert saved(refit, tmp_path).names == model.names


# A refit has the model's columns, and starts from its centers.
NOT_IN_A_REFIT = {*SHARED, *KS, "seeds"} - {"weights", "describe"}


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("name", OPTIONS["kmeans"])
def test_a_refit_takes_a_new_option_or_refuses_it(name, is_edited, tmp_path):
    fit = kseed.fit_kmeans(FRAME, 3)
    model = edited(fit, tmp_path) if is_edited else saved(fit, tmp_path)
    data, options = joined("kmeans", name)
    options = {"describe": ["subject"]} if name == "describe" else options
    if name in NOT_IN_A_REFIT:
        with pytest.raises(kseed.UsageError, match=r"init|refit"):
            kseed.fit_kmeans(data, init=model, **options)
        return
    refit = kseed.fit_kmeans(data, init=model, **options)
    assert (refit.labels == model.assign(data)).mean() >= 0.9
    assert saved(refit, tmp_path).names == model.names
    assert refit.moves.trace() == ((refit.labels == model.assign(data)) & (refit.labels >= 0)).sum()
    if not is_edited:
        check_promises(refit, {name} - {"describe"}, options)


COMMANDS = {"kmeans": kseed.fit_kmeans, "spectral": kseed.fit_spectral}
VALUES = {
    **dict.fromkeys(["restarts", "trials", "sigma", "knn", "max_iter", "min_size", "max_size"], 2),
    **dict.fromkeys(["affinity", "mutual", "transpose", "stability"], True),
    **dict.fromkeys(["balance", "outliers"], "5%"),
    **{"method": "orss", "similarity": "cosine", "metric": "correlation", "scale": "robust"},
    **{"missing": "skip", "categories": "all", "column_weights": {"a": 2}},
}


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
def test_python_and_the_command_refuse_the_same(command, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").write_text("1,2\n")  # the command looks whether --init is a model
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

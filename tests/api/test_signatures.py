"""Commands, functions and estimators take the same options."""

import inspect
import pydoc

import pytest

import kseed
from kseed.cli.commands import kseed as commands

ABOUT_FILES = {"file", "header", "delimiter", "decimal", "encoding", "sheet", "truth"}
ABOUT_FILES |= {"memory", "workers", "scheduler", "quiet", "verbose", "json"}
ABOUT_FILES |= {
    "labels",
    "picks",
    "out",
    "centers",
    "model",
    "plot",
    "embedding",
    "report",
    "distance",
    "confidence",
}
ABOUT_TABLES = {
    "per",
    "columns",
    "exclude",
    "weights",
    "missing",
    "affinity",
    "describe",
    "categories",
    "na",
}
ABOUT_TABLES |= {"column_weights", "text", "embed", "embed_model", "transpose", "raw", "stability"}
ABOUT_TABLES |= {"stop_words", "embed_cache", "groups"}


def keywords(function):
    parameters = inspect.signature(function).parameters
    return {name: found.default for name, found in parameters.items() if name != "X"}


@pytest.mark.parametrize(
    ("command", "function"),
    [
        ("seed", kseed.fit_kmeans),
        ("kmeans", kseed.fit_kmeans),
        ("spectral", kseed.fit_spectral),
        ("density", kseed.fit_density),
        ("compare", kseed.compare),
    ],
)
def test_each_option_is_a_keyword(command, function):
    options = {option.name for option in commands.commands[command].params if option.expose_value}
    assert options - ABOUT_FILES == set(keywords(function)) - {"tol"}


@pytest.mark.parametrize(
    ("estimator", "function"),
    [(kseed.KMeans, kseed.fit_kmeans), (kseed.Spectral, kseed.fit_spectral)],
)
def test_an_estimator_has_its_functions_keywords_and_defaults(estimator, function):
    wanted = {name: v for name, v in keywords(function).items() if name not in {"k", *ABOUT_TABLES}}
    if "refine" in wanted:
        wanted["refine"] = None  # it follows from `init`
    assert wanted.items() <= keywords(estimator).items()


def test_seeding_alone_takes_a_subset_of_the_fit():
    assert (keywords(kseed.choose_seeds) | {"k": None}).items() <= keywords(
        kseed.fit_kmeans
    ).items()


@pytest.mark.parametrize("name", ["fit_kmeans", "fit_spectral", "choose_seeds", "compare"])
def test_help_explains_the_shared_keywords(name):
    text = pydoc.render_doc(getattr(kseed, name), renderer=pydoc.plaintext)
    assert "raw: bool = False" in text
    assert "raw: Take a table as it is" in text

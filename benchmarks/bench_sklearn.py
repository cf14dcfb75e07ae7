"""scikit-learn's own tests of `KMeans`, run from its installed package against our class."""

import contextlib
import inspect
import io
import os
from collections import Counter
from pathlib import Path

import pytest
import sklearn.cluster
from timing import print_table

import kseed


class Outcomes:
    """A pytest plugin that keeps the tests which use `KMeans`, and notes those that fail."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.failed: set[str] = set()

    def pytest_collection_modifyitems(self, items: list) -> None:
        items[:] = filter(uses_kmeans, items)
        self.names = [item.name for item in items]

    def pytest_runtest_logreport(self, report) -> None:
        if not report.passed:
            self.failed.add(report.nodeid.partition("::")[2])


def uses_kmeans(item) -> bool:
    given = list(item.callspec.params.values()) if hasattr(item, "callspec") else []
    if classes := [value for value in given if inspect.isclass(value) and hasattr(value, "fit")]:
        return kseed.KMeans in classes
    return "KMeans" in item.function.__code__.co_names


def run(data: Path) -> None:
    outcomes, theirs = Outcomes(), sklearn.cluster.KMeans
    tests = Path(sklearn.cluster.__file__).parent / "tests" / "test_k_means.py"
    options = [str(tests), "-c", "/dev/null", f"--rootdir={tests.parents[2]}", "-pno:cacheprovider"]
    os.environ["SKLEARN_RUN_FLOAT32_TESTS"] = "1"  # or else some are skipped
    sklearn.cluster.KMeans = kseed.KMeans
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            pytest.main(options, [outcomes])
    finally:
        sklearn.cluster.KMeans = theirs
    total, failed = len(outcomes.names), Counter(n.partition("[")[0] for n in outcomes.failed)
    print_table(
        f"scikit-learn {sklearn.__version__}: {total - failed.total()} of {total} tests pass",
        ["failing test", "cases"],
        sorted(failed.items()),
    )

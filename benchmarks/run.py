"""Time kseed beside its peers, and print the tables of docs/benchmarks.md."""

import argparse
import compileall
import warnings
from importlib import import_module
from pathlib import Path

TOPICS = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data, with sets/NAME.npz")
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"unknown topics: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")  # the peers' warnings would break up the tables
    for package in Path(__file__).parent.parent.glob("*/__init__.py"):
        compileall.compile_dir(package.parent, quiet=1)  # as an install does
    for topic in arguments.topics or TOPICS:
        import_module(f"bench_{topic}").run(arguments.data)

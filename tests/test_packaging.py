"""The wheel holds the whole package, and its commands run outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = "from setuptools import build_meta; build_meta.build_wheel('dist')"
COMMAND = "import kseed.cli.main as cli; assert 'unpacked' in cli.__file__; cli.main()"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    skipped = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "venv")
    source = shutil.copytree(ROOT, folder / "source", ignore=skipped)
    subprocess.run([sys.executable, "-c", BUILD], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(folder / "unpacked")
    return folder / "unpacked"


def test_the_wheel_has_every_module_under_one_name(unpacked):
    nested = (file for top in ROOT.glob("*/__init__.py") for file in top.parent.rglob("*.py"))
    expected = {file.relative_to(ROOT) for file in [*ROOT.glob("*.py"), *nested]}
    shipped = {file.relative_to(unpacked / "kseed") for file in unpacked.rglob("*.py")}
    assert shipped == expected
    assert (unpacked / "kseed" / "py.typed").exists()


@pytest.mark.parametrize(
    "arguments", ["seed kseed/sample_data/blobs.csv -k 3", "spectral --sigma 2"]
)
def test_the_commands_run_from_the_wheel(unpacked, arguments):
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, *arguments.split()],
        cwd=unpacked,
        env=os.environ | {"PYTHONPATH": str(unpacked)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "3 clusters" in done.stderr

"""The examples in the docs and in `--help` run as they stand."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from command import BLOBS, KSEED, ROOT, run

from kseed.cli.commands import kseed

RUNNERS = {"sh": ["bash", "-eo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def examples_on(page):
    """Blocks marked `console`, which install or test kseed itself, are left out."""
    return re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples_on(page)], ids=lambda p: p.stem
)
def test_each_example_on_a_page_runs(page):
    for folder in ("sample_data", "docs"):
        Path(folder).symlink_to(ROOT / folder)
    path = {"PATH": f"{Path(KSEED).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in examples_on(page):
        if "| jq" not in code or shutil.which("jq"):
            done = subprocess.run(
                [*RUNNERS[language], code], capture_output=True, env=os.environ | path
            )
            assert done.returncode == 0, f"{code}\n{done.stderr.decode()}"


def test_each_example_in_the_help_runs():
    shutil.copy(BLOBS, "data.csv")
    shutil.copy(BLOBS.with_name("tickets.csv"), ".")
    shutil.copy(BLOBS.with_name("stops.csv"), "calls.csv")
    Path("edges.csv").write_text("from,to\na,b\nb,c\nc,a\nc,d\n")
    for command in (kseed, *kseed.commands.values()):
        examples = command.help.partition("Examples:")[2].strip().splitlines()
        assert examples
        for example in examples:
            run(*shlex.split(example.partition(">")[0])[1:])

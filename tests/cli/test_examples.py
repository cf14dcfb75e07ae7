"""The examples in the docs and in `--help` run as they stand, and the docs' links resolve."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from command import BLOBS, KSEED, ROOT, posix, run

from kseed.cli.commands import kseed

RUNNERS = {"sh": ["bash", "-eo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks_on(page):
    """Each block's mark and text. docs/methods/architecture.md says what the marks mean."""
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    assert {mark for mark, _ in blocks} <= {*RUNNERS, "output", "output varies", "console", "text"}
    return blocks


def prose_on(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def printed_by(language, code):
    env = {"PATH": f"{Path(KSEED).parent}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "80"}
    done = subprocess.run(
        [*RUNNERS[language], code],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | env,
        encoding="utf-8",
    )
    assert done.returncode == 0, f"{code}\n{done.stdout}"
    return done.stdout


def check_output(pasted, printed, varies):
    left = (line.split() for line in printed.splitlines())
    for line in pasted.splitlines():
        if line.strip() not in ("", "...") and not (varies and re.search(r"\d", line)):
            assert line.split() in left, f"The page has\n{line}\nbut the output is\n{printed}"


@posix
@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_each_example_on_a_page_runs_and_prints_what_the_page_shows(page):
    for folder in ("sample_data", "docs"):
        Path(folder).symlink_to(ROOT / folder)
    printed = ""
    for mark, text in blocks_on(page):
        if mark in RUNNERS:
            can_run = "| jq" not in text or shutil.which("jq")
            printed = printed_by(mark, text) if can_run else None
        elif mark.startswith("output") and printed is not None:
            check_output(text, printed, varies=mark.endswith("varies"))


def anchors_on(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_on(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_link_leads_somewhere_and_each_page_is_linked():
    broken, linked = [], {ROOT / "README.md"}
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose_on(page)):
            path, _, anchor = link.partition("#")
            target = Path(os.path.normpath(page.parent / path)) if path else page
            if not target.exists() or (anchor and anchor not in anchors_on(target)):
                broken.append(f"{name_of(page)}: {link}")
            if path:
                linked.add(target)
    assert not broken
    assert not set(PAGES) - linked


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

"""Runs the installed command as a user would, and makes small inputs for it."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

KSEED = str(Path(sysconfig.get_path("scripts"), "kseed"))
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, signals or resource limits")
no_wine = pytest.mark.skipif("WINEPREFIX" in os.environ, reason="Wine 8 cannot load its library")
ROOT = Path(__file__).parents[2]
BLOBS = ROOT / "sample_data" / "blobs.csv"
TRIANGLE = [[0, 0], [10, 0], [0, 10]]


class Outcome(NamedTuple):
    out: str
    err: str

    @property
    def labels(self):
        return np.array(self.out.split(), dtype=int)

    @property
    def report(self):
        return json.loads(self.out, parse_constant=_refuse)


def run(*words, code=0, stdin=None, env=None):
    feed = {"stdin": subprocess.DEVNULL} if stdin is None else {"input": stdin}
    done = subprocess.run(
        [KSEED, *map(str, words)], capture_output=True, env=os.environ | (env or {}), **feed
    )
    messages = done.stderr.decode(errors="replace").replace(os.linesep, "\n")
    outcome = Outcome(done.stdout.decode(), messages)
    assert done.returncode == code, outcome.err
    assert not any(sign in outcome.err for sign in ("Traceback", "a fault in kseed", "Warning"))
    return outcome


def run_on_terminal(*words, env=None):
    """All that a terminal on the three standard streams would show."""
    pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminals of this kind")

    screen, line = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | (env or {})
    with subprocess.Popen([KSEED, *words], stdin=line, stdout=line, stderr=line, env=environment):
        os.close(line)
        shown = b""
        try:
            while piece := os.read(screen, 4096):
                shown += piece
        except OSError:  # Linux reports the other side's close as an error
            pass
    os.close(screen)
    return shown.decode()


def blobs(centers, sizes, spreads=1.0, seed=0):
    """Rows around each center, and the center of each row."""
    centers = np.asarray(centers, float)
    truth = np.repeat(np.arange(len(centers)), sizes)
    noise = np.random.default_rng(seed).normal(size=(len(truth), centers.shape[1]))
    return centers[truth] + np.broadcast_to(spreads, len(centers))[truth, None] * noise, truth


def save_csv(name, header, X):
    rows = [header, *(",".join(map(str, row)) for row in np.asarray(X).tolist())]
    Path(name).write_text("\n".join(rows) + "\n", encoding="utf-8", newline="")
    return name


def save_npy(name, X):
    np.save(name, X)
    return name


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")

"""k-means past memory and on Dask.

It needs about 13 GB of memory and 11 GB of temporary disk.
"""

import json
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import dask.array
import numpy as np
from dask_ml.cluster import KMeans
from distributed import Client
from timing import KSEED, best_time, print_table, process_cost
from workloads import cost_of, mixture

import kseed

K, WIDTH, PARTS = 100, 16, 20
PATIENCE = 900  # seconds for dask-ml


def sorted_rows(rows):
    """Blocks of a mixture's rows, one cluster after another, so that no part shows them all."""
    X, truth = mixture(200_000, WIDTH, K)
    rng = np.random.default_rng(0)
    for label, size in enumerate(rng.multinomial(rows, np.bincount(truth) / len(truth))):
        if size:
            own = X[truth == label]
            yield own.mean(axis=0) + own.std(axis=0).mean() * rng.standard_normal((size, WIDTH))


def save_sorted(path, rows):
    with path.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (rows, WIDTH)}
        np.lib.format.write_array_header_1_0(file, header)
        for block in sorted_rows(rows):
            block.tofile(file)
    return path


def save_parts(folder, rows, count):
    folder.mkdir()
    X = np.concatenate(list(sorted_rows(rows)))
    for number, part in enumerate(np.array_split(X, count)):
        np.save(folder / f"{number:04}.npy", part)
    return X


def measured(path, *options):
    """Seconds, the largest process's peak memory in MB, and the cost of one whole command."""
    with tempfile.NamedTemporaryFile() as report:
        command = [KSEED, "kmeans", path, "-k", str(K), "--json", "--labels", "/dev/null", *options]
        seconds, peak = process_cost(["sh", "-c", 'exec "$@" >"$0"', report.name, *command], 1)
        return seconds, peak, json.load(report)["cost"]


def streaming(scratch, gigabytes=8, budget="1GB"):
    path = save_sorted(scratch / "large.npy", int(gigabytes * 1e9 / 8 / WIDTH))
    whole, streamed = measured(path, "--memory", "1TB"), measured(path, "--memory", budget)
    path.unlink()
    for name, (seconds, peak, cost) in {
        "in memory": whole,
        f"`--memory {budget}`": streamed,
    }.items():
        yield name, seconds, seconds / whole[0], f"{peak:,.0f}", f"{cost / whole[2] - 1:+.3%}"


def agreement(scratch):
    X = save_parts(folder := scratch / "agreement", 1_000_000, PARTS)
    np.save(init := scratch / "init.npy", X[:: len(X) // K])

    def fit(*options):
        centers = scratch / "centers.npy"
        command = [KSEED, "kmeans", folder, "--init", init, "--centers", centers, "-q", *options]
        return subprocess.check_output(command), np.load(centers)

    for refine in ("kmeans2", "swap"):
        labels, centers = fit("--refine", refine)
        for way in ("--memory 400MB", "--workers 2"):
            found, moved = fit("--refine", refine, *way.split())
            yield (
                f"`--refine {refine} {way}`",
                float(np.abs(moved - centers).max()),
                found == labels,
            )


def give_up(*_):
    raise KeyboardInterrupt  # Dask would swallow a TimeoutError as one of its own


def against_dask_ml(scratch):
    for rows in (200_000, 10_000_000):
        for name, *figures in on_two_workers(scratch / str(rows), rows):
            yield f"{rows:,}", name, *figures


def on_two_workers(folder, rows):
    """Both get the same running cluster and the same Dask array, held in the workers' memory."""
    X = save_parts(folder, rows, PARTS)
    in_memory = kseed.fit_kmeans(X, K).cost
    seconds, _, cost = measured(folder, "--workers", "2")
    yield "`kseed kmeans --workers 2`", seconds, "", f"{cost / in_memory - 1:+.3%}"
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, **local):
        chunks = [dask.delayed(np.load)(path) for path in sorted(folder.iterdir())]
        shape = (rows // PARTS, WIDTH)
        parts = dask.array.concatenate([dask.array.from_delayed(c, shape, float) for c in chunks])
        (parts := parts.persist()).sum().compute()
        ours, fit = best_time(lambda: kseed.fit_kmeans(parts, K).centers, repeats=1)
        yield "`fit_kmeans`", ours, 1.0, f"{cost_of(X, fit) / in_memory - 1:+.3%}"
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(PATIENCE)
        try:
            peer, fit = best_time(lambda: KMeans(K, random_state=0).fit(parts), repeats=1)
        except KeyboardInterrupt:
            yield "dask-ml", f"over {PATIENCE}", f"over {PATIENCE / ours:.0f}", "not finished"
            return
        signal.alarm(0)
        excess = cost_of(X, fit.cluster_centers_) / in_memory - 1
        yield "dask-ml", peer, peer / ours, f"{excess:+.3%}"


def growth(scratch, sizes=(2_000_000, 20_000_000, 60_000_000)):
    for rows in sizes:
        save_parts(folder := scratch / f"rows{rows}", rows, rows // 500_000)
        for way in ("--memory 500MB", "--workers 2"):
            yield f"`{way}`", f"{rows:,}", *driver_cost([folder, "-k", str(K), *way.split()])


def driver_cost(words):
    """Seconds and the peak memory in MB of the command's own process, without its workers."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([KSEED, "kmeans", *words, "-q"], stdout=subprocess.DEVNULL) as driver:
        while driver.poll() is None:
            status = Path(f"/proc/{driver.pid}/status").read_text().partition("VmHWM:")[2]
            peak = int(status.split()[0]) if status else peak
            time.sleep(0.02)
    assert driver.returncode == 0
    return time.perf_counter() - start, round(peak * 1024 / 1e6)


def run(data: Path) -> None:
    tables = {
        "An 8 GB NPY file of sorted rows, 62.5M x 16, k=100": (
            streaming,
            ["run", "seconds", "time over in memory", "peak MB", "cost over in memory"],
        ),
        "The same `--init` on 1M x 16 in sorted parts, against the run in memory": (
            agreement,
            ["run", "largest difference in centers", "same labels"],
        ),
        "16 columns in sorted parts, k=100, two workers": (
            against_dask_ml,
            ["rows", "run", "seconds", "time over `fit_kmeans`", "cost over in memory"],
        ),
        "More rows, 16 columns, k=100": (
            growth,
            ["run", "rows", "seconds", "driver's peak MB"],
        ),
    }
    for title, (rows, header) in tables.items():
        with tempfile.TemporaryDirectory() as scratch:
            print_table(title, header, rows(Path(scratch)))

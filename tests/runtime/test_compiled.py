"""The traps of Numba's cache and threads, each on a tiny kernel in processes of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kseed.runtime
from kseed.runtime.compiled import jit as compiled
from kseed.runtime.compiled import readiness, simd_ir

MAIN = """
import sys
import numpy as np
from toy.geometry.kernels.outer import total
print(total(np.arange(4, dtype=sys.argv[1])))
"""
OUTER = """
from ...runtime.compiled.jit import kernel
from .inner import term
@kernel
def total(values):
    result = 0.0
    for value in values:
        result += term(value)
    return result
"""
INNER = """
from ...runtime.compiled.jit import subroutine
@subroutine
def term(value):
    return value * 2
"""


@pytest.fixture
def toy(tmp_path):
    folder = tmp_path / "toy" / "geometry" / "kernels"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    sources = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(kseed.runtime.__file__).parent, tmp_path / "toy/runtime", ignore=sources)
    (folder / "outer.py").write_text(OUTER)
    (folder / "inner.py").write_text(INNER)
    return folder


def start(toy, dtype="f8", **variables):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-c", MAIN, dtype]
    return subprocess.Popen(
        command, cwd=toy.parents[2], env=environment, stdout=subprocess.PIPE, text=True
    )


def result(process):
    return float(process.communicate(timeout=120)[0])


def test_first_runs_at_once_keep_their_signatures_apart(toy):
    dtypes = ["f8", "i8"]
    for _ in range(2):
        assert [result(run) for run in [start(toy, dtype) for dtype in dtypes]] == [12, 12]
    assert len(list(toy.rglob("*.nbi"))) == len(dtypes)


def test_a_truncated_cache_is_rebuilt(toy):
    result(start(toy))
    for pattern in ("*.nbi", "*.nbc"):
        (file,) = toy.rglob(pattern)
        file.write_bytes(file.read_bytes()[:30])
        assert result(start(toy)) == 12
        assert file.stat().st_size > 30


def test_an_edit_to_a_subroutine_in_another_file_is_seen(toy):
    result(start(toy))
    (toy / "inner.py").write_text(INNER.replace("* 2", "* 10"))
    assert result(start(toy)) == 60


def test_no_writable_cache(toy):
    blocked = toy / "__pycache__"
    blocked.write_text("a file where a folder should be stops even root")
    assert result(start(toy, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))) == 12


def test_array_flavours_share_one_compile(monkeypatch):
    signatures = []
    monkeypatch.setattr(compiled, "_compile", lambda f, kinds, _: signatures.append(kinds) or f)
    corner = compiled.kernel(lambda matrix: matrix[0, 1])
    plain = np.arange(6.0).reshape(2, 3)
    frozen = plain.copy()
    frozen.flags.writeable = False
    assert [corner(m) for m in (plain, frozen, np.asfortranarray(plain))] == [1, 1, 1]
    assert len(signatures) == 1


def count_finite(values):
    count = 0
    for value in values:
        count += np.isfinite(value)
    return count


def test_infinity_and_nan_are_still_seen():
    assert compiled.kernel(count_finite)(np.array([1, np.inf, np.nan, 2])) == 2


AVX2 = "+avx,+avx2,+fma,+f16c,+bmi,+bmi2,+popcnt,+sse4.2"


@pytest.mark.parametrize(("cpu", "features", "lanes"), [("generic", "", 8), ("haswell", AVX2, 16)])
def test_kernels_are_right_with_other_vectors(cpu, features, lanes, tmp_path):
    if features and "+avx2" not in simd_ir.FEATURES:
        pytest.skip("needs a processor with AVX2")
    check = f"""
import numpy as np
from kseed.geometry.nearest import bounded, products, work
from kseed.runtime.compiled import simd_ir
assert simd_ir.LANES == {lanes}
rows = np.random.default_rng(0).normal(size=(400, 251)).astype("f2")
for k in (10, 60):
    assert work.is_wide(251, k) == (k == 60)
    centers = rows[:k].astype(float)
    found = bounded.BoundedSearch(rows, centers, repeated=True)
    for shift in (0, 0.01, 0.02):
        found.update(centers + shift)
        assert (found.labels == products.nearest_labels(rows, centers + shift)).all()
"""
    variables = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    variables["NUMBA_CACHE_DIR"] = str(tmp_path)
    subprocess.run([sys.executable, "-c", check], env=os.environ | variables, check=True)


def test_an_edit_to_a_constant_in_another_folder_is_seen(toy):
    (toy / "inner.py").write_text("from ..sizes import FACTOR\n" + INNER.replace("2", "FACTOR"))
    for factor in (3, 20):
        (toy.parent / "sizes.py").write_text(f"FACTOR = {factor}")
        assert result(start(toy)) == 6 * factor


@pytest.mark.parametrize(
    "damage",
    [
        "import os; os.environ['NUMBA_DISABLE_JIT'] = '1'",
        "import numba.core.cpu; del numba.core.cpu._options_mixin._nrt",
        "import sys; sys.modules['numba'] = None",
    ],
)
def test_a_large_job_runs_on_numpy_where_kernels_do_not_compile(damage, tmp_path):
    check = f"""
{damage}
import kseed.runtime.compiled.readiness, numpy as np
kseed.runtime.compiled.readiness.worth_loading = lambda *_: True
X = np.random.default_rng(0).normal(size=(60_000, 4)) + 20 * np.eye(4).repeat(15_000, axis=0)
fit = kseed.fit_kmeans(X, 4)
assert fit.sizes.tolist() == [15_000] * 4 and "NumPy alone" in fit.notes[0], fit.notes
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", check], env=environment, check=True)


def test_a_first_run_does_not_compile_and_the_second_gives_the_same(tmp_path):
    check = """
import hashlib, kseed, numpy as np
from kseed.runtime.compiled import readiness
readiness._LOADING = 0
X = np.random.default_rng(0).integers(0, 12, (20_000, 3)).astype(float)
fit = kseed.fit_kmeans(X, 20)
digest = hashlib.sha256(fit.labels.tobytes() + fit.centers.tobytes()).hexdigest()
print(bool(readiness.loaded), fit.cost, digest)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.check_output([sys.executable, "-c", check], env=environment).split()
        for _ in range(2)
    )
    assert (first[0], second[0]) == (b"False", b"True")
    assert first[1:] == second[1:]


@pytest.mark.parametrize(("like_jobs", "wanted"), [(1, False), (2.5, True)])
def test_a_session_loads_kernels_sooner_than_a_command(like_jobs, wanted, monkeypatch):
    state = {"like_jobs": like_jobs, "loaded": [], "_spent": [0], "_wanted_before": lambda: True}
    for name, value in state.items():
        monkeypatch.setattr(readiness, name, value)
    assert readiness.worth_loading(readiness._LOADING / 2) == wanted

"""From x86-64 Linux, run the tests as on another system or processor.

generic, avx2 and avx-vnni compile the kernels for fewer instructions than this processor has.
windows runs Windows' Python under Wine, and arm runs ARM's under QEMU. Those two need uv,
micromamba and these Debian packages:
  windows  wine wine64
  arm      qemu-user-static libc6-arm64-cross libstdc++6-arm64-cross
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PYTHON = "3.12"
NOT_FOR_TESTS = ("kseed", "import-linter", "mypy", "ruff")  # in the dev group
KERNEL_TESTS = ("tests/geometry/test_nearest.py", "tests/kmeans/test_searches.py")
# Under Wine 8, Dask starts no cluster and sentence models do not load, even without kseed.
NOT_UNDER_WINE = (
    "partitioned/test_cluster",
    *(
        f"features/text/test_{name}"
        for name in ("download", "hub", "meaning", "quantising", "sentences")
    ),
)
SECONDS_PER_TEST = 1800  # emulated, one kernel takes minutes to compile
AVX2 = "+avx,+avx2,+fma,+f16c,+bmi,+bmi2,+popcnt,+sse4.2"
PROCESSORS = {  # LLVM's name for each, and its features
    "generic": ("generic", ""),
    "avx2": ("haswell", AVX2),
    "avx-vnni": ("haswell", f"{AVX2},+avxvnni"),
}


class Platform(NamedTuple):
    conda: str
    wheels: str
    site: str  # within the Python folder
    extras: str
    tests: tuple[str, ...]  # what runs unless the command line names others
    emulator: str
    prepare: Callable[[Path], list[str]]  # returns the command that starts Python


def run(*words: object) -> None:
    """Stop with a command that fails. Python under Wine takes a pipe for output, but no file."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(list(map(str, words)), cwd=ROOT, **streams) as process:
        while piece := process.stdout.read1():
            sys.stdout.buffer.write(piece)
            sys.stdout.flush()
    if process.returncode:
        sys.exit(process.returncode)


def prepare_windows(home: Path) -> list[str]:
    # Wine's own C runtime lacks functions that NumPy calls, and its WMI stalls `import platform`.
    os.environ.update(
        WINEPREFIX=str(home.with_name("wine")), WINEDLLOVERRIDES="ucrtbase=n,b", WINEDEBUG="-all"
    )
    (home / "DLLs/_wmi.pyd").unlink(missing_ok=True)
    # Wine 8 lacks CopyFile2, and without it `shutil` copies by itself.
    (home / "Lib/sitecustomize.py").write_text("import _winapi\ndel _winapi.CopyFile2\n")
    if not home.with_name("wine").exists():
        run("wine", "winecfg", "-v", "win10")
    return ["wine", str(home / "python.exe")]


def prepare_arm(home: Path) -> list[str]:
    """Tests start Python again, which a script in place of the ARM program lets them do."""
    # On QEMU 7.2's default processor, which has SME, NumPy's own matrix products come out wrong.
    os.environ.setdefault("QEMU_CPU", "neoverse-n1")
    program, starter = home / f"bin/python{PYTHON}", home / "bin/python-emulated"
    starter.write_text(
        f'#!/bin/sh\nexec qemu-aarch64-static -L /usr/aarch64-linux-gnu -0 "$0" "{program}" "$@"\n'
    )
    starter.chmod(0o755)
    return [str(starter)]


PLATFORMS = {
    "windows": Platform(
        "win-64",
        "x86_64-pc-windows-msvc",
        "Lib/site-packages",
        "sklearn,dask,excel,embed",
        ("tests", *(f"--ignore=tests/{name}.py" for name in NOT_UNDER_WINE)),
        "wine",
        prepare_windows,
    ),
    "arm": Platform(
        "linux-aarch64",
        "aarch64-manylinux_2_28",
        f"lib/python{PYTHON}/site-packages",
        "sklearn",
        (
            *KERNEL_TESTS,
            "-k=not thousands_of_centers",  # emulated, each takes over 20 minutes
            "tests/runtime/test_compiled.py::test_infinity_and_nan_are_still_seen",
            "tests/runtime/test_compiled.py::test_array_flavours_share_one_compile",
        ),
        "qemu-aarch64-static",
        prepare_arm,
    ),
}


def test_tools() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    tools = project["dependency-groups"]["dev"]
    return [tool for tool in tools if not tool.startswith(NOT_FOR_TESTS)]


def install(platform: Platform, home: Path) -> list[str]:
    """Python and the libraries are kept from run to run, and kseed is built afresh."""
    if not home.exists():
        create = "micromamba create --yes --quiet --override-channels --channel conda-forge"
        run(*create.split(), "--platform", platform.conda, "--prefix", home, f"python={PYTHON}")
    python = platform.prepare(home)
    add = ["uv", "pip", "install", "--quiet", "--no-config", "--target", home / platform.site]
    add += ["--python-version", PYTHON, "--python-platform", platform.wheels]
    with tempfile.TemporaryDirectory() as scratch:
        source = shutil.copytree(  # a build would leave its files in the checkout
            ROOT, Path(scratch, "source"), ignore=shutil.ignore_patterns(".*", "__pycache__")
        )
        run("uv", "build", "--quiet", "--wheel", "--out-dir", scratch, source)
        (wheel,) = Path(scratch).glob("*.whl")
        run(*add, f"{wheel}[{platform.extras}]", "pip", *test_tools())
        # Only the platform's own pip writes a `kseed` command that runs there.
        again = "-m pip install --quiet --no-index --no-deps --force-reinstall --no-compile"
        run(
            *python, *again.split(), "--no-warn-script-location", "--root-user-action=ignore", wheel
        )
    return python


def missing_features(features: str) -> list[str]:
    from llvmlite.binding import get_host_cpu_features

    present = get_host_cpu_features()
    return [name[1:] for name in features.split(",") if name and not present[name[1:]]]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="Further arguments go to pytest, in place of the platform's usual tests.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("platform", choices=[*PROCESSORS, *PLATFORMS])
    parser.add_argument(
        "--work",
        type=Path,
        default=Path.home() / ".cache/kseed-platforms",
        help="where the other platform's Python is kept (about 1 GB each)",
    )
    options, tests = parser.parse_known_args()
    if options.platform in PROCESSORS:
        name, features = PROCESSORS[options.platform]
        if lacking := missing_features(features):
            parser.error(f"this processor lacks {' and '.join(lacking)}")
        os.environ.update(NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features)
        os.environ["NUMBA_CACHE_DIR"] = str(options.work.resolve() / options.platform)
        run(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *(tests or KERNEL_TESTS))
        return
    platform = PLATFORMS[options.platform]
    if lacking := [
        name for name in ("uv", "micromamba", platform.emulator) if not shutil.which(name)
    ]:
        parser.error(f"install {' and '.join(lacking)} first; see --help")
    # Two describe this machine, and without bytecode each start of Python takes many seconds.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    python = install(platform, options.work.resolve() / options.platform)
    pytest = [*python, "-m", "pytest", "-p", "no:cacheprovider", f"--timeout={SECONDS_PER_TEST}"]
    run(*pytest, *(tests or platform.tests))


if __name__ == "__main__":
    main()

"""Run strict mypy and import-linter. Both need the package in a folder named `kseed`."""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    config = ROOT / "pyproject.toml"
    packages = tomllib.loads(config.read_text())["tool"]["setuptools"]["packages"]
    with tempfile.TemporaryDirectory() as scratch:
        for package in packages:
            copy = Path(scratch, *package.split("."))
            copy.mkdir()
            for source in ROOT.joinpath(*package.split(".")[1:]).glob("*.py"):
                shutil.copy2(source, copy)
        checks = [
            ["mypy", "--config-file", config, "--cache-dir", ROOT / ".mypy_cache", "kseed"],
            ["lint-imports", "--config", config, "--no-cache"],
        ]
        return max(subprocess.run(check, cwd=scratch).returncode for check in checks)


if __name__ == "__main__":
    sys.exit(main())

"""Run strict mypy and import-linter. Both need the package in a folder named `kseed`."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    config = ROOT / "pyproject.toml"
    nested = (file for top in ROOT.glob("*/__init__.py") for file in top.parent.rglob("*.py"))
    with tempfile.TemporaryDirectory() as scratch:
        for source in [*ROOT.glob("*.py"), *nested]:
            copy = Path(scratch, "kseed", source.relative_to(ROOT))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, copy)
        checks = [
            ["mypy", "--config-file", config, "--cache-dir", ROOT / ".mypy_cache", "kseed"],
            ["lint-imports", "--config", config, "--no-cache"],
        ]
        return max(subprocess.run(check, cwd=scratch).returncode for check in checks)


if __name__ == "__main__":
    sys.exit(main())

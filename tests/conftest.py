import os
import pkgutil
from contextlib import suppress
from importlib import import_module

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Hundreds of tests start Python, and without bytecode each would compile all of kseed again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """The whole suite runs on all cores, unless `-n` says otherwise. Named tests run at once."""
    option, is_worker = config.option, hasattr(config, "workerinput")
    if not (option.file_or_dir or is_worker) and getattr(option, "numprocesses", 0) is None:
        option.numprocesses, option.dist = "auto", "worksteal"
    return (yield)


def pytest_sessionstart(session):
    """Hypothesis draws from the constants of loaded modules, so each worker must have them all."""
    if hasattr(session.config, "workerinput"):
        for module in pkgutil.walk_packages(import_module("kseed").__path__, "kseed."):
            if module.name.count(".") > 1:
                with suppress(ImportError):  # of an extra
                    import_module(module.name)

import os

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

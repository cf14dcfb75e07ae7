"""Whether kernels are worth the wait, for work that NumPy can do with the very same result."""

from contextlib import suppress
from functools import cache
from pathlib import Path

_LOADING, _COMPILING = 0.45, 2.5  # about the seconds to load kernels, and to compile them

like_jobs = 2.5  # to expect in this process: a Python session fits again, but a command does not
loaded: list[str] = []  # the kernels that this process has run
_spent = [0.0]  # seconds of NumPy's work that kernels could have done, as estimated from its size


def worth_loading(seconds: float, parts: float = 1) -> bool:
    """Whether this process would by now have been faster with kernels, given more such work.

    A job that comes in `parts` asks once for each, with the seconds of the whole.
    A first run on an empty cache may be the only one, as in a fresh container, so it compiles only
    what repays that at once. A later run takes the cache to be there for good.
    """
    due = max(_spent[0], seconds)  # not their sum, or a job's last short stage would load them
    _spent[0] += seconds / max(parts, 1)
    repays_loading = max(due, like_jobs * seconds) >= _LOADING
    return bool(loaded) or (repays_loading and (_wanted_before() or due >= _COMPILING))


@cache
def _wanted_before() -> bool:
    """Leaves a marker in Numba's cache folder for the next process.

    Without it, repeated jobs of a second or so would never get kernels, and take a third longer.
    """
    with suppress(Exception):  # nowhere to write, or a Numba that does not suit
        import numba

        marker = Path(numba.njit(cache=True)(worth_loading).stats.cache_path, "kernels-wanted")
        if marker.exists():
            return True
        marker.touch()
    return False

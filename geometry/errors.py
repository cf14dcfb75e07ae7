"""Errors that a user can fix. Their text is shown as it stands: cause, place, then the fix."""


class KseedError(ValueError):
    """Base of every error that kseed raises on purpose."""


class DataError(KseedError):
    """The data or a file is at fault. The command exits with 1."""


class UsageError(KseedError):
    """An option is at fault. The command exits with 2."""

"""The kinds of figure file, known without loading the library that draws them."""

from pathlib import Path

from ...runtime.errors import UsageError

# Each with the metadata that would otherwise stamp the file with the time.
FORMATS: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def figure_format(path: str) -> str:
    """The format that the extension of `path` names."""
    if (extension := Path(path).suffix.lower()[1:]) not in FORMATS:
        raise UsageError(f"--plot {path}: end the name in .png, .svg or .pdf, or give - for text.")
    return extension

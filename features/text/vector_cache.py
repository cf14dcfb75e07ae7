"""Texts' vectors in an SQLite file, so that a later run embeds only what is new."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

import numpy as np

from ...runtime.arrays import Matrix
from ...runtime.errors import DataError
from ...runtime.notes import option
from ...runtime.threads import row_blocks

_APPLICATION = int.from_bytes(b"ksed")  # SQLite's mark of whose file it is
_SAVED_TOGETHER = 5000  # texts; a run that is stopped loses at most these
_PATIENCE = 60  # seconds to wait for another run that is writing


def cached_vectors(
    path: str, model: str, texts: Sequence[str], embed: Callable[[Sequence[str]], Matrix]
) -> Matrix:
    """`model` tells the vectors of one sentence model from another's. The file holds no text."""
    keys = [
        blake2b(f"{model}\n{text}".encode(errors="replace"), digest_size=16).digest()
        for text in texts
    ]
    place = Path(path, "vectors.sqlite") if Path(path).is_dir() else Path(path)
    try:
        with closing(sqlite3.connect(place.absolute(), _PATIENCE)) as file:
            _claim(file)
            query = "SELECT vector FROM vectors WHERE key = ?"
            found = [(file.execute(query, [key]).fetchone() or [b""])[0] for key in keys]
            lacking = [at for at, vector in enumerate(found) if not vector]
            for block in row_blocks(len(lacking), 1, _SAVED_TOGETHER):
                places = lacking[block]
                for at, row in zip(places, embed([texts[at] for at in places]), strict=True):
                    found[at] = row.astype("<f4").tobytes()
                with file:
                    pairs = ((keys[at], found[at]) for at in places)
                    file.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", pairs)
    except sqlite3.Error as error:
        raise DataError(
            f"Cannot keep vectors in {path}: {error}. Give {option('embed_cache')} the path of a "
            "new file, or of one that it made."
        ) from error
    return np.frombuffer(bytearray().join(found), "<f4").reshape(len(texts), -1)


def _claim(file: sqlite3.Connection) -> None:
    """Make an empty file ours, and refuse another program's."""
    query = "SELECT application_id, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id"
    owner, tables = file.execute(query).fetchone()
    if owner != _APPLICATION and (owner or tables):
        raise sqlite3.DatabaseError("it is another program's database")
    if not tables:
        file.execute(f"PRAGMA application_id = {_APPLICATION}")
        file.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")

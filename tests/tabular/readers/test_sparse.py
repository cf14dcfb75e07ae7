"""Sparse matrices in files."""

import gzip
import io
import zipfile

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite
from sklearn.datasets import dump_svmlight_file
from tables import npy_bytes, source_of

from kseed.runtime.errors import DataError
from kseed.tabular.readers.sparse import SPARSE_FORMATS, first_index_of, read_sparse
from kseed.tabular.writers.arrays import write_npy_header

X = np.array([[1.5, 0, 0, -2], [0, 0, 0, 0], [0, 3e-7, 0, 4]])
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def npz(**changes):
    members = {"format": b"csr", "shape": (1, 2), "data": [1.0], "indices": [0], "indptr": [0, 1]}
    return written(lambda file: np.savez(file, **members | changes))


def with_huge_member(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("format.npy", npy_bytes(b"csr"))
        with archive.open("data.npy", "w") as member:
            write_npy_header(member, (10**12,), np.dtype(float))


FORMS = {
    "csc": written(lambda file: sparse.save_npz(file, sparse.csc_array(X))),
    "coo": written(lambda file: sparse.save_npz(file, sparse.coo_matrix(X))),
    "MatrixMarket": written(lambda file: mmwrite(file, sparse.coo_array(X))),
    "dense MatrixMarket": written(lambda file: mmwrite(file, X)),
    "libsvm": "+1 1:1.5 4:-2\r\n-1\r\n\r\n2,5 qid:3 4:4 2:3e-7 # odd 9:9\r\n",
    "libsvm from 0": written(lambda file: dump_svmlight_file(X, [1, 0, 1], file, comment="hi")),
}
BAD = {
    "cut short": (BANNER + "3 3 2\n1 1 1\n", "MatrixMarket"),
    "index outside": (BANNER + "3 3 1\n4 1 1\n", "MatrixMarket"),
    "Fortran's D": (BANNER + "% note\n\n3 3 2\n1 1 1\n2 2 1.5D+02\n", "line 6 .* 1.5E"),
    "a power without its letter": (BANNER + "3 3 1\n1 1 1.5+102\n", "line 3"),
    "a decimal comma": (BANNER + "3 3 1\n1 1 1,5\n", "line 3"),
    "a fraction among integers": (BANNER.replace("real", "integer") + "1 1 1\n1 1 2.5\n", "line 3"),
    "huge shape": (BANNER + "99999999999 3 1\n1 1 1\n", "limits"),
    "huge count": (BANNER + "3 3 99999999999\n1 1 1\n", "only 68 bytes"),
    "complex": (BANNER.replace("real", "complex") + "1 1 1\n1 1 1 1\n", "real numbers"),
    "infinite": ("1 1:2\n1 1:2 3:inf\n", "row 2"),
    "bad pair": ("1 1:2\n1 1:2\n1 1:2 3\n", "line 3"),
    "bad value": ("1 1:2\n1 1:x\n", "line 2"),
    "huge index": ("1 1:2 99999999999:1\n", "limits"),
    "pickled": (npz(data=np.array([{}])), "pickled"),
    "stored index outside": (npz(indices=[7]), "save_npz"),
    "huge member": (written(with_huge_member), "data.npy is cut short"),
    "mis-sized": (npz(shape=(5, 2)), "save_npz"),
    "huge stored shape": (npz(shape=(1, 10**12)), "limits"),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_each_format_gives_the_matrix(form, pack):
    content = FORMS[form]
    with source_of(pack(content.encode() if isinstance(content, str) else content)) as source:
        assert source.format in SPARSE_FORMATS
        matrix = read_sparse(source)
    assert (matrix.format, matrix.has_canonical_format) == ("csr", True)
    np.testing.assert_array_equal(matrix.toarray(), X)


@pytest.mark.parametrize("fault", BAD)
def test_bad_files(fault):
    content, message = BAD[fault]
    with source_of(content) as source, pytest.raises(DataError, match=message):
        read_sparse(source)


def test_a_later_libsvm_file_is_made_to_match():
    with source_of(FORMS["libsvm from 0"]) as fitted, source_of("1 1:5\n") as later:
        assert read_sparse(later, 4, first_index_of(fitted)).toarray().tolist() == [[0, 5, 0, 0]]


def test_times_of_day_are_no_pairs():
    with source_of("1.5 12:30\n2.5 9:05\n") as source:
        assert source.format == "text"

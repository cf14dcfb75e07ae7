"""A sentence model on ONNX Runtime. Only its graph and its tokenizer's tables are read: no code."""

import hashlib
import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers

from ...runtime.arrays import Indices, Matrix
from ...runtime.errors import DataError
from ...runtime.progress import announce
from ...runtime.threads import parallel_map, row_blocks, thread_count
from .hub import model_files
from .smoothing import unit_rows

_MOST_TOKENS = 128  # of a text, as such models are trained; the time grows faster than the length
_BATCH_TOKENS = 1024
_TOKENIZED = 20_000  # texts at a time


class SentenceModel:
    def __init__(self, name: str) -> None:
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        graph, tables, pooling = model_files(name)
        digest = hashlib.sha256()
        for path in (graph, tables):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.digest = digest.hexdigest()
        settings = onnxruntime.SessionOptions()
        # Batches run side by side, each on one thread.
        settings.intra_op_num_threads = settings.inter_op_num_threads = 1
        settings.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        try:
            self._session = onnxruntime.InferenceSession(graph, settings, ["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_file(str(tables))
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            modes = json.loads(pooling.read_bytes()) if pooling else {}
            self._takes_first = bool(modes.get("pooling_mode_cls_token"))
            self._run(np.array([self._tokenizer.encode("a").ids]))
        except Exception as error:  # each library has error types of its own
            cause = str(error).strip().partition("\n")[0][:160]
            raise DataError(
                f"Cannot load {name} as a sentence model: {cause}. Check --embed-model."
            ) from error

    def embed(self, texts: Sequence[str]) -> Matrix:
        """Rows of length 1. A batch holds texts of one length, so that none is padded."""
        found = []
        for at in row_blocks(len(texts), 1, _TOKENIZED):
            plain = [
                text[: 40 * _MOST_TOKENS].encode(errors="replace").decode() for text in texts[at]
            ]
            tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(plain)]
            order = sorted(range(len(tokens)), key=lambda text: len(tokens[text]))
            runs = (np.array(list(run)) for _, run in groupby(map(tokens.__getitem__, order), len))
            batches = [
                run[rows]
                for run in runs
                for rows in row_blocks(len(run), run.shape[1], _BATCH_TOKENS)
            ]
            pieces: list[Matrix] = []
            for wave in row_blocks(len(batches), 1, 8 * thread_count()):
                announce("Embedding", at.start + sum(map(len, pieces)), len(texts))
                pieces += parallel_map(self._run, batches[wave])
            found.append(np.concatenate(pieces)[np.argsort(order)])
        return np.concatenate(found)

    def _run(self, tokens: Indices) -> Matrix:
        ids = tokens.astype(np.int64)
        offered = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        inputs = {own.name: offered[own.name] for own in self._session.get_inputs()}
        states = self._session.run(None, inputs)[0].astype(np.float32)
        if states.ndim == 3:
            states = states[:, 0] if self._takes_first else states.mean(axis=1)
        return unit_rows(states)

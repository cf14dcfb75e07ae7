"""A sentence model on ONNX Runtime. Only its graph, weights and settings are read: no code."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers

from ...geometry.directions import unit_rows
from ...runtime.arrays import Indices, Matrix
from ...runtime.errors import DataError
from ...runtime.notes import option
from ...runtime.progress import announce
from ...runtime.threads import parallel_map, row_blocks, thread_count
from .hub import fetch_recipe
from .pooling import pooled
from .quantising import quantised
from .recipe import Recipe, read_legacy_recipe, read_recipe

_MOST_TOKENS = 128  # of a text, as such models are trained; the time grows faster than the length
_BATCH_TOKENS = 1024  # larger batches take more memory and more padding
_TOKENIZED = 20_000  # texts at a time


class SentenceModel:
    """With `legacy`, it has the vectors and the digest that release 0.2.0 gave."""

    def __init__(self, name: str, legacy: bool = False, is_quantised: bool = False) -> None:
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self.is_quantised = is_quantised
        try:
            self._recipe = fetch_recipe(name, read_legacy_recipe if legacy else read_recipe)
            self.digest = self._recipe.legacy_digest() if legacy else self._recipe.digest()
            self._session = _session(self._recipe, is_quantised)
            tokenizer = tokenizers.Tokenizer.from_file(str(self._recipe.tokenizer))
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._width = self._run(np.array(self._tokens(["a"]))).shape[1]
        except DataError:
            raise
        except Exception as error:  # each library has error types of its own
            cause = str(error).strip().partition("\n")[0][:160]
            raise DataError(
                f"Cannot load {name} as a sentence model: {cause.rstrip('.')}. Give "
                f"{option('embed_model')} a sentence model that was exported to ONNX."
            ) from error

    def embed(self, texts: Sequence[str]) -> Matrix:
        """Rows of length 1. A batch holds texts of one length, so that none is padded."""
        found = []
        for at in row_blocks(len(texts), 1, _TOKENIZED):
            tokens = self._tokens(texts[at])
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

    def _tokens(self, texts: Sequence[str]) -> list[list[int]]:
        prompted = [self._recipe.prompt + text[: 40 * _MOST_TOKENS] for text in texts]
        plain = [text.encode(errors="replace").decode() for text in prompted]
        if self._recipe.lower_case:
            plain = [text.lower() for text in plain]
        return [encoding.ids for encoding in self._tokenizer.encode_batch(plain)]

    def _run(self, tokens: Indices) -> Matrix:
        if tokens.size == 0:  # an empty text, where the tokenizer adds no special tokens
            return np.zeros((len(tokens), self._width), np.float32)
        ids = tokens.astype(np.int64)
        offered = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        inputs = {own.name: offered[own.name] for own in self._session.get_inputs()}
        states = self._session.run([self._recipe.output], inputs)[0].astype(np.float32)
        if states.ndim == 3:
            states = pooled(states, self._recipe.pooling)
        rows: Matrix = unit_rows(states[:, : self._recipe.dimensions])
        return rows


def _session(recipe: Recipe, is_quantised: bool) -> onnxruntime.InferenceSession:
    settings = onnxruntime.SessionOptions()
    # Batches run side by side, each on one thread.
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    settings.log_severity_level = 4
    if recipe.weights:
        # ONNX Runtime looks only beside the graph, and the hub's cache links files from elsewhere.
        contents = [np.memmap(path, mode="r") for path in recipe.weights.values()]
        settings.add_external_initializers_from_files_in_memory(
            list(recipe.weights), contents, [len(content) for content in contents]
        )
    onnxruntime.disable_telemetry_events()
    graph = quantised(recipe.graph) if is_quantised and not recipe.weights else recipe.graph
    return onnxruntime.InferenceSession(graph, settings, ["CPUExecutionProvider"])

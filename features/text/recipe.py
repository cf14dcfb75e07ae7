"""How a sentence model turns a text into a vector, read from sentence-transformers' files."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from .graph import read_graph
from .pooling import pooling_modes

GRAPHS = ("onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_MODULES = ("Transformer", "Pooling", "Normalize")  # what we can run, in this order

Find = Callable[[str], Path | None]  # a file of the model by its name, or None if it has none


@dataclass(frozen=True)
class Recipe:
    graph: Path
    tokenizer: Path
    weights: dict[str, Path]  # by the names that the graph gives them
    output: str
    pooling: tuple[str, ...] = ()
    prompt: str = ""
    lower_case: bool = False
    dimensions: int | None = None

    def digest(self) -> str:
        settings = [self.output, self.pooling, self.prompt, self.lower_case, self.dimensions]
        hashes = _hashes([self.graph, self.tokenizer, *self.weights.values()])
        return "v2:" + hashlib.sha256(hashes + json.dumps(settings).encode()).hexdigest()

    def legacy_digest(self) -> str:
        return hashlib.sha256(_hashes([self.graph, self.tokenizer])).hexdigest()


def read_recipe(find: Find) -> Recipe:
    recipe, outputs = _bare_recipe(find)
    config = _config(find, "config_sentence_transformers.json")
    recipe = replace(
        recipe,
        prompt=_default_prompt(config),
        lower_case=bool(_config(find, "sentence_bert_config.json").get("do_lower_case")),
        dimensions=_dimensions(config),
    )
    modules = _config(find, "modules.json") or []
    pooling = _pooling_config(find, modules)
    if recipe.prompt and not pooling.get("include_prompt", True):
        raise ValueError("it leaves its prompt out of the pooling, which kseed cannot do")
    if "sentence_embedding" in outputs:
        return replace(recipe, output="sentence_embedding")
    _check_modules(modules)
    named = [name for name in ("token_embeddings", "last_hidden_state") if name in outputs]
    return replace(recipe, output=(named or outputs)[0], pooling=pooling_modes(pooling))


def read_legacy_recipe(find: Find) -> Recipe:
    """As release 0.2.0 read it, since the centers that it saved are means of those vectors."""
    recipe, _ = _bare_recipe(find)
    takes_first = _config(find, _POOLING).get("pooling_mode_cls_token")
    return replace(recipe, pooling=("cls" if takes_first else "mean",))


def _bare_recipe(find: Find) -> tuple[Recipe, list[str]]:
    """The files that run, and the names of the graph's outputs."""
    tokenizer = _required(find, TOKENIZER)
    for file in GRAPHS:
        if path := find(file):
            outputs, weight_files = read_graph(path)
            folder = PurePosixPath(file).parent
            weights = {name: _required(find, str(folder / name)) for name in weight_files}
            return Recipe(path, tokenizer, weights, outputs[0]), outputs
    raise ValueError(f"it has no {' or '.join(GRAPHS)}")


def _default_prompt(config: Any) -> str:
    name, prompts = config.get("default_prompt_name"), config.get("prompts") or {}
    if name is not None and name not in prompts:
        raise ValueError(f"it lacks its default prompt {name!r}")
    return prompts.get(name) or ""


def _dimensions(config: Any) -> int | None:
    count: int | None = config.get("truncate_dim")
    if count is not None and count < 1:
        raise ValueError(f"its truncate_dim is {count}")
    return count


def _pooling_config(find: Find, modules: Any) -> Any:
    for module in modules:
        if _kind(module) == "Pooling":
            file = str(PurePosixPath(module["path"], "config.json"))
            return json.loads(_required(find, file).read_bytes())
    return _config(find, _POOLING)


def _check_modules(modules: Any) -> None:
    kinds = [kind for kind in map(_kind, modules) if kind != "Dropout"]  # it acts in training only
    for place, kind in enumerate(kinds):
        if kind not in _MODULES[place : place + 1]:
            raise ValueError(f"its graph lacks the {kind} module that modules.json lists")


def _kind(module: Any) -> str:
    """The library's classes move between its releases. Any other keeps its full name."""
    name: str = module["type"]
    return name.rpartition(".")[2] if name.startswith("sentence_transformers.") else name


def _config(find: Find, file: str) -> Any:
    path = find(file)
    return json.loads(path.read_bytes()) if path else {}


def _required(find: Find, file: str) -> Path:
    named = PureWindowsPath(file)  # it knows both separators, and drives
    if named.anchor or ".." in named.parts:
        raise ValueError(f"it names {file}, which is outside its folder")
    if not (path := find(file)):
        raise ValueError(f"it has no {file}")
    return path


def _hashes(paths: Iterable[Path]) -> bytes:
    hashes = b""
    for path in paths:
        with path.open("rb") as file:
            hashes += hashlib.file_digest(file, "sha256").digest()
    return hashes

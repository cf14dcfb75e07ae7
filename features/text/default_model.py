"""The sentence models that `--embed` uses unless it is given another."""

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_COMMIT = "751bff37182d3f1213fa05d7196b954e230abad9"
DEFAULT_FILES = ("tokenizer.json", "onnx/model.onnx")  # all that is read of that commit
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

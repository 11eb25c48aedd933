"""Prepares a real model for `cargo bench --bench encoder -- parity`, which starts this script.

Arguments: MODEL LAYER PASSAGES.json FOLDER. Writes the model's ONNX export, its tokenizer and
PyTorch's vectors into the folder.
"""

import json
import sys
from pathlib import Path

import transformers as hf
from reference import crop, export, plain_tokenizer, torch_vectors


def prepare(name: str, layer: int, passages: Path, folder: Path) -> None:
    tokenizer = plain_tokenizer(hf.AutoTokenizer.from_pretrained(name))
    tokenizer.save(str(folder / "tokenizer.json"))
    sequences = [crop(tokenizer, passage) for passage in json.loads(passages.read_text())]
    model = hf.AutoModel.from_pretrained(name)
    (folder / "expected.json").write_text(json.dumps(torch_vectors(model, sequences, layer)))
    export(model, folder / "model.onnx", opset=17)


if __name__ == "__main__":
    hf.logging.set_verbosity_error()
    prepare(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), Path(sys.argv[4]))

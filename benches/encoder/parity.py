"""Prepares a real model for `cargo bench --bench encoder -- parity`, which starts this script.

Arguments: MODEL LAYER PASSAGES.json FOLDER. Writes PyTorch's vectors into the folder, and the
model's ONNX export with its tokenizer if lexdrift can lift the weights out of that.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import transformers as hf
from reference import crop, export, plain_tokenizer, torch_vectors

EXPORTED = ("bert", "distilbert", "roberta", "xlm-roberta")


def prepare(name: str, layer: int, passages: Path, folder: Path) -> None:
    tokenizer = plain_tokenizer(hf.AutoTokenizer.from_pretrained(name))
    sequences = [crop(tokenizer, passage) for passage in json.loads(passages.read_text())]
    if name.startswith("sentence-transformers/"):
        # These pool the opening and closing tokens too.
        texts = json.loads(passages.read_text())
        sequences = [
            replace(sequence, start=0, end=len(sequence.ids)) if text["span"] is None else sequence
            for sequence, text in zip(sequences, texts, strict=True)
        ]
    model = hf.AutoModel.from_pretrained(name, dtype="float32")
    (folder / "expected.json").write_text(json.dumps(torch_vectors(model, sequences, layer)))
    if model.config.model_type in EXPORTED and not name.startswith("sentence-transformers/"):
        tokenizer.save(str(folder / "tokenizer.json"))
        export(model, folder / "model.onnx", opset=17)


if __name__ == "__main__":
    hf.logging.set_verbosity_error()
    prepare(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), Path(sys.argv[4]))

"""Word vectors by PyTorch and ONNX Runtime, for lexdrift's to be compared with.

Unlike lexdrift, this tokenizes a whole text before it crops, and runs whole models.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from tokenizers import Tokenizer

CONTEXT = 16
MESSAGE_PIECES = 128

Vector = list[float]


@dataclass(frozen=True)
class Sequence:
    """A model's input, and the positions whose hidden states are averaged."""

    ids: list[int]
    start: int
    end: int


def plain_tokenizer(pretrained: Any) -> Tokenizer:
    """The tokenizer inside a transformers one, with no padding or truncation."""
    tokenizer = Tokenizer.from_str(pretrained.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def crop(tokenizer: Tokenizer, passage: dict[str, Any]) -> Sequence:
    """The pieces of a passage: `text`, and a `span` in bytes or None."""
    encoding = tokenizer.encode(passage["text"])
    opening, *ids, closing = encoding.ids
    if passage["span"] is None:
        kept = ids[:MESSAGE_PIECES]
        return Sequence([opening, *kept, closing], 1, 1 + len(kept))

    start, end = (len(passage["text"].encode()[:at].decode()) for at in passage["span"])
    word = [i for i, (a, b) in enumerate(encoding.offsets[1:-1]) if a < end and b > start]
    first, last = word[0], word[-1] + 1
    left = max(0, first - CONTEXT)
    return Sequence(
        [opening, *ids[left : last + CONTEXT], closing], 1 + first - left, 1 + last - left
    )


def torch_vectors(model: Any, sequences: list[Sequence], layer: int) -> list[Vector]:
    vectors = []
    for sequence in sequences:
        with torch.no_grad():
            output = model(torch.tensor([sequence.ids]), output_hidden_states=True)
        states = output.hidden_states[layer][0]
        vectors.append(states[sequence.start : sequence.end].mean(0).tolist())
    return vectors


def onnx_vectors(path: Path, sequences: list[Sequence]) -> list[Vector]:
    """Vectors from a graph whose first output is hidden states."""
    session = onnxruntime.InferenceSession(path)
    vectors = []
    for sequence in sequences:
        ids = np.array([sequence.ids], dtype=np.int64)
        values = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        states = session.run(None, {i.name: values[i.name] for i in session.get_inputs()})[0][0]
        vectors.append(states[sequence.start : sequence.end].mean(0).tolist())
    return vectors


class FirstOutput(torch.nn.Module):
    """A model that returns only its logits or last hidden states, as a served export does."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Any, attention_mask: Any, token_type_ids: Any = None) -> Any:
        segments = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        return self.model(input_ids=input_ids, attention_mask=attention_mask, **segments)[0]


def export(
    model: Any,
    path: Path,
    *,
    opset: int,
    dynamo: bool = False,
    segments: bool = False,
    fixed_length: int | None = None,
) -> None:
    """Exports with torch.onnx. Its dynamo exporter puts the weights in an external file."""
    names = ["input_ids", "attention_mask", "token_type_ids"][: 3 if segments else 2]
    ids = torch.full((2, fixed_length or 9), 7)
    mask = torch.ones_like(ids)
    # With nothing masked, the trace would leave the mask out.
    mask[1, -2:] = 0
    axes = {name: {0: "batch", 1: "pieces"} for name in names}
    open_axes: dict[str, Any] = {"dynamic_shapes" if dynamo else "dynamic_axes": axes}
    torch.onnx.export(
        FirstOutput(model).eval(),
        (ids, mask, torch.zeros_like(ids))[: len(names)],
        path,
        input_names=names,
        output_names=["last_hidden_state" if model.base_model is model else "logits"],
        opset_version=opset,
        dynamo=dynamo,
        **({} if fixed_length else open_axes),
    )

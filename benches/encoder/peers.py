"""Times PyTorch and ONNX Runtime for `cargo bench --bench encoder`, which starts this script.

Arguments: MODEL LAYER. Each input line `ENGINE THREADS PASSAGES.json` runs one pass and prints one
line of JSON. The peers are favoured: their inputs are tokenized, sorted by length and padded before
the clock starts, and each gets the batch size that it is fastest with.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import transformers as hf
from onnxruntime.quantization import quantize_dynamic
from reference import Sequence, crop, export, plain_tokenizer

BATCH_SIZES = (1, 4, 8, 16, 32)

Batch = tuple[Any, Any]
Engine = Callable[[Any, Any], Any]


def batches(sequences: list[Sequence], size: int) -> list[Batch]:
    """Ids and masks, each batch padded to its own longest sequence."""
    result = []
    for start in range(0, len(sequences), size):
        rows = sequences[start : start + size]
        ids = np.zeros((len(rows), len(rows[-1].ids)), dtype=np.int64)
        mask = np.zeros_like(ids)
        for index, row in enumerate(rows):
            ids[index, : len(row.ids)] = row.ids
            mask[index, : len(row.ids)] = 1
        result.append((ids, mask))
    return result


def seconds(engine: Engine, work: list[Batch], threads: int) -> float:
    clock = time.process_time if threads == 1 else time.perf_counter
    start = clock()
    for ids, mask in work:
        engine(ids, mask)
    return clock() - start


def torch_engine(model: Any, threads: int) -> Engine:
    def run(ids: Any, mask: Any) -> Any:
        torch.set_num_threads(threads)
        with torch.inference_mode():
            return model(torch.from_numpy(ids), torch.from_numpy(mask))[0]

    return run


def onnx_engine(path: Path, threads: int) -> Engine:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle workers would go on spinning into the next engine's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(path, options)
    return lambda ids, mask: session.run(None, {"input_ids": ids, "attention_mask": mask})[0]


def serve(name: str, layer: int, folder: Path) -> None:
    tokenizer = plain_tokenizer(hf.AutoTokenizer.from_pretrained(name))
    model = hf.AutoModel.from_pretrained(name, num_hidden_layers=layer, add_pooling_layer=False)
    export(model, folder / "fp32.onnx", opset=17)
    quantize_dynamic(folder / "fp32.onnx", folder / "int8.onnx", per_channel=True)

    @cache
    def sequences(path: str) -> list[Sequence]:
        cropped = [crop(tokenizer, passage) for passage in json.loads(Path(path).read_text())]
        return sorted(cropped, key=lambda sequence: len(sequence.ids))

    @cache
    def engine(kind: str, threads: int) -> Engine:
        if kind == "torch-fp32":
            return torch_engine(model, threads)
        return onnx_engine(folder / f"{kind.removeprefix('onnx-')}.onnx", threads)

    @cache
    def best_size(kind: str, path: str) -> int:
        def trial(size: int) -> float:
            work = batches(sequences(path), size)
            engine(kind, 1)(*work[-1])
            return seconds(engine(kind, 1), work, 1)

        return min(BATCH_SIZES, key=trial)

    for line in sys.stdin:
        kind, threads, path = line.rstrip("\n").split(" ", 2)
        work = batches(sequences(path), best_size(kind, path))
        result = {
            "seconds": seconds(engine(kind, int(threads)), work, int(threads)),
            "batch": best_size(kind, path),
            "pieces": sum(len(sequence.ids) for sequence in sequences(path)),
            "version": (torch if kind.startswith("torch") else onnxruntime).__version__,
        }
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    hf.logging.set_verbosity_error()
    with tempfile.TemporaryDirectory() as scratch:
        serve(sys.argv[1], int(sys.argv[2]), Path(scratch))

"""Writes tests/encoder/fixtures: tiny models with random weights, and the vectors to expect.

Run: benches/python benches/encoder/fixtures.py [NAME..]
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import onnx
import peft
import torch
import transformers as hf
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from reference import Vector, crop, export, onnx_vectors, plain_tokenizer, torch_vectors
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

FIXTURES = Path(__file__).parents[2] / "tests/encoder/fixtures"
MINILM = "Xenova/all-MiniLM-L6-v2"
LAYERS = (1, 2)
POSITIONS = 132

LONG = (
    "When the ferry was late again, the passengers stood along the harbour wall and argued about "
    "whether the bank would still be open, who had the tickets, and why nobody had thought to "
    "bring an umbrella on such a grey and windy morning in the middle of November."
)
# Each is a text, and the word in it or None for the whole message.
USES = [
    ("She sat on the bank of the river.", "bank"),
    ("Remote work is here to stay", "Remote"),
    ("Please wear a mask", "mask"),
    (LONG, "bank"),
    (LONG, "umbrella"),
    ("Flights to Hong Kong were cancelled.", "Hong Kong"),
    ("İstanbul, Straße, cafe\u0301 and 🙂 come before the spread of it.", "spread"),
    ("ok", "ok"),
    ("My card was declined twice today.", None),
    (" ".join([LONG] * 4), None),
]


def passage(text: str, word: str | None) -> dict[str, Any]:
    if word is None:
        return {"text": text, "span": None}
    start = text.encode().index(word.encode())
    return {"text": text, "span": [start, start + len(word.encode())]}


PASSAGES = [passage(text, word) for text, word in USES]
TEXTS = [text for text, _ in USES]


def word_piece() -> Tokenizer:
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    trainer = trainers.WordPieceTrainer(vocab_size=160, special_tokens=special)
    tokenizer.train_from_iterator(TEXTS, trainer)
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return tokenizer


def byte_pairs() -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(vocab_size=160, special_tokens=["<s>", "<pad>", "</s>", "<unk>"])
    tokenizer.train_from_iterator(TEXTS, trainer)
    processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    tokenizer.post_processor = processor
    return tokenizer


def unigram() -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    trainer = trainers.UnigramTrainer(vocab_size=160, special_tokens=special, unk_token="<unk>")
    tokenizer.train_from_iterator(TEXTS, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return tokenizer


def random_model(model_class: Any, tokenizer: Tokenizer, **options: Any) -> Any:
    """A model whose every parameter matters: as initialised, biases are 0 and scales are 1."""
    config = model_class.config_class(
        vocab_size=tokenizer.get_vocab_size(),
        num_hidden_layers=len(LAYERS),
        max_position_embeddings=POSITIONS,
        **options,
    )
    torch.manual_seed(0)
    return shaken(model_class(config))


def shaken(model: Any) -> Any:
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.requires_grad:
                parameter.add_(0.2 * torch.randn_like(parameter))
    return model.eval()


def write_expected(path: Path, cases: dict[Any, list[Vector]]) -> None:
    rounded = {
        case: [[round(value, 5) for value in vector] for vector in vectors]
        for case, vectors in cases.items()
    }
    path.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")


def save(name: str, model: Any, tokenizer: Tokenizer, *, as_json: bool = True) -> Path:
    """Makes a folder with the tokenizer, the config and PyTorch's vectors."""
    folder = FIXTURES / name
    model.save_pretrained(folder)
    if as_json:
        tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    else:
        tokenizer.model.save(str(folder))
    sequences = [crop(tokenizer, passage) for passage in PASSAGES]
    expected = {layer: torch_vectors(model, sequences, layer) for layer in LAYERS}
    write_expected(folder / "expected.json", expected)
    return folder


def strip_traces(path: Path) -> None:
    """Removes the stack traces that the dynamo exporter records, with their local paths."""
    model = onnx.load(path, load_external_data=False)
    graph = model.graph
    for part in [graph, *graph.node, *graph.value_info, *graph.initializer]:
        del part.metadata_props[:]
    onnx.save(model, path)


def write_bert() -> None:
    tokenizer = word_piece()
    size = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    model = random_model(hf.BertForMaskedLM, tokenizer, **size)
    folder = save("bert", model, tokenizer, as_json=False)
    export(model.bert, folder / "model.onnx", opset=14, segments=True)

    quantize_dynamic(folder / "model.onnx", folder / "quantised.onnx")
    sequences = [crop(tokenizer, passage) for passage in PASSAGES]
    vectors = onnx_vectors(folder / "quantised.onnx", sequences)
    write_expected(folder / "quantised.json", {LAYERS[-1]: vectors})


def write_distilbert() -> None:
    tokenizer = word_piece()
    # No side is a multiple of a SIMD vector.
    size = {"dim": 21, "hidden_dim": 35, "n_heads": 3}
    model = random_model(hf.DistilBertForSequenceClassification, tokenizer, **size)
    folder = save("distilbert", model, tokenizer)
    export(model, folder / "model.onnx", opset=18, dynamo=True)
    strip_traces(folder / "model.onnx")


def write_roberta() -> None:
    tokenizer = byte_pairs()
    size = {"hidden_size": 24, "intermediate_size": 40, "num_attention_heads": 2}
    model = random_model(
        hf.RobertaModel, tokenizer, type_vocab_size=1, hidden_act="gelu_new", **size
    )
    export(model, save("roberta", model, tokenizer, as_json=False) / "model.onnx", opset=17)


def write_xlm_roberta() -> None:
    tokenizer = unigram()
    size = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 4}
    model = random_model(hf.XLMRobertaForTokenClassification, tokenizer, type_vocab_size=1, **size)
    folder = save("xlm-roberta", model, tokenizer)
    export(model, folder / "model.onnx", opset=20, dynamo=True)
    strip_traces(folder / "model.onnx")


def write_altered() -> None:
    """A graph that lexdrift's own forward pass cannot stand in for, with a fixed input shape."""
    tokenizer = word_piece()
    size = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    model = random_model(hf.BertModel, tokenizer, **size)
    for layer in model.encoder.layer:
        layer.attention.self.scaling = 1.0
    folder = save("altered", model, tokenizer)
    export(model, folder / "model.onnx", opset=17, segments=True, fixed_length=130)
    (folder / "model.safetensors").unlink()
    (folder / "config.json").unlink()


SMALL = {"hidden_size": 24, "intermediate_size": 40, "num_attention_heads": 2}


def write_mpnet() -> None:
    tokenizer = byte_pairs()
    model = random_model(hf.MPNetModel, tokenizer, **SMALL)
    export(model, save("mpnet", model, tokenizer) / "model.onnx", opset=17)


def write_modernbert() -> None:
    tokenizer = byte_pairs()
    ids = {f"{name}_token_id": 1 for name in ("pad", "bos", "eos", "cls", "sep")}
    model = random_model(hf.ModernBertForMaskedLM, tokenizer, local_attention=12, **ids, **SMALL)
    save("modernbert", model, tokenizer)


def write_deberta() -> None:
    """One as v3 is, and one with v2's convolution and every other setting turned round."""
    tokenizer = unigram()
    v3 = {
        "pos_att_type": "p2c|c2p",
        "position_buckets": 16,
        "max_relative_positions": 64,
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
        "position_biased_input": False,
    }
    v2 = {
        "pos_att_type": ["c2p", "p2c"],
        "max_relative_positions": 20,
        "type_vocab_size": 2,
        "conv_kernel_size": 3,
        "conv_act": "gelu",
    }
    for name, options in (("deberta-v3", v3), ("deberta-v2", v2)):
        head = hf.DebertaV2ForSequenceClassification
        model = random_model(head, tokenizer, relative_attention=True, **options, **SMALL)
        save(name, model, tokenizer)


def write_lora() -> None:
    """A classifier trained onto `distilbert`, with the vectors of PEFT's own forward pass."""
    base = FIXTURES / "distilbert"
    torch.manual_seed(0)
    config = peft.LoraConfig(
        task_type="SEQ_CLS",
        r=4,
        lora_alpha=6,
        use_rslora=True,
        target_modules=["q_lin", "v_lin", "lin1", "word_embeddings"],
        rank_pattern={"lin1": 2},
        alpha_pattern={"layer.1.attention.v_lin": 1},
        modules_to_save=["sa_layer_norm"],
    )
    model = hf.AutoModelForSequenceClassification.from_pretrained(base)
    model = shaken(peft.get_peft_model(model, config))
    model.peft_config["default"].base_model_name_or_path = "../distilbert"
    folder = FIXTURES / "lora"
    model.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink()
    tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    sequences = [crop(tokenizer, passage) for passage in PASSAGES]
    expected = {layer: torch_vectors(model, sequences, layer) for layer in LAYERS}
    write_expected(folder / "expected.json", expected)


def write_sentence() -> None:
    """What sentence-transformers saves beside `bert`, and its vectors of the whole messages."""
    texts = [text for text, word in USES if word is None]
    prompts = {"prompts": {"query": "the river: "}, "default_prompt_name": "query"}
    expected = {}
    for mode in Pooling.POOLING_MODES:
        for pools_prompt in (False, True):
            transformer = Transformer(str(FIXTURES / "bert"), max_seq_length=130)
            modules = [transformer, Pooling(32, mode, include_prompt=pools_prompt)]
            model = SentenceTransformer(modules=modules, device="cpu", **prompts)
            expected[f"{mode} {json.dumps(pools_prompt)}"] = model.encode(texts).tolist()
    folder = FIXTURES / "sentence"
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as saved:
        model.save(saved, create_model_card=False)
        for name in ("modules.json", "config_sentence_transformers.json", "1_Pooling/config.json"):
            shutil.copy(Path(saved) / name, folder / name)
    write_expected(folder / "expected.json", expected)


def write_minilm() -> None:
    tokenizer = plain_tokenizer(hf.AutoTokenizer.from_pretrained(MINILM))
    sequences = [crop(tokenizer, passage) for passage in PASSAGES]
    whole = Path(hf_hub_download(MINILM, "onnx/model.onnx"))
    model = onnx.load(whole)
    model.graph.output[0].name = "/encoder/layer.2/output/LayerNorm/Add_1_output_0"
    with tempfile.TemporaryDirectory() as folder:
        third = Path(folder) / "third.onnx"
        onnx.save(model, third)
        expected = {3: onnx_vectors(third, sequences), 6: onnx_vectors(whole, sequences)}
    write_expected(FIXTURES / "minilm.json", expected)


WRITERS = {
    "bert": write_bert,
    "distilbert": write_distilbert,
    "roberta": write_roberta,
    "xlm-roberta": write_xlm_roberta,
    "altered": write_altered,
    "mpnet": write_mpnet,
    "modernbert": write_modernbert,
    "deberta": write_deberta,
    "lora": write_lora,
    "sentence": write_sentence,
    "minilm": write_minilm,
}


def main(names: list[str]) -> None:
    if not names:
        shutil.rmtree(FIXTURES, ignore_errors=True)
        FIXTURES.mkdir()
    lines = json.dumps(PASSAGES, ensure_ascii=False, indent=1)
    (FIXTURES / "passages.json").write_text(lines + "\n")
    for name in names or WRITERS:
        WRITERS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])

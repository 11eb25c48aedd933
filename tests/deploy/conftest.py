import json
import os
import shutil

import pytest
import traffic
from support import LEXDRIFT, TOOLS, run

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A folder with `baseline.lexdrift` and `model/`, as docs/kubernetes.md fills its claim."""
    folder, cache = tmp_path_factory.mktemp("files"), TOOLS / "hub"
    lines = [json.dumps({"text": text}) for text in traffic.texts(traffic.BEFORE, 1200, "training")]
    training = tmp_path_factory.mktemp("training") / "train.jsonl"
    training.write_text("\n".join(lines))
    words = [f"--word={word}" for word in traffic.WATCHED]
    command = ["baseline", training, "-o", folder / "baseline.lexdrift", "--model", MODEL, *words]
    run(LEXDRIFT, *command, env=os.environ | {"HF_HUB_CACHE": str(cache)})
    cached = cache / f"models--{MODEL.replace('/', '--')}"
    shutil.copytree(cached / "snapshots" / (cached / "refs/main").read_text(), folder / "model")
    return folder

"""Serve HuggingFaceTB/SmolLM2-135M-Instruct on loopback with llama.cpp's `llama-server`.

    python -m tests.agents.small_model PATH/TO/llama-server [PORT]

The publisher has only safetensors, and packaged builds of llama.cpp leave out its converter, so
this writes the GGUF file itself, with 8-bit weights. At 4 bits the model loses the thread.
"""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GGUF = Path(__file__).parents[2] / "build" / "smollm2-135m-instruct-q8_0.gguf"
SLOTS = 5  # The driver's default concurrency.


def convert(target):
    import gguf
    from huggingface_hub import hf_hub_download
    from safetensors import deserialize

    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    *described, weights = [Path(hf_hub_download(MODEL, name)) for name in files]
    config, tokenizer, chat = [json.loads(path.read_bytes()) for path in described]
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

    draft = target.with_suffix(".tmp")
    writer = gguf.GGUFWriter(draft, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in sorted(deserialize(weights.read_bytes())):
        bfloat16 = np.frombuffer(tensor["data"], np.uint16).reshape(tensor["shape"])
        values = (bfloat16.astype(np.uint32) << 16).view(np.float32)
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring dimensions, and Transformers a head's two halves.
            halves = values.reshape(count, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
        stored = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(stored, gguf.quantize(values, kind), raw_dtype=kind)

    target.parent.mkdir(exist_ok=True)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    draft.replace(target)


@contextmanager
def serving(program, port=0):
    """Yield the base URL of a server that has loaded the model. It uses one thread."""
    if not GGUF.exists():
        convert(GGUF)
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    command = [program, "--model", GGUF, "--alias", MODEL, "--host", "127.0.0.1", "--port", port]
    command += ["--threads", 1, "--parallel", SLOTS, "--ctx-size", SLOTS * 8192, "--offline"]
    # Without a penalty it repeats one sentence until the reply is cut off.
    command += ["--seed", 0, "--repeat-penalty", 1.1]
    log = GGUF.with_suffix(".log")
    with (
        log.open("wb") as output,
        subprocess.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=output,
            env=os.environ | {"MKL_NUM_THREADS": "1"},
        ) as server,
    ):
        try:
            while b"server is listening" not in log.read_bytes():
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


if __name__ == "__main__":
    with serving(sys.argv[1], *map(int, sys.argv[2:])) as url:
        print(f"--model {MODEL} --base-url {url}", flush=True)
        time.sleep(24 * 3600)

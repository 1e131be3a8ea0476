"""Run `cannzoo design` against a real, local LLM behind llama.cpp's server.

    python scripts/design_local_llm.py HuggingFaceTB/SmolLM2-360M-Instruct [--server PATH/TO/llama-server]

The model is a GGUF file, or a SmolLM2 model to be converted, by its folder or its name on the Hugging Face
hub. Converting needs `pip install gguf huggingface_hub ml_dtypes safetensors`, and no PyTorch.

Spec mode should end with a trained, checked model. Code mode is beyond a very small LLM, and should then end
in bounded retries and one clear message. This shows that the parts work, not how well an LLM designs.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import numpy as np

JOBS = {
    "spec": ["--rounds", "1", "--max-tokens", "400"],
    "code": ["--rounds", "0", "--retries", "1", "--max-tokens", "400"],
}


def convert(model: str, path: Path) -> Path:
    """Write a small Llama-style chat model, from the hub or a folder of safetensors, as GGUF in 8 bits."""
    import gguf
    import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
    from huggingface_hub import snapshot_download
    from safetensors.numpy import load_file

    folder = Path(model)
    if not folder.is_dir():
        folder = Path(snapshot_download(model, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in load_file(folder / "model.safetensors").items():
        weight = stored.astype(np.float32)
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows of a head; the checkpoint pairs its two halves.
            weight = weight.reshape(count, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(weight, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def wait_for(server: subprocess.Popen, url: str) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while server.poll() is None:
        try:
            direct.open(f"{url}/health").close()
            return
        except OSError:
            time.sleep(0.5)
    sys.exit("llama-server stopped. See llama-server.log under --out.")


def cannzoo(*arguments: object) -> int:
    print(f"\n$ cannzoo {' '.join(map(str, arguments))}", flush=True)
    environment = {**os.environ, "OPENAI_API_KEY": "", "no_proxy": "127.0.0.1"}
    return subprocess.run([sys.executable, "-m", "cannzoo", *map(str, arguments)], env=environment).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", help="a GGUF file, a folder, or a name on the hub")
    parser.add_argument("--server", default="llama-server")
    parser.add_argument("--write", nargs="+", choices=JOBS, default=["spec"])
    parser.add_argument("--threads", default="-1", help="of the server; by default one per core")
    parser.add_argument("--out", type=Path, default=Path("results/design-local"))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    weights = Path(arguments.model)
    if weights.suffix != ".gguf":
        weights = convert(arguments.model, arguments.out / f"{weights.name}.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [arguments.server, "--model", weights, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--ctx-size", "8192", "--parallel", "1", "--seed", "0", "--threads", arguments.threads]
    with (arguments.out / "llama-server.log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        wait_for(server, url)
        for write in arguments.write:
            endpoint = ["--llm", weights.stem, "--base-url", f"{url}/v1"]
            job = ["--write", write, "--symmetry", "isotropic", "--select", "fit", "--runs", 1, *JOBS[write]]
            status = cannzoo("design", "treloar", *endpoint, *job, "--out", arguments.out / write)
            print(f"Exit status {status}")
    finally:
        server.terminate()
        server.wait()
    if "spec" in arguments.write:
        sys.exit(cannzoo("check", arguments.out / "spec"))


if __name__ == "__main__":
    main()

"""A real llama.cpp server with a tiny model, which is converted from its published weights."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from tests.postgres import free_port

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def convert(path):
    import gguf
    from huggingface_hub import snapshot_download
    from safetensors.torch import load_file

    folder = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokens = sorted(vocabulary := tokenizer["model"]["vocab"], key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds[token in special] for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, tensor in load_file(folder / "model.safetensors").items():
        array, kind = tensor.float().numpy(), None
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, not halves
            array = array.reshape(-1, 2, half_head, array.shape[1]).swapaxes(1, 2)
            array = array.reshape(tensor.shape)
        if array.ndim == 2:
            array = gguf.quantize(array, kind := gguf.GGMLQuantizationType.Q8_0)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), array, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def llama_server(model, *flags):
    """Yields the server's address once it has loaded the model."""
    assert shutil.which("llama-server"), "install llama.cpp, so that llama-server is on the PATH"
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = ["llama-server", "-m", model, "--host", "127.0.0.1", "--port", str(port), *flags]
    with open(model.with_suffix(".log"), "w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        for _ in range(600):
            assert process.poll() is None, model.with_suffix(".log").read_text()[-2000:]
            with suppress(httpx2.TransportError):
                if httpx2.get(f"{url}/health", trust_env=False).is_success:
                    break
            time.sleep(0.1)
        yield url
    finally:
        process.kill()
        process.wait()

"""Writes a tiny checkpoint as GGUF, laid out as llama.cpp's converter would. That knows only published tokenizers."""

from __future__ import annotations

import itertools
import json
from pathlib import Path
from typing import Any

import gguf  # type: ignore[import-not-found, unused-ignore]
import torch  # type: ignore[import-not-found, unused-ignore]


def write_gguf(model: Any, folder: Path, path: Path, formats: list[Any], most_tensors: int) -> None:
    """The matrices take the formats in turn, and `model` is left with their rounded values."""
    config = model.config
    writer = gguf.GGUFWriter(path, config.model_type, split_max_tensors=most_tensors)
    write_shape(writer, model)
    write_tokenizer(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[config.model_type.upper()], config.num_hidden_layers)
    turns = itertools.cycle(formats)
    for name, parameter in model.named_parameters():
        kind = next(turns) if parameter.ndim == 2 else gguf.GGMLQuantizationType.F32
        stored = gguf.quantize(parameter.detach().numpy(), kind)
        parameter.data = torch.tensor(gguf.dequantize(stored, kind))
        if config.model_type == "llama" and ("q_proj" in name or "k_proj" in name):
            halves = stored.reshape(-1, 2, config.head_dim // 2, stored.shape[1])
            stored = halves.swapaxes(1, 2).reshape(stored.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")), stored, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_shape(writer: Any, model: Any) -> None:
    config, head_size = model.config, model.model.layers[0].self_attn.head_dim
    theta = config.rope_parameters["rope_theta"]
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_key_length(head_size)
    writer.add_rope_freq_base(theta)
    if config.model_type == "starcoder2":
        writer.add_layer_norm_eps(config.norm_epsilon)
        writer.add_sliding_window(config.sliding_window)
    else:
        writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    if config.rope_parameters["rope_type"] == "llama3":
        unscaled = theta ** -(torch.arange(0, head_size, 2) / head_size)
        writer.add_tensor("rope_freqs.weight", (unscaled / model.model.rotary_emb.inv_freq).numpy())


def write_tokenizer(writer: Any, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(vocabulary["<s>"])
    writer.add_eos_token_id(vocabulary["</s>"])
    writer.add_add_bos_token(True)
    writer.add_chat_template((folder / "chat_template.jinja").read_text())

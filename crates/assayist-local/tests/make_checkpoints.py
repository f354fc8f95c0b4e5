"""Writes the tiny random checkpoints in `checkpoints/`, each with what `transformers` computes from it.

Needs torch, transformers and gguf. `--real` also records a real model's values, for the ignored tests.
"""

from __future__ import annotations

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

import gguf  # type: ignore[import-not-found, unused-ignore]
import tokenizers  # type: ignore[import-not-found, unused-ignore]
import torch  # type: ignore[import-not-found, unused-ignore]
import transformers  # type: ignore[import-not-found, unused-ignore]
from write_gguf import write_gguf

FOLDER = Path(__file__).parent / "checkpoints"
REAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REPLY_TOKENS = 24
VOCABULARY = 280

CODE = 'def add(a, b):\n    """Return the sum of a and b, in €."""\n   '
CONVERSATIONS = [
    [("user", "Write a Python function that adds two numbers.")],
    [("system", "Be brief."), ("user", "Add."), ("assistant", "a + b"), ("user", "  Now for naïve € sums.\n")],
    # Longer than one pass takes, and than the context that the rope scaling starts from.
    [("user", " ".join(f"{number * number}," for number in range(75)) + " Return the sum.")],
]

TRIMMING_TEMPLATE = """{{ bos_token }}
{%- for message in messages %}
    {% if message.role not in ['system', 'user', 'assistant'] %}{{ raise_exception('unknown role') }}{% endif %}
[{{ message.role.upper() }}]
{{ message.content | trim }}{{ eos_token }}
{% endfor %}
{% if add_generation_prompt %}[ASSISTANT]{% endif %}
"""
DEFAULT_SYSTEM_TEMPLATE = (
    "{% if messages[0].role != 'system' %}<s>system\nYou write code.</s>\n{% endif %}"
    "{% for message in messages %}{{ '<s>' + message.role + '\n' + message.content + '</s>\n' }}{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)


def make_tokenizer(template: str | None) -> Any:
    """Byte-level for the chat models; for the base model, SentencePiece's way of writing spaces."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    if template:
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = tokenizers.decoders.ByteLevel()
        alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    else:
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(prepend_scheme="first")
        tokenizer.decoder = tokenizers.decoders.Metaspace(prepend_scheme="first")
        alphabet = [chr(code) for code in range(33, 127)]
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=VOCABULARY, special_tokens=["<s>", "</s>"], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([CODE, CONVERSATIONS[0][0][1]], trainer)
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", chat_template=template
    )


def make_checkpoint(
    name: str, template: str | None, dtype: torch.dtype, shard_size: str, hidden: int = 24, **settings: Any
) -> None:
    folder = FOLDER / name
    shutil.rmtree(folder, ignore_errors=True)
    tokenizer = make_tokenizer(template)
    config = transformers.AutoConfig.for_model(
        vocab_size=len(tokenizer),
        hidden_size=hidden,
        num_hidden_layers=2,
        max_position_embeddings=512,
        bos_token_id=0,
        eos_token_id=1,
        **{"intermediate_size": 20, **settings},
    )
    torch.manual_seed(1)
    model = transformers.AutoModelForCausalLM.from_config(config)
    # The usual start leaves biases at 0, norms at 1 and attention nearly flat, which would hide mistakes.
    for parameter_name, parameter in model.named_parameters():
        torch.nn.init.normal_(parameter, mean=1.0 if "norm" in parameter_name else 0.0, std=0.3)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard_size)
    tokenizer.save_pretrained(folder)
    minified = json.dumps(json.loads((folder / "tokenizer.json").read_text()))
    (folder / "tokenizer.json").write_text(minified + "\n")
    record(load(str(folder)), tokenizer, folder / "expected.json", logit_stride=1)


def load(source: str) -> Any:
    return transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32, attn_implementation="eager")


def make_gguf_files() -> None:
    """Two checkpoints as they are, and one quantised, for which `transformers` is given the rounded weights."""
    folder = FOLDER / "gguf"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    kinds = gguf.GGMLQuantizationType
    for name, formats, most_tensors in [
        ("llama3", [kinds.BF16], 0),
        ("starcoder2", [kinds.BF16], 20),
        ("qwen3", [kinds.Q8_0, kinds.Q4_0, kinds.F16], 0),
    ]:
        model, tokenizer = load(str(FOLDER / name)), transformers.AutoTokenizer.from_pretrained(FOLDER / name)
        write_gguf(model, FOLDER / name, folder / f"{name}.gguf", formats, most_tensors)
        if len(formats) > 1:
            record(model, tokenizer, folder / f"{name}.json", logit_stride=1)


def record(model: Any, tokenizer: Any, path: Path, logit_stride: int) -> None:
    cases = []
    if tokenizer.chat_template:
        for conversation in CONVERSATIONS:
            messages = [{"role": role, "content": content} for role, content in conversation]
            tokens = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=True)["input_ids"]
            cases.append({"request": {"messages": messages}, **compute(model, tokenizer, tokens, logit_stride)})
    else:
        for prefix in [CODE, CODE * 20, "def", "Return the"]:
            tokens = tokenizer(prefix)["input_ids"]
            cases.append({"request": {"prefix": prefix}, **compute(model, tokenizer, tokens, logit_stride)})
    path.write_text("[\n" + ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases) + "\n]\n")


def compute(model: Any, tokenizer: Any, tokens: list[int], logit_stride: int) -> dict[str, Any]:
    inputs = torch.tensor([tokens])
    with torch.no_grad():
        output = model(inputs, output_attentions=True)
        whole = model.generate(
            inputs, attention_mask=torch.ones_like(inputs), do_sample=False, max_new_tokens=REPLY_TOKENS
        )[0].tolist()

    def decode(part: list[int]) -> str:
        return str(tokenizer.decode(part, skip_special_tokens=True, clean_up_tokenization_spaces=False))

    return {
        "tokens": tokens,
        "logit_stride": logit_stride,
        "logits": [round(logit, 5) for logit in output.logits[0, -1, ::logit_stride].tolist()],
        "attention": [round(weight, 7) for weight in output.attentions[-1][0, :, -1].mean(0).tolist()],
        "reply": decode(whole)[len(decode(tokens)) :],
        "reply_tokens": len(whole) - len(tokens),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", action="store_true", help=f"also download and record {REAL_MODEL}")
    arguments = parser.parse_args()
    llama3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64}
    make_checkpoint(
        "llama3",
        TRIMMING_TEMPLATE,
        torch.bfloat16,
        "1MB",
        model_type="llama",
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=12,
        tie_word_embeddings=True,
        rope_parameters={"rope_type": "llama3", "rope_theta": 500.0, **llama3},
    )
    make_checkpoint(
        "qwen2",
        DEFAULT_SYSTEM_TEMPLATE,
        torch.float16,
        "28KB",
        model_type="qwen2",
        num_attention_heads=3,
        num_key_value_heads=1,
        tie_word_embeddings=False,
        rope_parameters={"rope_type": "default", "rope_theta": 1e6},
    )
    make_checkpoint(
        "base",
        None,
        torch.float32,
        "1MB",
        model_type="llama",
        num_attention_heads=2,
        attention_bias=True,
        mlp_bias=True,
        tie_word_embeddings=False,
        rope_parameters={"rope_type": "linear", "rope_theta": 1e4, "factor": 4.0},
    )
    # The windows are shorter than the prompts, and end inside a page of the cache.
    make_checkpoint(
        "mistral",
        TRIMMING_TEMPLATE,
        torch.bfloat16,
        "1MB",
        model_type="mistral",
        num_attention_heads=4,
        num_key_value_heads=2,
        sliding_window=37,
    )
    make_checkpoint(
        "starcoder2",
        DEFAULT_SYSTEM_TEMPLATE,
        torch.bfloat16,
        "1MB",
        model_type="starcoder2",
        num_attention_heads=4,
        num_key_value_heads=1,
        sliding_window=21,
    )
    make_checkpoint(
        "qwen3",
        DEFAULT_SYSTEM_TEMPLATE,
        torch.bfloat16,
        "1MB",
        hidden=32,
        model_type="qwen3",
        intermediate_size=32,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=24,
    )
    make_gguf_files()
    if arguments.real:
        tokenizer = transformers.AutoTokenizer.from_pretrained(REAL_MODEL)
        record(load(REAL_MODEL), tokenizer, FOLDER / "smollm2-135m.json", logit_stride=193)


if __name__ == "__main__":
    main()

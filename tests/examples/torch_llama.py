#!/usr/bin/env python3
"""The llama example's tokens and logits against transformers, which computes in float32.

    torch_llama.py [PROGRAM [MODEL_FOLDER]]

PROGRAM is by default ../example/llama from this file. Without a folder, it takes random models that
transformers saves. The example may be off by twice what transformers is in the model's own type.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import torch
    import transformers
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
except ImportError:
    print("skipped: the comparison needs PyTorch and transformers")
    sys.exit(0)

PROGRAM = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1] / "example/llama"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TEXT = "Größe: 日本語 🙂 costs 1234.50, doesn't it?\n\n  The capital of France is"
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500000.0,
    "factor": 32.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 1024,
}


def generate(folder, prompt):
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "logits")
        command = [PROGRAM, "--ids", "--tokens", "24", "--logits", file, "--", folder, prompt]
        lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
        read, written = ([int(word) for word in line.split()] for line in lines)
        logits = torch.frombuffer(bytearray(file.read_bytes()), dtype=torch.float32)
    return read, written, logits.view(len(written), -1)


def their_logits(folder, dtype, tokens, count):
    model = transformers.LlamaForCausalLM.from_pretrained(folder, dtype=dtype).to(DEVICE)
    return (
        model(torch.tensor([tokens], device=DEVICE), logits_to_keep=count).logits[0].float().cpu()
    )


def check(folder, prompt, dtype):
    read, written, logits = generate(folder, prompt)
    assert read == transformers.AutoTokenizer.from_pretrained(folder)(prompt).input_ids
    exact, narrow = (
        their_logits(folder, t, read + written[:-1], len(written)) for t in (torch.float32, dtype)
    )
    ours, theirs = (float((x - exact).norm() / exact.norm()) for x in (logits, narrow))
    same = int((exact.argmax(1) == torch.tensor(written)).sum())
    print(
        f"{len(read):5} tokens, {dtype}: off by {ours:.2g}, and transformers by {theirs:.2g};"
        f" {same} of {len(written)} new tokens are the same",
        flush=True,
    )
    assert written == logits.argmax(1).tolist()
    assert ours < 2 * theirs


def save_random_model(folder, dtype, **shape):
    config = transformers.LlamaConfig(
        vocab_size=5003,
        num_hidden_layers=2,
        max_position_embeddings=8192,
        initializer_range=1.3 * shape["hidden_size"] ** -0.5,
        **shape,
    )
    model = transformers.LlamaForCausalLM(config)
    for name, weight in model.named_parameters():
        if "norm" in name:
            weight.uniform_(0.5, 1.5)
    model.to(dtype).save_pretrained(folder, max_shard_size="20MB")
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: i for i, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)


def check_random_models():
    like_llama3 = {"num_key_value_heads": 2, "rope_parameters": LLAMA3_ROPE}
    like_smol = {"num_key_value_heads": 3, "tie_word_embeddings": True}
    for dtype, width, heads, repeats, more in (
        (torch.bfloat16, 1024, 8, 60, like_llama3),  # a prompt of two parts
        (torch.bfloat16, 576, 9, 1, like_smol),
        (torch.float16, 640, 8, 4, {}),
    ):
        shape = {"hidden_size": width, "intermediate_size": 3 * width, "num_attention_heads": heads}
        with tempfile.TemporaryDirectory() as folder:
            save_random_model(folder, dtype, **shape, **more)
            check(folder, TEXT * repeats, dtype)


if __name__ == "__main__":
    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    if len(sys.argv) > 2:
        chat = f"<|im_start|>user\n{TEXT * 8}<|im_end|>\n<|im_start|>assistant\n"
        for prompt in "Once upon a time", TEXT, chat:
            check(sys.argv[2], prompt, torch.bfloat16)
    else:
        check_random_models()

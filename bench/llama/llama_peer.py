"""The peer: Llama in PyTorch, in the manner of gpt-fast, on random weights.

The projections that share an input are one product, the cache is static, and torch.compile fuses
what lies between the products. All layers share the compiled code. A residual's sum waits for the
next norm, so that they fuse as in a model that is compiled whole.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import linear, scaled_dot_product_attention, silu

EPSILON = 1e-5
THETA = 500000.0


class Shape(NamedTuple):
    layers: int
    width: int
    hidden: int
    heads: int
    kv_heads: int
    head_size: int
    vocabulary: int


def random_matrix(rows: int, cols: int) -> Tensor:
    return torch.empty(rows, cols, dtype=torch.bfloat16).normal_(std=cols**-0.5)


def random_norm(width: int) -> Tensor:
    return torch.empty(width, dtype=torch.bfloat16).uniform_(0.5, 1.5)


class Layer:
    def __init__(self, shape: Shape, context: int) -> None:
        self.attention_norm, self.mlp_norm = random_norm(shape.width), random_norm(shape.width)
        self.qkv = random_matrix((shape.heads + 2 * shape.kv_heads) * shape.head_size, shape.width)
        self.out = random_matrix(shape.width, shape.heads * shape.head_size)
        self.gate_up = random_matrix(2 * shape.hidden, shape.width)
        self.down = random_matrix(shape.width, shape.hidden)
        self.keys = torch.zeros(1, shape.kv_heads, context, shape.head_size, dtype=torch.bfloat16)
        self.values = torch.zeros_like(self.keys)


def norm(x: Tensor, weight: Tensor) -> Tensor:
    wide = x.float()
    return (wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + EPSILON)).type_as(x) * weight


def rotate(x: Tensor, turns: Tensor) -> Tensor:
    first, second = x.float().chunk(2, -1)
    return (x * turns[0] + torch.cat((-second, first), -1) * turns[1]).type_as(x)


def before_attention(
    layer: Layer, x: Tensor, pending: Tensor, positions: Tensor, turns: Tensor
) -> tuple[Tensor, Tensor]:
    _, kv_heads, _, head_size = layer.keys.shape
    x = x + pending
    qkv = linear(norm(x, layer.attention_norm), layer.qkv).view(1, len(x), -1, head_size)
    q, k, v = qkv.split((qkv.shape[2] - 2 * kv_heads, kv_heads, kv_heads), 2)
    turns = turns[:, positions, None]
    layer.keys[:, :, positions] = rotate(k, turns).transpose(1, 2)
    layer.values[:, :, positions] = v.transpose(1, 2)
    return x, rotate(q, turns).transpose(1, 2)


def after_attention(layer: Layer, x: Tensor, attended: Tensor) -> tuple[Tensor, Tensor]:
    x = x + linear(attended, layer.out)
    gate, up = linear(norm(x, layer.mlp_norm), layer.gate_up).chunk(2, -1)
    return x, linear(silu(gate) * up, layer.down)


def choose(x: Tensor, pending: Tensor, weight: Tensor, head: Tensor) -> tuple[Tensor, Tensor]:
    logits = linear(norm(x + pending, weight), head)
    return logits, logits.argmax(-1)


class Model:
    def __init__(self, shape: Shape, context: int) -> None:
        self.embedding = random_matrix(shape.vocabulary, shape.width)
        self.layers = [Layer(shape, context) for _ in range(shape.layers)]
        self.norm, self.head = random_norm(shape.width), random_matrix(*self.embedding.shape)
        frequencies = THETA ** -(torch.arange(0, shape.head_size, 2) / shape.head_size)
        angles = torch.outer(torch.arange(context), frequencies).repeat(1, 2)
        self.turns = torch.stack((angles.cos(), angles.sin()))
        self.zeros = torch.zeros(context, shape.width, dtype=torch.bfloat16)
        self.before, self.after, self.choose = (
            torch.compile(part, fullgraph=True, dynamic=False)
            for part in (before_attention, after_attention, choose)
        )

    def forward(self, tokens: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """The last token's logits and the best of them, for a whole context or its last token.

        So attention needs no mask, though one graph for all lengths would, and be slower.
        """
        x, pending = self.embedding[tokens], self.zeros[: len(tokens)]
        for layer in self.layers:
            x, q = self.before(layer, x, pending, positions, self.turns)
            attended = scaled_dot_product_attention(
                q, layer.keys, layer.values, is_causal=len(x) > 1, enable_gqa=True
            )
            x, pending = self.after(layer, x, attended.transpose(1, 2).reshape(len(x), -1))
        logits, best = self.choose(x[-1:], pending[-1:], self.norm, self.head)
        return logits[0], best

    def weights(self) -> dict[str, Tensor]:
        """Under Hugging Face's names."""
        named = {"model.embed_tokens": self.embedding, "model.norm": self.norm}
        for i, layer in enumerate(self.layers):
            kv_width = layer.keys.shape[1] * layer.keys.shape[3]
            q, k, v = layer.qkv.split((layer.out.shape[1], kv_width, kv_width))
            gate, up = layer.gate_up.chunk(2)
            parts = {
                "input_layernorm": layer.attention_norm,
                "self_attn.q_proj": q,
                "self_attn.k_proj": k,
                "self_attn.v_proj": v,
                "self_attn.o_proj": layer.out,
                "post_attention_layernorm": layer.mlp_norm,
                "mlp.gate_proj": gate,
                "mlp.up_proj": up,
                "mlp.down_proj": layer.down,
            }
            named |= {f"model.layers.{i}.{name}": part for name, part in parts.items()}
        return {f"{name}.weight": part for name, part in (named | {"lm_head": self.head}).items()}


def capture(
    model: Model, tokens: Tensor, positions: Tensor, backend: SDPBackend
) -> tuple[Callable[[], object], Tensor]:
    """What replays the forward pass, and where that leaves the logits."""
    graph = torch.cuda.CUDAGraph()
    with sdpa_kernel(backend):
        model.forward(tokens, positions)
        with torch.cuda.graph(graph):
            logits, _ = model.forward(tokens, positions)
    return graph.replay, logits

"""One step of training a small transformer in torch, with every function checked by either library or by none."""

from collections.abc import Callable

import torch
from beartype import beartype
from jaxtyping import Float32 as PeerFloats
from jaxtyping import Int64 as PeerIntegers
from jaxtyping import jaxtyped
from torch.nn import functional

from benchmarks.by_hand import Function, floor
from benchmarks.harness import best_seconds, median_ratios, print_table
from tftypes import Float32, Int64, Shape, Tensor, axes, checked

BATCH, TOKENS, WIDTH, HEADS, LAYERS, WORDS = 8, 32, 128, 4, 4, 256

Decorator = Callable[..., Callable[[Function], Function]]


def typed_by(decorate: Callable[[Function], Function], tensor: Callable[[bool, list[str]], object]) -> Decorator:
    """A decorator that takes the shapes of some parameters and of the result, written as `"B T"` or `"int B T"`."""

    def with_shapes(result: str, **shapes: str) -> Callable[[Function], Function]:
        def annotate(function: Function) -> Function:
            for name, text in {**shapes, "return": result}.items():
                function.__annotations__[name] = tensor(text.startswith("int"), text.removeprefix("int").split())
            return decorate(function)

        return annotate

    return with_shapes


def our_tensor(is_integer: bool, names: list[str]) -> object:
    return Tensor[Int64 if is_integer else Float32, Shape[tuple(getattr(axes, name) for name in names)]]


def their_tensor(is_integer: bool, names: list[str]) -> object:
    return (PeerIntegers if is_integer else PeerFloats)[torch.Tensor, " ".join(names)]


def only_reading(function: Function) -> Function:
    return floor(function, "torch", torch.Tensor, [name for name in function.__annotations__ if name != "return"])


def loss_function(typed: Decorator) -> Function:
    @typed("B T D", x="B T D", gain="D")
    def norm(x, gain):
        return functional.layer_norm(x, gain.shape, gain)

    @typed("B T N", x="B T K", w="K N")
    def linear(x, w):
        return x @ w

    @typed("B H T E", x="B T D")
    def split_heads(x):
        return x.unflatten(2, (HEADS, -1)).transpose(1, 2)

    @typed("B H T E", q="B H T E", k="B H T E", v="B H T E")
    def attend(q, k, v):
        return functional.scaled_dot_product_attention(q, k, v, is_causal=True)

    @typed("B T D", x="B T D", q="D D", k="D D", v="D D", out="D D")
    def attention(x, q, k, v, out):
        heads = attend(*[split_heads(linear(x, w)) for w in (q, k, v)])
        return linear(heads.transpose(1, 2).flatten(2), out)

    @typed("B T D", x="B T D", up="D F", down="F D")
    def feed_forward(x, up, down):
        return linear(functional.gelu(linear(x, up)), down)

    @typed("B T D", x="B T D")
    def block(x, weights):
        first, second, up, down, *projections = weights
        x = x + attention(norm(x, first), *projections)
        return x + feed_forward(norm(x, second), up, down)

    @typed("", tokens="int B T", targets="int B T", words="V D")
    def loss(tokens, targets, words, layers):
        x = functional.embedding(tokens, words)
        for weights in layers:
            x = block(x, weights)
        return functional.cross_entropy(linear(x, words.T).flatten(0, 1), targets.flatten())

    return loss


def print_training_step() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)

    def weight(*shape: int) -> torch.Tensor:
        return torch.nn.Parameter(torch.randn(shape) / WIDTH**0.5)

    shapes = [(WIDTH,), (WIDTH,), (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH), *[(WIDTH, WIDTH)] * 4]
    words, layers = weight(WORDS, WIDTH), [[weight(*shape) for shape in shapes] for _ in range(LAYERS)]
    optimiser = torch.optim.SGD([words, *[one for layer in layers for one in layer]], lr=1e-4)
    tokens, targets = torch.randint(WORDS, (2, BATCH, TOKENS))

    def step_of(typed: Decorator) -> Callable[[], None]:
        loss = loss_function(typed)

        def step() -> None:
            optimiser.zero_grad()
            loss(tokens, targets, words, layers).backward()
            optimiser.step()

        return step

    steps = {
        "unchecked": step_of(typed_by(lambda function: function, our_tensor)),
        "unchecked again, for the noise": step_of(typed_by(lambda function: function, our_tensor)),
        "the floor": step_of(typed_by(only_reading, our_tensor)),
        "tftypes": step_of(typed_by(checked, our_tensor)),
        "jaxtyping + beartype": step_of(typed_by(jaxtyped(typechecker=beartype), their_tensor)),
    }
    ratios = median_ratios(steps, rounds=600)
    seconds = best_seconds({"step": steps["unchecked"]}, 1, rounds=10)["step"]
    rows = [(name, f"{ratio - 1:+.2%}") for name, ratio in list(ratios.items())[1:]]
    title = f"A training step of {seconds * 1e3:.0f} ms: {LAYERS} layers of width {WIDTH}, {BATCH * TOKENS} tokens"
    print_table([title, "CPU time added"], rows)

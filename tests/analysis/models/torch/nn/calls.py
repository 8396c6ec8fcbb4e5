"""A way to call each layer and function of torch.nn, with drawn sizes that are now and then wrong.

In a template, `{name}` is a drawn size or setting that keeps its value, and `{f(2, c)}` is a tensor of floats.
"""

RANKS = (1, 2, 3)
OTHER_DTYPES = ("float64", "int64", "float32", "int32")


class Drawn(dict):
    """The names that templates use. Each is drawn when it is first asked for."""

    def __init__(self, random, rank=2, errs=True):
        super().__init__(rank=rank, f=self.floats, i=self.indices, mask=self.mask, pick=self.pick, each=self.each)
        self.update(maybe=lambda text: self.pick(text, None), off=self.off)
        self.random, self.errs = random, errs

    def __missing__(self, name):
        def some(count, low, high):
            return [self.random.randint(low, high) for _ in range(count)]

        makers = {
            **dict.fromkeys("ncdelsh", lambda: some(1, 1, 4)[0]),
            **dict.fromkeys(("g", "r"), lambda: some(1, 1, 3)[0]),
            **dict.fromkeys(("yes", "yes2", "yes3"), lambda: self.pick(True, False)),
            "any": lambda: some(self.random.randint(0, 3), 1, 4),
            "axis": lambda: some(1, -2, 2)[0],
            "batch": lambda: self.pick([self["n"]], [self["n"]], []),
            "sides": lambda: some(self["rank"], 3, 9),
            "kernel": lambda: self.each(1, 4),
            "stride": lambda: self.each(1, 3),
            "padding": lambda: self.each(0, 1),
            "dilation": lambda: self.each(1, 2),
            "window": lambda: some(self["rank"], 1, 3),
            "how": lambda: f"reduction={self.pick('none', 'mean', 'sum')!r}",
        }
        self[name] = makers[name]()
        return self[name]

    def fill(self, template):
        return eval(f'f"""{template}"""', {"__builtins__": {}}, self)

    def pick(self, *options):
        return self.random.choice(options)

    def each(self, low, high):
        sizes = tuple(self.random.randint(low, high) for _ in range(self["rank"]))
        return self.pick(sizes, sizes[0])

    def slips(self):
        return self.errs and self.random.randint(0, 24) == 24

    def off(self, size):
        return size + self.slips()

    def floats(self, *shape, dtype="float32", maker="torch.rand({})"):
        shape = [size + self.slips() for size in shape]
        shape = shape[1:] if self.slips() else [2, *shape] if self.slips() else shape
        dtype = self.pick(*OTHER_DTYPES) if self.slips() else dtype
        return f"vague({maker.format(shape)}.to(torch.{dtype}))"

    def indices(self, *shape):
        return self.floats(*shape, dtype="int64")

    def mask(self, *shape):
        return self.floats(*shape, dtype=self.pick("bool", "float32"), maker="torch.zeros({})")


def spread(table):
    """Give each name its own entry. A `#` in a name stands for each rank."""
    return {
        name.replace("#", str(rank)): (entry, rank)
        for names, entry in table.items()
        for name in names.split()
        for rank in (RANKS if "#" in name else [next((n for n in RANKS if f"{n}d" in name), 2)])
    }


ANY = "{f(*any)}"
IMAGE = "{f(*batch, c, *sides)}"
GROUPED = "{f(*batch, c * g, *sides)}"
PAIR = "{f(n, *any)}, {f(n, *any)}"
CLASSES = "{f(*batch, c, *(any if batch else []))}, {i(*batch, *(any if batch else []))}"
SOFT_CLASSES = "{f(n, c, *any)}, {pick(f(n, c, *any), i(n, *any))}"
TRIPLE = "{f(*batch, c)}, {f(*batch, c)}, {f(*batch, c)}"
CTC = "{f(6, *batch, 3)}, {i(*batch, 2)} + 1, {i(*batch)} + 6, {i(*batch)} + 2"
PADDING = """{pick(padding, padding, "'valid'")}"""
CONV = f"{{d * g}}, {{kernel}}, {{stride}}, {PADDING}, {{dilation}}, {{off(g)}}, {{yes}}"
CONV += """, {pick("'zeros'", "'reflect'", "'circular'", "'replicate'")}"""
TRANSPOSED = "{d * g}, {kernel}, {stride}, {padding}, {each(0, 1)}, {g}, {yes}, {dilation}"
UNPOOL = "{f(*batch, c, *sides)}, {i(*batch, c, *sides)}"
WIDTHS = "{pick(r, (r, 1) * rank, (0, -1) * rank, (4, 3) * rank)}"
STEPS = "{f(*([*batch, l] if yes else [l, *batch]), c)}"
STATE = "{f(r * (1 + yes2), *batch, d + 1)}"
RECURRENT = "{c}, {d + 1}, {r}, bias={yes3}, batch_first={yes}, bidirectional={yes2}"
SOURCE, TARGET = (
    "{f(*([*batch, s] if yes else [s, *batch]), h * d)}",
    "{f(*([*batch, l] if yes else [l, *batch]), h * d)}",
)
BLOCK = "{h * d}, {off(h)}, {e}, batch_first={yes}, norm_first={yes2}, bias={yes3}"
SOURCE_MASKS = "{maybe(mask(s, s))}, {maybe(mask(*batch, s))}"
TARGET_MASKS = "{maybe(mask(l, l))}, {maybe(mask(l, s))}, {maybe(mask(*batch, l))}, {maybe(mask(*batch, s))}"
RESIZE = "{pick(f'size={each(1, 9)}', f'scale_factor={each(1, 3)}', f'scale_factor={pick(0.5, 1.5, 0.3)}')}"
MODE = """mode={pick('nearest', 'area', 'linear', 'bilinear', 'bicubic', 'trilinear', 'nearest-exact')!r}"""
FOLDED = "{f(*batch, c * 4, (sides[0] - 1) * (sides[1] - 1))}"

# name: (the constructor's arguments, those of the call)
LAYERS = spread(
    {
        "Identity ReLU ReLU6 GELU SiLU Mish SELU ELU CELU LeakyReLU RReLU Hardtanh Hardswish Hardsigmoid": ("", ANY),
        "Hardshrink Softshrink Softplus Softsign Sigmoid LogSigmoid Tanh Tanhshrink": ("", ANY),
        "Threshold": ("0.1, 2.0", ANY),
        "Dropout Dropout#d AlphaDropout FeatureAlphaDropout": ("0.0", "{f(n, c, *any)}"),
        "Softmax LogSoftmax Softmin GLU": ("{axis}", ANY),
        "Softmax2d": ("", IMAGE),
        "PReLU": ("{pick(1, c)}", "{f(n, c, *any)}"),
        "Flatten": ("{pick('', axis, f'{axis}, {pick(-1, 1, 2)}')}", ANY),
        "Unflatten": ("1, {pick((c, d), (-1, d))}", "{f(n, c * d, *any)}"),
        "Linear": ("{c}, {d}, {yes}", "{f(*any, c)}"),
        "LazyLinear": ("{d}, {yes}", "{f(*any, c)}"),
        "Bilinear": ("{c}, {d}, {e}, {yes}", "{f(*any, c)}, {f(*any, d)}"),
        "Embedding": ("{c}, {d}, {maybe(axis)}", "{i(*any)}"),
        "EmbeddingBag": ("{c}, {d}, include_last_offset={yes}", "{pick(i(n, l), f'{i(5)}, {i(n + 1)}')}"),
        "Conv#d": (f"{{c * g}}, {CONV}", GROUPED),
        "LazyConv#d": (CONV, GROUPED),
        "ConvTranspose#d": (f"{{c * g}}, {TRANSPOSED}", GROUPED + ", {pick(None, None, [2 * sides[0]] * rank)}"),
        "LazyConvTranspose#d": (TRANSPOSED, GROUPED),
        "Unfold": ("{kernel}, {dilation}, {padding}, {stride}", IMAGE),
        "Fold": ("{sides}, 2", FOLDED),
        "MaxPool#d": ("{kernel}, {maybe(stride)}, {padding}, {dilation}, {yes}, {yes2}", IMAGE),
        "AvgPool#d": ("{kernel}, {maybe(stride)}, {padding}, {yes}", IMAGE),
        "LPPool#d": ("2, {kernel if rank > 1 else r}, {maybe(stride)}, {yes}", IMAGE),
        "AdaptiveAvgPool#d": ("{pick(1, each(1, 4), (None, *window[1:]) if rank > 1 else 2)}", IMAGE),
        "AdaptiveMaxPool#d": ("{each(1, 4)}, {yes}", IMAGE),
        "FractionalMaxPool2d FractionalMaxPool3d": ("{r}, {pick(each(1, 4), 'output_ratio=0.5')}", IMAGE),
        "MaxUnpool#d": ("{each(2, 4)}, {maybe(stride)}, {padding}", UNPOOL),
        "BatchNorm#d": (
            "{c}, affine={yes}, track_running_stats={yes2}",
            "{f(n, c, *window[: rank - (yes3 and rank == 1)])}",
        ),
        "SyncBatchNorm": ("{c}", "{f(n + 1, c, *any)}"),
        "InstanceNorm#d": ("{c}, affine={yes}, track_running_stats={yes2}", "{f(*batch, c, *window)}"),
        "LazyBatchNorm#d LazyInstanceNorm#d": ("affine={yes}", "{f(n, c, *window)}"),
        "GroupNorm": ("{off(g)}, {c * g}, affine={yes}", "{f(n, c * g, *any)}"),
        "LayerNorm": ("{pick(c, (d, c), [d, c])}, 1e-5, {yes}, {yes2}", "{f(*any, d, c)}"),
        "RMSNorm": ("{pick(c, (d, c))}, None, {yes}", "{f(*any, d, c)}"),
        "LocalResponseNorm CrossMapLRN2d": ("1", "{f(n, c, *sides)}"),
        "ZeroPad#d ReflectionPad#d ReplicationPad#d CircularPad#d": (WIDTHS, IMAGE),
        "ConstantPad#d": (f"{WIDTHS}, 0.5", IMAGE),
        "PixelShuffle": ("{r}", "{f(*any, c * r * r, d, e)}"),
        "PixelUnshuffle": ("{r}", "{f(*any, c, d * r, e * r)}"),
        "ChannelShuffle": ("{g}", "{f(n, c * g, *any)}"),
        "Upsample": (f"{RESIZE}, {MODE}", "{f(n, c, *sides)}"),
        "UpsamplingNearest2d UpsamplingBilinear2d": (RESIZE, "{f(n, c, *sides)}"),
        "CosineSimilarity": ("{axis}", PAIR),
        "PairwiseDistance": ("keepdim={yes}", PAIR),
        "RNN GRU": (RECURRENT, f"{STEPS}, {{maybe({STATE[1:-1]})}}"),
        "LSTM": (RECURRENT + ", proj_size={pick(0, 0, d)}", f"{STEPS}, {{maybe(f'({STATE}, {STATE})')}}"),
        "RNNCell GRUCell": ("{c}, {d}, {yes}", "{f(*batch, c)}, {maybe(f(*batch, d))}"),
        # With a state of the wrong rank, torch itself may crash.
        "LSTMCell": ("{c}, {d}, {yes}", "{pick(f(*batch, c), f'torch.rand(2, {c}), [torch.rand(2, {off(d)})] * 2')}"),
        "MultiheadAttention": (
            "{h * d}, {off(h)}, 0.0, {yes2}, {yes3}, {pick(True, False)}, {maybe(h * d)}, {e}, {yes}",
            f"{TARGET}, {SOURCE}, {SOURCE.replace('h * d', 'e')}, {{maybe(mask(*batch, s))}}, {{pick(True, False)}}, "
            "{pick(None, mask(l, s), mask(h * (n if batch else 1), l, s))}, {pick(True, False)}",
        ),
        "TransformerEncoderLayer": (BLOCK, f"{SOURCE}, {SOURCE_MASKS}"),
        "TransformerDecoderLayer": (BLOCK, f"{TARGET}, {SOURCE}, {TARGET_MASKS}"),
        "TransformerEncoder": (f"nn.TransformerEncoderLayer({BLOCK}), {{r}}", f"{SOURCE}, {SOURCE_MASKS}"),
        "TransformerDecoder": (f"nn.TransformerDecoderLayer({BLOCK}), {{r}}", f"{TARGET}, {SOURCE}, {TARGET_MASKS}"),
        "Transformer": ("{h * d}, {h}, 1, {r}, {e}, batch_first={yes}", f"{SOURCE}, {TARGET}, {{maybe(mask(s, s))}}"),
        "L1Loss MSELoss SmoothL1Loss HuberLoss KLDivLoss PoissonNLLLoss HingeEmbeddingLoss": ("{how}", PAIR),
        "SoftMarginLoss MultiLabelSoftMarginLoss": ("{pick(how, 'reduce=False', 'size_average=False')}", PAIR),
        "BCELoss BCEWithLogitsLoss": ("{maybe(f(*any))}, {how}", PAIR),
        "NLLLoss NLLLoss2d": ("{maybe(f(c))}, {how}", CLASSES),
        "CrossEntropyLoss": ("{maybe(f(c))}, {how}", SOFT_CLASSES),
        "LinearCrossEntropyLoss": ("{d}, {c}, out_features={(*any,)}, {how}", "{f(n, d)}, {i(n, *any)}"),
        "MultiMarginLoss": ("weight={maybe(f(c))}, {how}", "{f(*batch, c)}, {i(*batch)}"),
        "MultiLabelMarginLoss": ("{how}", "{f(*batch, c)}, {i(*batch, c)}"),
        "MarginRankingLoss GaussianNLLLoss TripletMarginLoss TripletMarginWithDistanceLoss": ("{how}", TRIPLE),
        "CosineEmbeddingLoss": ("{how}", "{f(*batch, c)}, {f(*batch, c)}, {f(*batch)}"),
        "CTCLoss": ("{how}", CTC),
        "AdaptiveLogSoftmaxWithLoss": ("{c + 16}, 9, [{d}, {off(8)}]", "{f(*batch, c + 16)}, {i(*batch)}"),
        "Sequential": ("nn.Linear({c}, {d}), nn.ReLU(), nn.Linear({off(d)}, {e})", "{f(*any, c)}"),
        "DataParallel": ("nn.Linear({c}, {d})", "{f(*any, c)}"),
    }
)

WEIGHTS = "{maybe(f(c))}, {maybe(f(c))}"
# name: the arguments
FUNCTIONS = spread(
    {
        "relu relu_ relu6 elu elu_ selu selu_ celu celu_ leaky_relu leaky_relu_ rrelu rrelu_ gelu silu mish": ANY,
        "hardtanh hardtanh_ hardswish hardsigmoid hardshrink softshrink softplus softsign": ANY,
        "tanh tanhshrink sigmoid logsigmoid": ANY,
        "threshold threshold_": f"{ANY}, 0.1, 2.0",
        "dropout dropout#d alpha_dropout feature_alpha_dropout": "{f(n, c, *any)}, 0.0",
        "softmax log_softmax softmin gumbel_softmax glu normalize": ANY + ", dim={axis}",
        "prelu": "{f(n, c, *any)}, {f(pick(1, c))}",
        "linear": "{f(*any, c)}, {f(d, c)}, {maybe(f(d))}",
        "bilinear": "{f(*any, c)}, {f(*any, d)}, {f(e, c, d)}, {maybe(f(e))}",
        "embedding": "{pick(i(*any), 'torch.arange(3)')}, {f(c, d)}",
        "embedding_bag": "{i(n, l)}, {f(c, d)}",
        "one_hot": "{pick(i(*any), 'torch.arange(3)')}, {c}",
        "cosine_similarity": PAIR + ", {axis}",
        "pairwise_distance": PAIR + ", keepdim={yes}",
        "pdist": "{f(n, c)}",
        "conv#d": GROUPED + ", {f(d * g, c, *window)}, {maybe(f(d * g))}, "
        """{pick(f'{stride}, {padding}', "1, 'same'")}, {dilation}, {g}""",
        "conv_transpose#d": GROUPED + ", {f(c * g, d, *window)}, {maybe(f(d * g))}, {stride}, {padding}, "
        "{each(0, 1)}, {g}, {dilation}",
        "conv_tbc": "{f(l + 3, n, c)}, {f(r, c, d)}, {f(d)}, {g}",
        "unfold": IMAGE + ", {kernel}, {dilation}, {padding}, {stride}",
        "fold": FOLDED + ", {sides}, 2",
        "max_pool#d max_pool#d_with_indices": IMAGE + ", {kernel}, {stride}, {padding}, {dilation}, {yes}, {yes2}",
        "avg_pool#d": IMAGE + ", {kernel}, {stride}, {padding}, {yes}",
        "lp_pool#d": IMAGE + ", 2, {r}, {maybe(stride)}, {yes}",
        "adaptive_avg_pool#d": IMAGE + ", {each(1, 3)}",
        "adaptive_max_pool#d adaptive_max_pool#d_with_indices": IMAGE + ", {each(1, 3)}, {yes}",
        "fractional_max_pool2d fractional_max_pool2d_with_indices": IMAGE + ", {r}, {each(1, 4)}",
        "fractional_max_pool3d fractional_max_pool3d_with_indices": IMAGE + ", {r}, {each(1, 4)}",
        "max_unpool#d": UNPOOL + ", 2, output_size={maybe([2 * sides[0] + r - 1] * rank)}",
        "batch_norm instance_norm": "{f(n, c, *any)}, {f(c)}, {f(c)}, " + WEIGHTS + ", {yes}",
        "group_norm": "{f(n, c, *any)}, {pick(1, c, g)}, " + WEIGHTS,
        "layer_norm": "{f(*any, c)}, [{c}], " + WEIGHTS,
        "rms_norm": "{f(*any, c)}, [{c}], {maybe(f(c))}",
        "local_response_norm": "{f(n, c, *any)}, {r}",
        "pad": "{f(*any, 3, 4)}, {pick((r, 0), (1, -2, r, 3), (0, -r * 2), (1,))}, "
        "{pick('constant', 'constant', 'reflect', 'replicate', 'circular')!r}",
        "interpolate upsample": f"{{f(n, c, *pick(sides, sides, any))}}, {RESIZE}, {MODE}",
        "upsample_nearest upsample_bilinear": f"{{f(n, c, *sides)}}, {RESIZE}",
        "grid_sample": "{f(n, c, *sides, *[2] * yes)}, {f(n, *window, *[2] * yes, 2 + yes)}",
        "affine_grid": "{f(n, 2 + yes, 3 + yes)}, {[n, c, *sides, *[2] * yes]}",
        "pixel_shuffle": "{f(*any, c * r * r, d, e)}, {r}",
        "pixel_unshuffle": "{f(*any, c, d * r, e * r)}, {r}",
        "channel_shuffle native_channel_shuffle": "{f(n, c * g, *any)}, {g}",
        "scaled_dot_product_attention": "{f(*batch, h * (g if yes else 1), l, d)}, {f(*batch, h, s, d)}, "
        "{f(*batch, h, s, e)}, {pick(None, mask(l, s), mask(*batch, 1, 1, s))}, enable_gqa={yes}",
        "multi_head_attention_forward": "{f(l, *batch, h * d)}, {f(s, *batch, h * d)}, {f(s, *batch, h * d)}, "
        "{h * d}, {h}, torch.rand({3 * h * d}, {h * d}), None, None, None, {yes}, 0.0, torch.rand({e}, {h * d}), "
        "None, need_weights={yes2}, attn_mask={maybe(mask(l, s))}",
        "l1_loss mse_loss smooth_l1_loss huber_loss kl_div poisson_nll_loss hinge_embedding_loss": PAIR + ", {how}",
        "soft_margin_loss multilabel_soft_margin_loss": PAIR + ", {how}",
        "binary_cross_entropy binary_cross_entropy_with_logits": PAIR + ", {maybe(f(*any))}, {how}",
        "nll_loss": CLASSES + ", {maybe(f(c))}, {how}",
        "cross_entropy": f"{{pick(f'{CLASSES}', f'{SOFT_CLASSES}')}}, {{maybe(f(c))}}, {{how}}",
        "linear_cross_entropy": "{f(*batch, d)}, {f(c, d)}, {i(*batch)}, {how}",
        "multi_margin_loss": "{f(*batch, c)}, {i(*batch)}, {how}",
        "multilabel_margin_loss": "{f(*batch, c)}, {i(*batch, c)}, {how}",
        "margin_ranking_loss gaussian_nll_loss triplet_margin_loss": TRIPLE + ", {how}",
        "triplet_margin_with_distance_loss": TRIPLE + ", distance_function={maybe('F.cosine_similarity')}, {how}",
        "cosine_embedding_loss": "{f(*batch, c)}, {f(*batch, c)}, {f(*batch)}, {how}",
        "ctc_loss": CTC + ", {how}",
        "grouped_mm": "torch.rand({g}, {n}, 8).bfloat16(), torch.rand({g}, 8, 16).bfloat16()",
    }
)

HEADER = "import torch\nimport torch.nn.functional as F\nfrom torch import nn"
# The shapes and dtypes of a layer's state under their names, and the number of its parameters.
STATE_OF_M = "list(m.state_dict().items()), sum(p.numel() for p in m.parameters())"


def construction(name, drawn):
    return f"m = nn.{name}({drawn.fill(LAYERS[name][0][0])})"


def line(name, random):
    """Source that calls the layer or function of that name."""
    entry, rank = LAYERS.get(name) or FUNCTIONS[name]
    drawn = Drawn(random, rank)
    if name in FUNCTIONS:
        return f"F.{name}({drawn.fill(entry)})"
    return f"{construction(name, drawn)}; m({drawn.fill(entry[1])}), {STATE_OF_M}"

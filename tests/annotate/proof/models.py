"""Small models of five installed libraries. Each function gives calls, for a batch size, a length and a width."""

import functools


def vit_pytorch(batch, length, width):
    from tests.analysis.corpus.frameworks import on_torch

    on_torch.prepare()
    import torch
    from vit_pytorch import cait, cvt, deepvit, simple_vit, vit, vit_1d

    body = {"num_classes": width // 4, "dim": width, "depth": 2, "heads": 4, "mlp_dim": 2 * width}
    usual, image = {"image_size": 4 * length, "patch_size": 4, **body}, torch.randn(batch, 3, 4 * length, 4 * length)
    for cls in vit.ViT, simple_vit.SimpleViT, deepvit.DeepViT, functools.partial(cait.CaiT, cls_depth=1):
        yield cls(**usual), image
    yield vit_1d.ViT(seq_len=8 * length, patch_size=8, **body), torch.randn(batch, 3, 8 * length)
    widths = {f"s{stage}_emb_dim": stage * width for stage in (1, 2, 3)}
    yield cvt.CvT(num_classes=7, s3_depth=1, **widths).eval(), image


def more_of_vit_pytorch(batch, length, width):
    from tests.analysis.corpus.frameworks import on_torch

    on_torch.prepare()
    import torch
    from vit_pytorch import crossformer, nest, pit, t2t, twins_svt

    usual, image = {"image_size": 16 * length, "num_classes": 7}, torch.randn(batch, 3, 16 * length, 16 * length)
    yield pit.PiT(patch_size=8, dim=width, depth=(1, 1), heads=2, mlp_dim=2 * width, **usual), image
    yield t2t.T2TViT(dim=width, depth=1, heads=2, mlp_dim=2 * width, t2t_layers=((7, 4), (3, 2)), **usual), image
    yield nest.NesT(patch_size=4, dim=width, heads=2, num_hierarchies=2, block_repeats=1, **usual), image
    sizes = {"dim": (4 * width,) * 4, "depth": 1, "global_window_size": 1, "local_window_size": length // 2}
    yield crossformer.CrossFormer(num_classes=7, **sizes), image
    stages = {"emb_dim": width, "local_patch_size": 1, "global_k": 1, "depth": 1}
    yield twins_svt.TwinsSVT(num_classes=7, **{f"s{n}_{k}": v for n in "1234" for k, v in stages.items()}), image


def torchvision(batch, length, width):
    from tests.analysis.corpus.frameworks import on_torch

    on_torch.prepare()
    import torch
    from torchvision import models

    image = torch.randn(batch, 3, 16 * length, 16 * length)
    for block in models.resnet.BasicBlock, models.resnet.Bottleneck:
        yield models.ResNet(block, [1, 1, 1, 1], width), image
    yield models.MobileNetV2(width, width / 64), image
    yield models.SqueezeNet("1_1", width), image
    yield models.ShuffleNetV2([2, 1, 1], [width * n for n in range(1, 6)], width), image
    yield models.VisionTransformer(16 * length, 16, 1, 4, width, 2 * width), image


def keras_hub(batch, length, width):
    from tests.analysis.corpus.frameworks import on_keras

    on_keras.prepare()
    import numpy as np
    from keras_hub import models

    body = {"vocabulary_size": 99, "num_layers": 1, "hidden_dim": width, "intermediate_dim": 2 * width}
    ones = np.ones((batch, length), "int32")
    tokens = {"token_ids": ones, "padding_mask": ones}
    yield models.LlamaBackbone(num_query_heads=4, num_key_value_heads=2, **body), tokens
    yield models.GPT2Backbone(num_heads=4, **body), tokens
    yield models.BertBackbone(num_heads=4, **body), {**tokens, "segment_ids": ones}
    shape = (4 * length, 4 * length, 3)
    model = models.ViTBackbone(shape, patch_size=4, num_layers=1, num_heads=4, hidden_dim=width, mlp_dim=2 * width)
    yield model, np.ones((batch, *shape), "float32")


def more_of_keras_hub(batch, length, width):
    from tests.analysis.corpus.frameworks import on_keras

    on_keras.prepare()
    import numpy as np
    from keras_hub import models

    body = {"vocabulary_size": 99, "num_layers": 1, "hidden_dim": width, "intermediate_dim": 2 * width}
    ones = np.ones((batch, length), "int32")
    tokens = {"token_ids": ones, "padding_mask": ones}
    yield models.GemmaBackbone(num_query_heads=4, num_key_value_heads=2, head_dim=4, **body), tokens
    yield models.BloomBackbone(num_heads=4, **body), tokens
    yield models.DebertaV3Backbone(num_heads=4, max_sequence_length=16, bucket_size=8, **body), tokens
    yield models.FNetBackbone(max_sequence_length=16, **body), {"token_ids": ones, "segment_ids": ones}
    both = {f"{side}_{name}": ones for side in ("encoder", "decoder") for name in tokens}
    yield models.T5Backbone(num_heads=4, **body), both


def traced(cls, *settings, **options):
    """An equinox model of which nothing is compiled: checks run while a function is traced."""
    import equinox
    import jax
    import numpy as np

    def zeros(leaf):
        return jax.device_put(np.zeros(leaf.shape, leaf.dtype)) if isinstance(leaf, jax.ShapeDtypeStruct) else leaf

    model = jax.tree.map(zeros, equinox.filter_eval_shape(cls, *settings, key=jax.random.key(0), **options))
    return functools.partial(jax.eval_shape, functools.partial(model))


def pdequinox(batch, length, width):
    """It takes one example, so `batch` is its channels."""
    import numpy as np
    from pdequinox import arch

    settings = {
        arch.ClassicFNO: {"hidden_channels": width, "num_modes": 4, "num_blocks": 1},
        arch.ClassicResNet: {"hidden_channels": width, "num_blocks": 1},
        arch.ClassicUNet: {"hidden_channels": width, "num_levels": 1},
        arch.ConvNet: {"hidden_channels": width, "depth": 2},
        arch.MLP: {"num_points": 4 * length, "width_size": width},
    }
    for cls, options in settings.items():
        yield traced(cls, 2, batch, 5, **options), np.ones((batch, 4 * length, 4 * length), "f4")


def esm2quinox(batch, length, width):
    """It takes one sequence, so `batch` is its depth."""
    import numpy as np
    from esm2quinox import ESM2

    yield traced(ESM2, batch, width, 4, token_dropout=True), np.ones(length, "i4")


KERAS_LAYERS = (
    "cached_multi_head_attention",
    "position_embedding",
    "rotary_embedding",
    "transformer_decoder",
    "transformer_encoder",
    "transformer_layer_utils",
)
# library, with a suffix for a second set of models: (its models, what is annotated)
LIBRARIES = {
    "vit_pytorch": (vit_pytorch, [f"{name}.py" for name in ("vit", "simple_vit", "deepvit", "cait", "vit_1d", "cvt")]),
    "vit_pytorch.more": (
        more_of_vit_pytorch,
        [f"{name}.py" for name in ("crossformer", "nest", "pit", "t2t", "twins_svt")],
    ),
    "torchvision": (
        torchvision,
        [f"models/{name}.py" for name in ("resnet", "mobilenetv2", "squeezenet", "shufflenetv2", "vision_transformer")],
    ),
    "keras_hub": (
        keras_hub,
        [
            *(
                f"src/models/llama/llama_{name}.py"
                for name in ("attention", "decoder", "layernorm", "rotary_embedding")
            ),
            "src/models/vit/vit_layers.py",
            *(f"src/layers/modeling/{name}.py" for name in KERAS_LAYERS),
        ],
    ),
    "keras_hub.more": (
        more_of_keras_hub,
        [
            *(
                f"src/models/gemma/{name}.py"
                for name in ("gemma_attention", "gemma_decoder_block", "rms_normalization")
            ),
            *(f"src/models/bloom/bloom_{name}.py" for name in ("attention", "decoder")),
            *(f"src/models/deberta_v3/disentangled_{name}.py" for name in ("attention_encoder", "self_attention")),
            *(f"src/models/t5/t5_{name}.py" for name in ("layer_norm", "multi_head_attention", "transformer_layer")),
            "src/models/deberta_v3/relative_embedding.py",
            "src/layers/modeling/f_net_encoder.py",
        ],
    ),
    "pdequinox": (pdequinox, ["."]),
    "esm2quinox": (esm2quinox, ["."]),
}

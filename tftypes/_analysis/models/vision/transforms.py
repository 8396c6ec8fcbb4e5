"""`torchvision.transforms`, its `v2`, and the `functional` module of each."""

from collections.abc import Callable
from functools import partial

from tftypes._analysis.host import host
from tftypes._analysis.models.python.plain import instance_of, lasting
from tftypes._analysis.models.reading import sequence
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.nn.members import overrides
from tftypes._analysis.models.torch.nn.module import Module
from tftypes._analysis.models.vision import effects
from tftypes._analysis.models.vision.images import Image, channels_of, sides_of
from tftypes._analysis.shapes import Unsure, has_rank
from tftypes._analysis.values import Dict, Either, Instance, List, Tensor, Unknown, Value, has_gap, size_value

Effect = Callable[..., Value]

_ROOT = "torchvision.transforms"
V1, V2, BOTH = Names(_ROOT), Names(f"{_ROOT}.v2"), Names(_ROOT, f"{_ROOT}.v2")
F1, F2 = Names(f"{_ROOT}.functional"), Names(f"{_ROOT}.v2.functional")
V1.alias("transforms autoaugment", _ROOT)

# Names, their parameters up to the last that matters, and their effect. It is given those that are marked with `!`.
_CLASSES: list[tuple[str, str, Effect]] = [
    ("Resize", "size! interpolation max_size!", effects.resize),
    ("CenterCrop RandomResizedCrop", "size!", effects.crop),
    ("RandomCrop", "size! padding! pad_if_needed!", effects.random_crop),
    ("FiveCrop", "size!", effects.five_crops),
    ("TenCrop", "size!", effects.ten_crops),
    ("Pad", "padding!", effects.pad),
    ("RandomRotation", "degrees interpolation expand!", effects.rotate),
    ("ConvertImageDtype", "dtype!", effects.to_dtype),
    ("ToPILImage", "mode!", effects.to_pil_image),
    ("PILToTensor", "", effects.pil_to_tensor),
    (
        """RandomHorizontalFlip RandomVerticalFlip ColorJitter RandomAffine RandomPerspective RandomGrayscale
        RandomErasing GaussianBlur RandomInvert RandomPosterize RandomSolarize RandomAdjustSharpness RandomAutocontrast
        RandomEqualize ElasticTransform AutoAugment RandAugment TrivialAugmentWide AugMix""",
        "",
        effects.keep,
    ),
]
_V1_CLASSES: list[tuple[str, str, Effect]] = [
    ("ToTensor", "", effects.to_tensor),
    ("Grayscale", "num_output_channels!", effects.grayscale_v1),
    ("Normalize", "mean! std!", effects.normalize),
]
_V2_CLASSES: list[tuple[str, str, Effect]] = [
    ("ToTensor", "", effects.to_tensor_unless_one),
    ("Normalize", "mean! std! inplace!", effects.normalize_v2),
    ("ToImage", "", effects.to_image),
    ("Grayscale", "num_output_channels!", effects.grayscale),
    ("ToDtype", "dtype!", effects.to_dtype),
    ("RGB", "", effects.to_rgb),
    ("ToPureTensor GaussianNoise JPEG RandomPhotometricDistort RandomChannelPermutation", "", effects.keep),
    ("RandomZoomOut ScaleJitter RandomShortestSize RandomResize", "", effects.any_sides),
]
_FUNCTIONS: list[tuple[str, str, Effect]] = [
    ("resize", "size! interpolation max_size!", effects.resize),
    ("center_crop", "output_size!", effects.crop),
    ("crop", "top left height! width!", effects.crop_to),
    ("resized_crop", "top left height width size!", effects.crop),
    ("five_crop", "size!", effects.five_crops),
    ("ten_crop", "size!", effects.ten_crops),
    ("pad", "padding!", effects.pad),
    ("rotate", "angle interpolation expand!", effects.rotate),
    ("convert_image_dtype", "dtype!", effects.to_dtype),
    ("to_pil_image", "mode!", effects.to_pil_image),
    ("to_tensor", "", effects.to_tensor),
    ("pil_to_tensor", "", effects.pil_to_tensor),
    (
        """hflip vflip affine perspective erase gaussian_blur invert posterize solarize autocontrast equalize
        elastic_transform adjust_brightness adjust_contrast adjust_saturation adjust_hue adjust_gamma
        adjust_sharpness""",
        "",
        effects.keep,
    ),
]
_V1_FUNCTIONS: list[tuple[str, str, Effect]] = [
    ("normalize", "mean! std!", effects.normalize),
    ("rgb_to_grayscale to_grayscale", "num_output_channels!", effects.grayscale_v1),
]
_V2_FUNCTIONS: list[tuple[str, str, Effect]] = [
    ("normalize", "mean! std! inplace!", effects.normalize_v2),
    ("to_image", "", effects.to_image),
    ("rgb_to_grayscale to_grayscale", "num_output_channels!", effects.grayscale),
    ("to_dtype", "dtype!", effects.to_dtype),
    ("horizontal_flip vertical_flip", "", effects.keep),
]
_DEFAULTS = {"pad_if_needed": False, "expand": False, "inplace": False, "num_output_channels": 1}
# The attributes that have no bearing on a shape.
_OTHER_SETTINGS = """p interpolation antialias fill padding_mode scale ratio degrees translate shear center brightness
    contrast saturation hue kernel_size sigma alpha value inplace bits threshold sharpness_factor distortion_scale
    vertical_flip policy policies num_ops magnitude num_magnitude_bins severity"""
_NO_MODULES = ("ToTensor", "PILToTensor", "ToPILImage")


def _settings(parameters: str, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> dict[str, Value]:
    """The values of the marked parameters."""
    if has_gap(arguments):
        raise Unsure
    given = dict(zip(parameters.replace("!", "").split(), arguments, strict=False)) | keywords
    marked = [name[:-1] for name in parameters.split() if name.endswith("!")]
    return {name: given.get(name, _DEFAULTS.get(name)) for name in marked}


def _apply(effect: Effect, settings: list[Value], x: Value) -> Value:
    if isinstance(x, Either):
        return host().either(*[partial(effect, option, *settings) for option in x.options])
    return effect(x, *settings)


def _is_label(x: Value) -> bool:
    return x is None or isinstance(x, (int, float, str)) or (isinstance(x, Unknown) and x.kind not in (None, "tensor"))


def _on_sample(change: Callable[[Value], Value], sample: Value) -> Value:
    """v2 looks inside a sample. What it does to a tensor goes by its class, so only a lone image's is known."""
    parts = list(sample.values()) if isinstance(sample, Dict) else sample
    if not isinstance(parts, (tuple, list)):
        if effects.is_tensor(sample) and has_rank(sample.shape) and len(sample.shape) < 3:
            raise Unsure  # It may hold boxes.
        return change(sample)
    if has_gap(parts) or getattr(sample, "_cls_", None) or getattr(sample, "_lost_", None):
        raise Unsure
    is_alone = sum(not _is_label(part) for part in parts) == 1
    doubt = host().unknown("a part of a sample that a transform was given", "annotate the variable that takes it")
    changed = [
        part if _is_label(part) else _on_sample(change, part) if is_alone or isinstance(part, Image) else doubt
        for part in parts
    ]
    if isinstance(sample, Dict):
        return Dict(zip(sample, changed, strict=True))
    return List(changed) if isinstance(sample, list) else tuple(changed)


def _get_params(*arguments: Value, **keywords: Value) -> Value:
    return host().unknown("the random parameters of a transform", free=True)


def _other_setting(self: Value, name: Value) -> Value:
    if self._lost_ is None and isinstance(name, str) and name not in _OTHER_SETTINGS.split():
        host().throw(AttributeError, name)
    return host().unknown("a setting of a transform")


def _transform_class(name: str, parameters: str, effect: Effect, is_v2: bool) -> type:
    base = Instance if name in _NO_MODULES and not is_v2 else Module
    marked = list(_settings(parameters, (), {}))

    def initialise(self: Value, *arguments: Value, **keywords: Value) -> None:
        if base is Module:
            Module.__init__(self)
        for key, value in _settings(parameters, arguments, keywords).items():
            is_square = key == "size" and isinstance(value, int) and name != "Resize"
            setattr(self, key, (value, value) if is_square else value)
        if self._cls_ is not None and self._cls_.path is None:
            self._lost_ = host().unknown("a setting of a transform")  # A subclass may read the others.

    def change(self: Value, x: Value) -> Value:
        return _apply(effect, [getattr(self, key) for key in marked], x)

    def forward(self: Value, img: Value) -> Value:
        return change(self, img)

    def forward_v2(self: Value, *inputs: Value) -> Value:
        if any(overrides(self, hook) for hook in ("transform", "_transform", "make_params", "_get_params")):
            raise Unsure
        return _on_sample(partial(change, self), inputs[0] if len(inputs) == 1 and not has_gap(inputs) else inputs)

    members: dict[str, Value] = {"__init__": initialise, "get_params": staticmethod(_get_params)}
    members["__getattr__"] = _other_setting
    members["forward" if base is Module else "__call__"] = forward_v2 if is_v2 else forward
    return type(name, (base,), members)


def _function(parameters: str, effect: Effect, is_v2: bool) -> Effect:
    def row(img: Value, /, *arguments: Value, **keywords: Value) -> Value:
        change = partial(_apply, effect, list(_settings(parameters, arguments, keywords).values()))
        return _on_sample(change, img) if is_v2 else change(img)

    return row


for _is_v2, _classes, _functions in ((False, _V1_CLASSES, _V1_FUNCTIONS), (True, _V2_CLASSES, _V2_FUNCTIONS)):
    for _names, _parameters, _effect in _CLASSES + _classes:
        for _name in _names.split():
            (V2 if _is_v2 else V1).set(_name, _transform_class(_name, _parameters, _effect, _is_v2))
    for _names, _parameters, _effect in _FUNCTIONS + _functions:
        (F2 if _is_v2 else F1).set(_names, _function(_parameters, _effect, _is_v2))

for _owner in (F1, F2):
    _owner.set("get_dimensions", lambda img: [size_value(one) for one in (channels_of(img), *sides_of(img))])
    _owner.set("get_image_size", lambda img: [size_value(one) for one in sides_of(img)[::-1]])
    _owner.set("get_image_num_channels", lambda img: size_value(channels_of(img)))


def _steps(transforms: Value) -> list[Value]:
    steps = list(host().iterate(transforms))
    if has_gap(steps):
        raise Unsure("its transforms are not known")
    return steps


def _in_turn(transforms: Value, *inputs: Value) -> Value:
    result = inputs[0] if len(inputs) == 1 else inputs
    for step in _steps(transforms):
        result = host().call(step, result) if len(inputs) == 1 else host().call(step, *host().iterate(result))
    return result


def _perhaps(self: Value, *inputs: Value) -> Value:
    ways = [partial(_in_turn, self.transforms, *inputs), partial(_in_turn, (), *inputs)]
    return ways[0]() if self.p == 1 else ways[1]() if self.p == 0 else host().either(*ways)


def _any_one(self: Value, *inputs: Value) -> Value:
    return host().either(*[partial(host().call, step, *inputs) for step in sequence(self.transforms)])


@V1()
class Compose(Instance):
    def __init__(self, transforms: Value) -> None:
        self.transforms = transforms

    def __call__(self, img: Value) -> Value:
        return _in_turn(self.transforms, img)


@V2("Compose")
class ComposeModule(Module):
    def __init__(self, transforms: Value) -> None:
        super().__init__()
        self.transforms = transforms

    def forward(self, *inputs: Value, **keywords: Value) -> Value:
        if has_gap(inputs):
            raise Unsure
        return _in_turn(self.transforms, *inputs)


@BOTH()
class RandomApply(Module):
    def __init__(self, transforms: Value, p: Value = 0.5) -> None:
        super().__init__()
        self.transforms, self.p = transforms, p

    forward = _perhaps


@V1()
class RandomChoice(Instance):
    def __init__(self, transforms: Value, p: Value = None) -> None:
        self.transforms, self.p = transforms, p

    __call__ = _any_one


@V2("RandomChoice")
class RandomChoiceModule(Module):
    def __init__(self, transforms: Value, p: Value = None) -> None:
        super().__init__()
        self.transforms, self.p = transforms, p

    forward = _any_one


@V1()
class Lambda(Instance):
    def __init__(self, lambd: Value) -> None:
        self.lambd = lambd

    def __call__(self, img: Value) -> Value:
        return host().call(self.lambd, img)


@V2("Lambda")
class LambdaModule(Module):
    def __init__(self, lambd: Value, *types: Value) -> None:
        super().__init__()
        self.lambd, self.types = lambd, types

    def forward(self, *inputs: Value, **keywords: Value) -> Value:
        if self.types or len(inputs) != 1 or not isinstance(inputs[0], (Image, Tensor)):
            raise Unsure
        return host().call(self.lambd, inputs[0])


@Names(f"{_ROOT}._presets")()
class ImageClassification(Module):
    """What `weights.transforms()` gives for a classifier."""

    def __init__(
        self, *, crop_size: Value, resize_size: Value = 256, mean: Value = None, std: Value = None, **others: Value
    ) -> None:
        super().__init__()
        self.crop_size, self.resize_size = List([crop_size]), List([resize_size])
        self.mean = List((0.485, 0.456, 0.406) if mean is None else sequence(mean))
        self.std = List((0.229, 0.224, 0.225) if std is None else sequence(std))
        self.interpolation = self.antialias = host().unknown("a setting of a transform")

    def forward(self, img: Value) -> Value:
        cropped = effects.crop(img, self.crop_size)
        x = cropped if isinstance(cropped, Tensor) else effects.to_image(cropped)
        return effects.normalize(effects.to_dtype(x, None), self.mean, self.std)


def _mode_for(value: Value) -> Value:
    if not isinstance(value, str) or value not in _MODES:
        raise Unsure
    return _MODES[value]


_EVERYWHERE = Names(*BOTH.prefixes, *F1.prefixes, *F2.prefixes)
_INTERPOLATION = _EVERYWHERE.declare("InterpolationMode", _mode_for)
_MODES = {
    value: lasting(instance_of(_INTERPOLATION, name=value.upper().replace("-", "_"), value=value))
    for value in ("nearest", "nearest-exact", "bilinear", "bicubic", "box", "hamming", "lanczos")
}
_INTERPOLATION.members.update({mode.name: mode for mode in _MODES.values()}, _frozen_=True)

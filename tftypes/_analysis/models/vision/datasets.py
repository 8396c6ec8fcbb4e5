"""`torchvision.datasets`. A length or a sample goes by the attributes as they are, since scripts replace them."""

from functools import partial

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import is_size, size, sizes
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.utils.datasets import Dataset, any_index, as_length, length_of
from tftypes._analysis.models.vision.images import Image, image_of, planes
from tftypes._analysis.shapes import Shape, Unsure, has_rank, ranked
from tftypes._analysis.values import Dict, Either, Gap, Instance, List, Native, Tensor, Unknown, Value
from tftypes._sizes import Dim

SETS = Names("torchvision.datasets")
SETS.alias("vision mnist cifar svhn stl10 usps fakedata folder imagenet celeba eurosat", "torchvision.datasets")

# A subclass that has one of these reads other files.
_SOURCES = ("resources", "mirrors", "raw_folder", "base_folder", "train_list", "test_list", "split_list", "url")
# For each split: the samples for training and for testing, and the classes.
_EMNIST = {
    "byclass": (697_932, 116_323, 62),
    "bymerge": (697_932, 116_323, 47),
    "balanced": (112_800, 18_800, 47),
    "letters": (124_800, 20_800, 27),
    "digits": (240_000, 40_000, 10),
    "mnist": (60_000, 10_000, 10),
}
_SVHN = {"train": 73_257, "test": 26_032, "extra": 531_131}
_STL10 = {"train": 5000, "test": 8000, "unlabeled": 100_000, "train+unlabeled": 105_000}


def _label() -> Unknown:
    return host().unknown("the label of a sample", kind="int", free=True)


def _name() -> Unknown:
    return host().unknown("a name read from a dataset", kind="str", free=True)


def _array(shape: Shape, dtype: str, framework: str = "numpy") -> Tensor:
    made = Tensor(shape, dtype, framework)
    made.cause = None if made.is_known else as_length(None).cause
    return made


def _overrides(dataset: Instance, *names: str) -> bool:
    own = [one for one in (dataset._cls_.mro if dataset._cls_ else ()) if one.path is None]
    return any(name in one.members for one in own for name in names) or not dataset.__dict__.keys().isdisjoint(names)


def _usual(dataset: Instance, count: Dim) -> Dim:
    return None if _overrides(dataset, *_SOURCES) else count


def _by_part(dataset: Instance, train: Value, training: Dim, testing: Dim) -> Dim:
    return _usual(dataset, {True: training, False: testing, None: None}[host().truth(train)])


def _name_classes(dataset: Value, count: Dim) -> None:
    if not _overrides(dataset, "classes"):
        dataset.classes = List([Gap(_name(), _usual(dataset, count))])
    dataset.class_to_idx = Dict((), Either((_label(),), _label().cause))


def _pick(dataset: Instance, name: str, index: Value) -> Value:
    return host().item(host().attribute(dataset, name), any_index() if is_size(index) else index)


def _length(dataset: Instance, name: str) -> Value:
    return as_length(length_of(host().attribute(dataset, name)))


def _through(transform: Value, x: Value) -> Value:
    if isinstance(transform, Either):
        return host().either(*[partial(_through, option, x) for option in transform.options])
    return x if transform is None else host().call(transform, x)


def _sample(dataset: Instance, image: Value, target: Value) -> Value:
    image = _through(host().attribute(dataset, "transform"), image)
    return image, _through(host().attribute(dataset, "target_transform"), target)


def _gray(pixels: Value) -> Image:
    return Image("L", *planes(pixels)[1:])


def _channels_first(shape: Shape) -> Image:
    return image_of(*ranked(shape)) if has_rank(shape) and len(shape) == 3 else Image()


@SETS("default_loader pil_loader")
def default_loader(path: Value) -> Value:
    return Image("RGB")


@SETS()
class VisionDataset(Dataset):
    def __init__(
        self, root: Value = None, transforms: Value = None, transform: Value = None, target_transform: Value = None
    ) -> None:
        self._lost_ = host().unknown("an attribute of a dataset")
        self.root, self.transform, self.target_transform = root, transform, target_transform
        self.transforms = transforms
        if transform is not None or target_transform is not None:
            self.transforms = StandardTransform(transform, target_transform)


@SETS()
class StandardTransform(Instance):
    def __init__(self, transform: Value = None, target_transform: Value = None) -> None:
        self.transform, self.target_transform = transform, target_transform

    def __call__(self, input: Value, target: Value) -> Value:
        return _sample(self, input, target)


class Stored(VisionDataset):
    """Its images are all in `data`."""

    def __len__(self) -> Value:
        return _length(self, "data")


class Halved(Stored):
    """It has a part for training and one for testing."""

    def __init__(
        self,
        root: Value,
        train: Value = True,
        transform: Value = None,
        target_transform: Value = None,
        download: Value = False,
    ) -> None:
        VisionDataset.__init__(self, root, None, transform, target_transform)
        self.train = train
        self._fill_()

    def __getitem__(self, index: Value) -> Value:
        return _sample(self, _gray(_pick(self, "data", index)), _label())


def _fill_digits(dataset: Value, count: Dim, classes: Dim) -> None:
    side = _usual(dataset, 28)
    dataset.data, dataset.targets = _array((count, side, side), "uint8", "torch"), _array((count,), "int64", "torch")
    if _overrides(dataset, "_load_data"):
        dataset.data = dataset.targets = host().unknown("what a subclass reads from a dataset's files")
    _name_classes(dataset, classes)


@SETS()
class MNIST(Halved):
    train_data = test_data = property(lambda self: self.data)
    train_labels = test_labels = property(lambda self: self.targets)

    def _fill_(self) -> None:
        _fill_digits(self, _by_part(self, self.train, 60_000, 10_000), 10)


for _dataset in ("FashionMNIST", "KMNIST"):
    SETS.set(_dataset, type(_dataset, (MNIST,), {}))


@SETS()
class EMNIST(MNIST):
    def __init__(self, root: Value, split: Value, **kwargs: Value) -> None:
        super().__init__(root, **kwargs)
        self.split = split
        training, testing, classes = _EMNIST.get(split if isinstance(split, str) else "", (None, None, None))
        self.__dict__.pop("classes", None)
        _fill_digits(self, _by_part(self, self.train, training, testing), classes)


@SETS()
class QMNIST(MNIST):
    def __init__(
        self, root: Value, what: Value = None, compat: Value = True, train: Value = True, **kwargs: Value
    ) -> None:
        super().__init__(root, train, **kwargs)
        self.compat, count = compat, _usual(self, 60_000 if what is None else None)
        _fill_digits(self, count, 10)
        self.targets = _array((count, 8), "int64", "torch")

    def __getitem__(self, index: Value) -> Value:
        target = _label() if self.compat is True else host().unknown("the full label of a sample")
        return _sample(self, _gray(_pick(self, "data", index)), target)


@SETS()
class USPS(Halved):
    def _fill_(self) -> None:
        count = _by_part(self, self.train, 7291, 2007)
        self.data, self.targets = _array((count, 16, 16), "uint8"), List([Gap(_label(), count)])


@SETS()
class CIFAR10(Halved):
    def _fill_(self) -> None:
        count = _by_part(self, self.train, 50_000, 10_000)
        self.data, self.targets = _array((count, 32, 32, 3), "uint8"), List([Gap(_label(), count)])
        _name_classes(self, None if _overrides(self, "meta") else 100 if isinstance(self, CIFAR100) else 10)

    def __getitem__(self, index: Value) -> Value:
        return _sample(self, image_of(*planes(_pick(self, "data", index))), _pick(self, "targets", index))


@SETS()
class CIFAR100(CIFAR10):
    pass


@SETS()
class SVHN(Stored):
    def __init__(
        self,
        root: Value,
        split: Value = "train",
        transform: Value = None,
        target_transform: Value = None,
        download: Value = False,
    ) -> None:
        super().__init__(root, None, transform, target_transform)
        self.split, count = split, _usual(self, _SVHN.get(split) if isinstance(split, str) else None)
        self.data, self.labels = _array((count, 3, 32, 32), "uint8"), _array((count,), "int64")

    def __getitem__(self, index: Value) -> Value:
        pixels = _pick(self, "data", index)
        return _sample(self, _channels_first(pixels.shape) if isinstance(pixels, Tensor) else Image(), _label())


@SETS()
class STL10(Stored):
    def __init__(
        self,
        root: Value,
        split: Value = "train",
        folds: Value = None,
        transform: Value = None,
        target_transform: Value = None,
        download: Value = False,
    ) -> None:
        super().__init__(root, None, transform, target_transform)
        count = _usual(self, _STL10.get(split) if isinstance(split, str) and folds is None else None)
        self.split, self.folds = split, folds
        self.data, self.labels = _array((count, 3, 96, 96), "uint8"), Tensor((count,), None, "numpy")
        _name_classes(self, 10)

    __getitem__ = SVHN.__getitem__


@SETS()
class FakeData(VisionDataset):
    def __init__(
        self,
        size: Value = 1000,
        image_size: Value = (3, 224, 224),
        num_classes: Value = 10,
        transform: Value = None,
        target_transform: Value = None,
        random_offset: Value = 0,
    ) -> None:
        super().__init__(None, None, transform, target_transform)
        self.size, self.image_size, self.num_classes, self.random_offset = size, image_size, num_classes, random_offset

    def __getitem__(self, index: Value) -> Value:
        return _through(self.transform, _channels_first(sizes(self.image_size))), _label()

    def __len__(self) -> Value:
        return as_length(size(self.size))


@SETS()
class DatasetFolder(VisionDataset):
    def __init__(
        self,
        root: Value,
        loader: Value,
        extensions: Value = None,
        transform: Value = None,
        target_transform: Value = None,
        is_valid_file: Value = None,
        allow_empty: Value = False,
    ) -> None:
        super().__init__(root, None, transform, target_transform)
        self.loader, self.targets = loader, List([Gap(_label())])
        is_usual = not _overrides(self, "make_dataset", "find_classes")
        self.samples = List([Gap((_name(), _label()))]) if is_usual else host().unknown("the samples of a folder")
        _name_classes(self, None)

    def __getitem__(self, index: Value) -> Value:
        entry = _pick(self, "samples", index)
        image = host().call(host().attribute(self, "loader"), host().item(entry, 0))
        return _sample(self, image, host().item(entry, 1))

    def __len__(self) -> Value:
        return _length(self, "samples")


_DEFAULT_LOADER = Native(default_loader)


@SETS()
class ImageFolder(DatasetFolder):
    def __init__(
        self,
        root: Value,
        transform: Value = None,
        target_transform: Value = None,
        loader: Value = _DEFAULT_LOADER,
        is_valid_file: Value = None,
        allow_empty: Value = False,
    ) -> None:
        super().__init__(root, loader, None, transform, target_transform)
        self.imgs = self.samples


@SETS()
class ImageNet(ImageFolder):
    def __init__(self, root: Value, split: Value = "train", **kwargs: Value) -> None:
        super().__init__(root, **kwargs)
        self.split, self.classes = split, List([Gap((Gap(_name()),))])


def _files_class(name: str, parameters: str, mode: str | None, height: Dim = None, width: Dim = None) -> type:
    """A dataset with a file for each image. Its label is known where there is no choice of one."""

    def initialise(self: Value, root: Value, *arguments: Value, **keywords: Value) -> None:
        given = dict(zip(parameters.split(), arguments, strict=False)) | keywords
        if Gap in map(type, arguments) or given.get("transforms") is not None:
            raise Unsure
        VisionDataset.__init__(self, root, None, given.get("transform"), given.get("target_transform"))
        self.loader = given.get("loader", Native(lambda path: Image(mode, height, width), "default_loader"))
        self._has_plain_labels_ = name != "CelebA" and given.keys().isdisjoint(("target_type", "target_types"))

    def sample(self: Value, index: Value) -> Value:
        target = _label() if self._has_plain_labels_ is True else host().unknown("the target of a sample")
        return _sample(self, host().call(self.loader, _name()), target)

    members = {"__init__": initialise, "__getitem__": sample, "__len__": lambda self: as_length(None)}
    return type(name, (VisionDataset,), members)


_USUAL = "transform target_transform download loader"
for _dataset, _parameters, _mode, _sides in (
    ("Food101", f"split {_USUAL}", "RGB", ()),
    ("Flowers102", f"split {_USUAL}", "RGB", ()),
    ("StanfordCars", f"split {_USUAL}", "RGB", ()),
    ("GTSRB", f"split {_USUAL}", "RGB", ()),
    ("DTD", f"split partition {_USUAL}", "RGB", ()),
    ("OxfordIIITPet", f"split target_types transforms {_USUAL}", "RGB", ()),
    ("Caltech101", f"target_type {_USUAL}", None, ()),
    ("Caltech256", _USUAL, None, ()),
    ("EuroSAT", _USUAL, "RGB", (64, 64)),
    ("CelebA", f"split target_type {_USUAL}", "RGB", (218, 178)),
):
    SETS.set(_dataset, _files_class(_dataset, _parameters, _mode, *_sides))

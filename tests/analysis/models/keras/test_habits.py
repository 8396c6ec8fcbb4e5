"""Folders of images, the methods of Keras 2, and the messages for the usual mistakes."""

import pytest

from tests.support import need
from tftypes._analysis.session import Session

HEADER = """
import keras, numpy as np, tensorflow as tf
from keras.layers import LSTM, Dense, Flatten
from keras.utils import array_to_img, image_dataset_from_directory, img_to_array, load_img
from tensorflow.keras.preprocessing.image import ImageDataGenerator
from tftypes import reveal_shape
def folder(**options): return next(iter(image_dataset_from_directory("images", **{"batch_size": 2, **options})))
def flow(**options): return ImageDataGenerator().flow_from_directory("images", (6, 8), batch_size=2, **options)
def classifier(units, loss="mse"):
    model = keras.Sequential([keras.Input((6, 8, 3)), Flatten(), Dense(units)])
    model.compile("sgd", loss)
    return model
"""
LOADED = [
    "folder(image_size=(6, 8))[0][0]",
    "folder()[1][0]",
    "folder(label_mode='categorical', class_names=['cat', 'dog'])[1][0]",
    "folder(label_mode='binary')[1][0]",
    "folder(batch_size=1)[1]",
    "next(iter(image_dataset_from_directory('images', batch_size=None).repeat().batch(5)))[0]",
    "folder(labels=None, batch_size=None, color_mode='rgba', data_format='channels_first')",
    "next(flow(color_mode='grayscale'))[0][0]",
    "flow(classes=['cat', 'dog'])[0][1][0]",
    "next(flow(class_mode='binary'))[1][0]",
    "next(flow(class_mode='input'))[1][0]",
    "next(flow(class_mode=None))[0]",
    "np.zeros(flow().image_shape)",
    "next(ImageDataGenerator().flow(np.zeros((4, 5, 5, 3), 'uint8'), np.zeros((4, 2))))[0][0]",
    "img_to_array(load_img('images/cat/0.png', target_size=(6, 8)))",
    "img_to_array(array_to_img(np.ones((6, 8, 1))))",
]


def messages(source):
    report = Session().check("main.py", (HEADER + source).encode())
    assert report.unfinished == []
    return [finding.message for finding in report.findings]


def test_loaders_agree_with_keras_on_a_folder_of_images(keras, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in (tmp_path / "images" / animal / f"{count}.png" for animal in ("cat", "dog") for count in (0, 1)):
        path.parent.mkdir(parents=True, exist_ok=True)
        need("PIL.Image").new("RGB", (9, 7)).save(path)
    names = {}
    exec(HEADER, names)
    real = [eval(line, names) for line in LOADED]
    assert messages("\n".join(f"reveal_shape({line})" for line in LOADED)) == [
        f'Revealed shape is "{keras.backend.standardize_dtype(x.dtype)}{list(x.shape)}"' for x in real
    ]
    too_few = "x = folder(batch_size=32, image_size=(6, 8))[0]\ntf.reshape(x, (4, 144)), x + tf.ones((4, 1, 1, 1))\n"
    exec(too_few, names)
    assert messages(too_few + "reveal_shape(x)") == ['Revealed shape is "float32[batch, 6, 8, 3]"']


def test_the_nearest_pixel_is_not_taken_for_a_float():
    assert messages("folder(interpolation='nearest')[0] + tf.ones((), tf.uint8)") == []


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("classifier(2, 'sparse_categorical_crossentropy').fit(flow())", "one-hot labels need the categorical loss"),
        ("classifier(1, 'binary_crossentropy').fit_generator(flow(), 5)", "a label for each unit"),
        ("classifier(2).evaluate_generator(flow(color_mode='grayscale'))", "built for 144 features"),
        ("reveal_shape(classifier(3).predict_classes(np.zeros((5, 6, 8, 3))))", "int64[5]"),
        ("reveal_shape(classifier(1).predict_classes(np.zeros((5, 6, 8, 3))))", "int32[5, 1]"),
        ("classifier(2).fit(image_dataset_from_directory('images', image_size=(6, 8)).batch(2))", "batched twice"),
        ("keras.Sequential([keras.Input((6, 2)), LSTM(4), LSTM(4)])", "return_sequences=True"),
    ],
)
def test_the_message_names_the_cause(source, words):
    (message,) = messages(source)
    assert words in message


def test_an_open_size_is_none_only_while_a_layer_is_traced(keras):
    source = """
class Flat(keras.Layer):
    def call(self, x):
        return tf.reshape(x, [x.shape[0], -1])
Flat()(keras.Input((3, 4), batch_size=2))
keras.Sequential([Flat()])(np.zeros((5, 3, 4)))
"""
    traced, names = "Flat()(keras.Input((3, 4)))", {}
    exec(HEADER + source, names)
    assert messages(source) == []
    with pytest.raises(TypeError, match="None"):
        exec(traced, names)
    (message,) = messages(source + traced)
    assert "take it from tf.shape" in message

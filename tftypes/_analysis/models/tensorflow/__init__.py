"""TensorFlow. What few programs use is loaded when it is first needed."""

from importlib import import_module

from tftypes._analysis.models.table import HOMES, Names

_tf = Names("tensorflow")
_tf.set("newaxis", None)
_tf.alias("keras", "keras")
_tf.alias("compat.v2", "tensorflow")
for _name in ("initializers", "losses", "metrics", "optimizers"):
    _tf.alias(_name, f"keras.{_name}")

for _home, _names in {
    "control": "cond case switch_case while_loop map_fn vectorized_map scan foldl foldr TensorArray nest py_function "
    "numpy_function",
    "datasets": "data",
    "debugging": "debugging assert_rank lookup",
    "functions": "function autograph",
    "image": "image io.decode_jpeg io.decode_png io.decode_bmp io.decode_gif io.decode_image io.encode_jpeg "
    "io.encode_png",
    "nn": "nn math.softmax math.log_softmax math.softplus math.softsign",
    "random": "random zeros_initializer ones_initializer constant_initializer random_normal_initializer "
    "random_uniform_initializer",
    "signals": "signal audio",
    "strings": "strings io as_string",
    "training": "Module GradientTape custom_gradient recompute_grad",
}.items():
    HOMES.update({f"tensorflow.{_name}": f"tensorflow.{_home}" for _name in _names.split()})

for _name in ("specs", "tensors", "arranging", "selecting", "linalg"):
    import_module(f"{__name__}.{_name}")

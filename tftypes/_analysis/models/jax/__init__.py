"""jax. `jax.numpy` is numpy's rows under another dialect. Its other modules are loaded when they are first needed."""

from tftypes._analysis.models.jax import arrays as arrays
from tftypes._analysis.models.jax import runtime as runtime
from tftypes._analysis.models.jax import transforms as transforms
from tftypes._analysis.models.jax import updates as updates
from tftypes._analysis.models.table import FOLLOWED, add_homes

_HOMES = {
    "derivatives": "grad value_and_grad jacfwd jacrev jacobian hessian jvp vjp linearize custom_jvp custom_vjp "
    "custom_gradient",
    "lax": "lax ops",
    "linalg": "numpy.linalg numpy.fft",
    "nn": "nn",
    "random": "random",
    "scipy": "scipy image experimental.ode",
    "tree_util": "tree tree_util flatten_util tree_map tree_multimap tree_leaves tree_flatten tree_unflatten "
    "tree_structure tree_transpose util _src.util",
}
add_homes(_HOMES, "jax.", "jax.")
FOLLOWED.add("jax.example_libraries")

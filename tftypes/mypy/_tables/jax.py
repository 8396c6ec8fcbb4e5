"""jax's operations."""

from tftypes.mypy._rules import dtypes, making, parts
from tftypes.mypy._tables.neutral import add_operators
from tftypes.mypy._tables.numpy import add_shared
from tftypes.mypy._tables.operation import Table

TABLE = Table("jax", np="jax.numpy", linalg="jax.numpy.linalg", nn="jax.nn", random="jax.random", lax="jax.lax")
add = TABLE.add

add_operators(TABLE, bounded=False)  # jax clamps an index that is out of range.
add_shared(TABLE)
add("random", "normal", making.create, "key:_ shape dtype", dtypes.floating)
add("random", "uniform", making.create, "key:_ shape dtype minval:_ maxval:_", dtypes.floating)
add("random", "truncated_normal", making.create, "key:_ lower:_ upper:_ shape dtype", dtypes.floating)
add("random", "randint", making.create, "key:_ shape minval:_ maxval:_ dtype", dtypes.integer)
add("random", "bernoulli", making.create, "key:_ p:_ shape", dtypes.boolean)
add("nn", "relu relu6 sigmoid softplus silu swish tanh log_sigmoid selu elu", making.same, "x", dtypes.inexact)
add("nn", "gelu", making.same, "x approximate:_", dtypes.inexact)
add("nn", "leaky_relu", making.pair, "x negative_slope:y", dtypes.inexact, y=())
add("nn", "softmax log_softmax standardize", making.along, "x axis", dtypes.inexact)
add("nn", "logsumexp", making.reduce, "a:x axis b keepdims", dtypes.inexact)
add("nn", "one_hot", parts.one_hot, "x:indices num_classes:depth * dtype axis", dtypes.floating)
add("lax", "rsqrt stop_gradient erf", making.same, "x")

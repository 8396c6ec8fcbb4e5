"""`tf.function`, open sizes, and the settings that change TensorFlow's rules."""

from tests.analysis.interpreter.marked import holds


def test_a_body_is_checked_from_its_signature_with_no_caller(tmp_path):
    holds(
        tmp_path,
        """
        import tensorflow as tf
        from tftypes import reveal_shape

        @tf.function(input_signature=[tf.TensorSpec([None, 3]), {"ids": tf.TensorSpec([None], tf.int32, "ids")}])
        def score(x, extra):
            reveal_shape(tf.concat([x, x], 0))  # is float32[2 * x_0, 3]
            reveal_shape(x.shape[0])  # is None
            reveal_shape(extra["ids"])  # is int32[ids_0]
            x[:, 0] + tf.cast(extra["ids"], tf.float32)
            x[:, 0] + extra["ids"]  # err tensor-dtype
            return x @ tf.ones((4, 2))  # err

        class Model(tf.Module):
            def __init__(self):
                self.w = tf.Variable(tf.ones((5, 2)))

            @tf.function(input_signature=(tf.TensorSpec((None, 3), tf.float32),))
            def serve(self, x):
                tf.zeros([x.shape[0], 2])  # err
                return tf.matmul(x, self.w)  # err
        """,
    )


def test_callers_are_checked_against_the_signature(tmp_path):
    holds(
        tmp_path,
        """
        import tensorflow as tf
        from tftypes import reveal_shape

        class Model(tf.Module):
            @tf.function(input_signature=[tf.TensorSpec([None, 3])])
            def serve(self, x):
                return x[:, :2]

        model = Model()
        reveal_shape(model.serve(np.ones((7, 3))))  # is float32[7, 2]
        model.serve.get_concrete_function()
        model.serve(x=tf.ones((7, 4)))  # err
        model.serve(tf.ones((7, 3), tf.int32))  # err tensor-dtype
        """,
    )


def test_our_own_function_converts_its_arguments(tmp_path):
    holds(
        tmp_path,
        """
        from typing import Literal
        import tensorflow as tf
        from tftypes import Float32, Shape, reveal_shape
        from tftypes.axes import B
        from tftypes.tensorflow import Tensor, function

        @function(jit_compile=True)
        def total(x: Tensor[Float32, Shape[B, Literal[3]]], weight: Tensor[Float32, Shape[B]]):
            return tf.reduce_sum(x, axis=1) * weight

        reveal_shape(total(tf.ones((2, 3)), tf.ones(2)))  # is float32[2]
        total(np.ones((2, 3)), [1, 2])
        total(np.ones((2, 3)), np.arange(2))
        total(tf.ones((2, 4)), tf.ones(2))  # err
        """,
    )


def test_dtypes_mix_under_the_behaviour_of_numpy(tmp_path):
    holds(
        tmp_path,
        """
        import tensorflow as tf
        tf.range(3) * 0.5  # err tensor-dtype
        tf.experimental.numpy.experimental_enable_numpy_behavior()
        tf.range(3) * 0.5
        tf.ones((2, 3)).T[np.array([0, 1])] + tf.ones(3)  # err

        def later():
            return tf.range(3) * 0.5
        """,
    )


def test_keras_mixes_dtypes_unless_the_backend_is_tensorflow(tmp_path):
    program = """
        import os
        os.environ["KERAS_BACKEND"] = "{}"
        import tensorflow as tf
        from keras import ops
        ops.multiply(ops.arange(3), 0.5)
        ops.arange(3) * 0.5{}
        """
    holds(tmp_path, program.format("jax", ""))
    holds(tmp_path, program.format("tensorflow", "  # err tensor-dtype"))

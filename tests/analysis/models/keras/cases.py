"""Lines of Keras, to be run for real and through the analyser."""

HEADER = """
import copy, keras, numpy as np
from keras import Input, Model, Sequential, layers as L, losses, metrics, ops
def z(*shape, dtype="float32"): return np.zeros(shape, dtype)
def i(*shape): return np.zeros(shape, "int32")
def built(layer, *inputs):
    layer(*inputs)
    return layer
def scored(model, x, y, loss, metrics=None):
    model.compile(loss=loss, metrics=metrics)
    model.evaluate(x, y, verbose=0)
def head(*shape, units=3): return Sequential([Input(shape), L.Dense(units)])
def graph(*shape):
    x = Input(shape)
    return Model(x, L.Dense(3)(x))
class Linear(L.Layer):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.units = self.state_size = units
    def build(self, shape): self.w = self.add_weight(shape=(shape[-1], self.units))
    def call(self, x): return x @ self.w
    def get_config(self): return {**super().get_config(), "units": self.units}
class Cell(Linear):
    def call(self, x, states): return (y := x @ self.w + states[0]), [y]
class Doubled(L.Dense):
    def call(self, x): return ops.concatenate([super().call(x), x @ self.kernel], -1)
class Cropper(L.Layer):
    def call(self, x, training=None): return x[:, :1] if training else x
"""

FIRST = "data_format='channels_first'"
# A layer, and the shape of one sample.
LAYERS = [
    ("Dense(3)", (4, 5)),
    ("Dense(4, activation='relu', use_bias=False, dtype='mixed_float16')", (5,)),
    ("EinsumDense('abc,cde->abde', (None, 2, 3), bias_axes='de')", (4, 5)),
    ("EinsumDense('...x,xy->...y', 6, bias_axes='y')", (4, 5)),
    ("EinsumDense('ab...,bc->ac...', 6)", (4, 3)),
    ("EinsumDense('abcd,cde->abe', (4, 7), bias_axes='e')", (4, 3, 5)),
    ("Embedding(10, 4)", (5,)),
    ("ReversibleEmbedding(10, 4, tie_weights=False)", (5,)),
    ("Lambda(lambda x: ops.sum(x, axis=1))", (4, 5)),
    ("Lambda(lambda x, n: x[:, :n], output_shape=(2, 5), arguments={'n': 2})", (4, 5)),
    ("Activation('gelu')", (4,)),
    ("Softmax(axis=1)", (4, 2)),
    ("PReLU(shared_axes=[1])", (4, 5)),
    ("LeakyReLU(0.1)", (4,)),
    ("SpatialDropout2D(0.1)", (4, 4, 2)),
    ("Masking()", (4, 2)),
    ("Identity()", (4,)),
    ("Conv1D(4, 3, padding='causal', dilation_rate=2)", (9, 2)),
    ("Conv2D(4, (3, 2), strides=2)", (9, 8, 2)),
    ("Conv2D(4, 3, 2, 'same', groups=2)", (9, 8, 2)),
    (f"Conv2D(4, 3, {FIRST})", (2, 9, 8)),
    ("Conv3D(4, 2)", (4, 5, 6, 2)),
    ("SeparableConv1D(4, 3, depth_multiplier=2)", (9, 3)),
    ("SeparableConv2D(4, 3, strides=2, padding='same')", (9, 8, 3)),
    ("DepthwiseConv2D(3, depth_multiplier=2)", (9, 8, 3)),
    ("Conv1DTranspose(4, 2, strides=3)", (5, 3)),
    ("Conv2DTranspose(4, 3, strides=2, padding='same')", (5, 4, 3)),
    ("Conv2DTranspose(4, (3, 4), strides=2, padding='same', output_padding=1)", (5, 4, 3)),
    ("Conv2DTranspose(4, (3, 4), strides=2, output_padding=0)", (5, 4, 3)),
    ("MaxPooling1D()", (9, 2)),
    ("MaxPool2D(3, 2, 'same')", (9, 8, 2)),
    (f"AveragePooling2D((2, 3), {FIRST})", (2, 9, 8)),
    ("GlobalAveragePooling1D()", (9, 2)),
    ("GlobalMaxPooling2D(keepdims=True)", (9, 8, 2)),
    (f"GlobalAvgPool2D({FIRST})", (2, 9, 8)),
    ("AdaptiveAveragePooling2D((3, 2))", (9, 8, 2)),
    ("Flatten()", (4, 5)),
    ("Flatten()", ()),
    ("Reshape((-1, 2))", (4, 5)),
    ("Permute((2, 1))", (4, 5)),
    ("RepeatVector(3)", (4,)),
    ("UpSampling1D(3)", (4, 2)),
    ("UpSampling2D((2, 3))", (4, 5, 2)),
    ("ZeroPadding1D((1, 2))", (4, 2)),
    ("ZeroPadding2D(((0, 1), (2, 3)))", (4, 5, 2)),
    (f"ZeroPadding2D((1, 2), {FIRST})", (2, 4, 5)),
    ("Cropping1D()", (5, 2)),
    ("Cropping2D(((1, 0), (2, 1)))", (4, 5, 2)),
    ("Cropping3D()", (4, 5, 6, 2)),
    ("BatchNormalization(axis=1, scale=False)", (4, 5)),
    ("LayerNormalization(axis=(1, 2))", (4, 5)),
    ("GroupNormalization(2)", (3, 4)),
    ("RMSNormalization()", (3, 4)),
    ("UnitNormalization()", (3, 4)),
    ("SimpleRNN(3, return_state=True)", (4, 5)),
    ("GRU(3, return_sequences=True)", (4, 5)),
    ("LSTM(3, return_sequences=True, return_state=True)", (4, 5)),
    ("RNN([L.LSTMCell(3), L.GRUCell(6)])", (4, 5)),
    ("Bidirectional(L.LSTM(3, return_state=True))", (4, 5)),
    ("Bidirectional(L.GRU(3, return_sequences=True), merge_mode='sum')", (4, 5)),
    ("TimeDistributed(L.Conv1D(3, 2))", (4, 5, 2)),
    ("ConvLSTM2D(3, 2, return_sequences=True)", (2, 5, 6, 2)),
    ("Rescaling(0.5)", (4, 4, 3)),
    ("Resizing(3, 5)", (4, 4, 3)),
    ("CenterCrop(3, 2)", (4, 4, 3)),
    ("MelSpectrogram(16, 8, num_mel_bins=5)", (50,)),
    ("RandomFlip()", (4, 5, 3)),
    ("CategoryEncoding(4)", (3,)),
    ("CategoryEncoding(4, 'one_hot')", (1,)),
    ("Discretization([0.0, 1.0], output_mode='one_hot')", (3,)),
]

CALLS = [
    "L.Add()([z(2, 4, 3), z(2, 3)])",
    "L.multiply([Input((4, 1)), Input((1, 3))])",
    "L.concatenate([Input((None, 2)), Input((None, 3))])",
    "L.Concatenate(axis=1)([z(2, 4, 3), z(2, 1, 3)])",
    "L.Dot(1)([z(2, 4), z(2, 4)])",
    "L.dot([z(2, 4, 3), z(2, 5, 4)], axes=(1, 2))",
    "L.MultiHeadAttention(2, 3)(z(2, 4, 5), z(2, 6, 7), attention_mask=z(2, 4, 6), return_attention_scores=True)",
    "built(L.MultiHeadAttention(2, 3, 4, output_shape=9), z(2, 4, 5), z(2, 6, 7)).count_params()",
    "L.MultiHeadAttention(2, 3)(z(2, 3, 4, 5), z(2, 3, 4, 5), attention_mask=z(3, 4, 3, 4))",
    "built(L.PReLU(), z(2, 4))(z(2, 1))",
    "L.MultiHeadAttention(2, 3)(query=Input((4, 5)), value=Input((6, 7)))",
    "built(L.GroupQueryAttention(3, 4, 2), z(2, 4, 5), z(2, 6, 7)).count_params()",
    "L.Attention()([z(2, 4, 5), z(2, 6, 7), z(2, 6, 5)], return_attention_scores=True)",
    "L.AdditiveAttention()([Input((4, 5)), Input((6, 5))])",
    "L.LSTM(3)(z(2, 4, 5), initial_state=[z(2, 3), z(2, 3)])",
    "L.LSTMCell(3)(z(2, 5), [z(2, 3), z(2, 3)])",
    "L.Embedding(9, 3, mask_zero=True).compute_mask(i(2, 4))",
    "L.Conv2D(4, 3).compute_output_shape((None, 8, 8, 1))",
    "L.Conv2D(4, 3, padding='same')(Input((None, None, 1)))",
    "L.TextVectorization(output_sequence_length=5, vocabulary=['a'])(['a b', 'c'])",
    "L.HashedCrossing(5)([i(2), i(2)])",
    "losses.Dice()(z(2, 4, 4), z(2, 4, 4, 1))",
    "built(Doubled(3), z(2, 4)).count_params(), Doubled(3)(z(2, 4)), Doubled(3)(Input((4,)))",
    "Linear.from_config(Linear(7).get_config())(z(2, 5))",
    "L.RNN(Cell(3), return_sequences=True)(z(2, 4, 5))",
    "x = Input((4,)); m = Model(x, Cropper()(x)); m(z(2, 4), training=True), m(z(2, 4))",
    "L.Hashing(5)(i(2, 1))",
    "n = L.Normalization(); n.adapt(z(4, 3)); n(z(2, 3))",
    "keras.initializers.HeNormal()((2, 3))",
    "keras.activations.get('softmax')(z(2, 3))",
    "keras.utils.to_categorical(i(4, 1), 3)",
    "keras.utils.to_categorical([0, 2, 1])",
    "keras.utils.pad_sequences([[1], [1, 2, 3]])",
    "keras.utils.pad_sequences([[1], [1, 2, 3]], maxlen=2)",
    "keras.utils.img_to_array(z(4, 5))",
    "keras.tree.map_structure(lambda x: x[0], {'a': z(2, 3), 'b': [z(4, 1)]})['b']",
    "losses.mean_squared_error(z(4), z(4, 1))",
    "losses.BinaryCrossentropy(reduction=None)(z(4), z(4, 1))",
    "losses.SparseCategoricalCrossentropy(reduction='none')(i(4, 5, 1), z(4, 5, 3))",
    "losses.CategoricalCrossentropy()(z(4, 3), z(4, 3))",
    "metrics.SparseCategoricalAccuracy()(i(4), z(4, 3))",
    "metrics.Precision()(z(4), z(4, 1))",
    "head(4)(z(2, 4, 1))",
    "head(4, 1)(z(2, 4))",
    "head(4, 5)(z(2, 7, 5))",
    "graph(None, 5)(z(2, 7, 5))",
    "x = Input((None, 2)); seen = [x]\n"
    "for _ in range(2): seen.append(L.Dense(3)(ops.concatenate(seen, -1)))\n"
    "Model(x, seen[-1])(z(1, 5, 2))",
    "x = Input((2,)); y = L.Dense(3)(x); parts = [x, x]; joined = ops.concatenate(parts, -1); parts.append(y); "
    "Model(x, L.Dense(4)(joined))(z(1, 2))",
    "copy.deepcopy(graph(4))(z(2, 4))",
    "keras.models.clone_model(graph(4))(z(2, 4))",
    "graph(4).predict(z(5, 4, dtype='float64'), verbose=0)",
    "graph(4).predict_on_batch([z(5, 4)])",
    "head(4).output_shape, graph(4).input_shape, head(4).count_params()",
    "m = Sequential([L.Flatten(), L.Dense(2)]); m.build((None, 3, 4)); m.weights",
    "m = Sequential([L.Dense(2, input_dim=4)]); m.add(L.Dense(5)); m.pop(); m.outputs",
    "m = Sequential([graph(4), L.Dense(2)]); m.layers[0].trainable = False; m.trainable_weights, m.weights",
    "x = Input((4,)); y = L.Dense(6)(x); a, b = ops.split(y * 2, 2, axis=1); Model(x, [a + b, y[:, 0]])(z(3, 4))",
    "a, b = Input((2,), name='a'), Input((3,), name='b'); "
    "Model([b, a], L.concatenate([a, b]))(dict(a=z(1, 2), b=z(1, 3)))",
    "x = Input((None, 2)); m = Model(x, L.Conv1D(3, 2, name='c')(x)); "
    "Model(m.input, m.get_layer('c').output)(z(1, 9, 2))",
    "x = Input((4,)); y = L.Dense(6)(x); Model(y, L.Dense(2)(y))(z(3, 6))",
    "x = Input((4,)); a, b = L.Dense(2)(x), L.Dense(3)(L.Dense(5)(x)); m = Model(x, L.concatenate([a, b])); "
    "[layer.output for layer in m.layers]",
]

FAULTS = [
    "built(L.Dense(3), z(2, 4))(z(2, 5))",
    "L.Dense(3)(z(4))",
    "built(Linear(3), z(2, 4))(z(2, 5))",
    "Linear(3)(Input((None,)))",
    "losses.Dice()(z(2, 4, 2), z(2, 4, 3))",
    "L.Dense(3)(L.Flatten()(Input((None, 4))))",
    "built(L.Conv2D(3, 1), z(1, 4, 4, 2))(z(1, 4, 4, 3))",
    "L.Conv2D(3, 1)(Input((4, 4)))",
    "L.Conv1D(3, 1)(Input((4, 4, 2)))",
    "L.Conv2D(3, 5)(Input((4, 4, 1)))",
    "L.Conv2D(3, 1, groups=2)",
    "L.MaxPooling2D()(Input((1, 1, 3)))",
    "L.GlobalAveragePooling2D()(Input((4,)))",
    "L.LSTM(3)(Input((4,)))",
    "built(L.GRU(3), z(2, 4, 5))(z(2, 4, 6))",
    "L.LSTM(3)(z(2, 4, 5), initial_state=[z(2, 4), z(2, 4)])",
    "L.TimeDistributed(L.Dense(3))(Input((4,)))",
    "L.Reshape((3, 3))(Input((8,)))",
    "L.Permute((0, 1))",
    "L.RepeatVector(2)(Input((4, 2)))",
    "L.Cropping1D(2)(Input((3, 2)))",
    "L.Add()([Input((4,)), Input((5,))])",
    "L.Add()(Input((4,)))",
    "L.concatenate([Input((4, 2)), Input((5, 2))])",
    "L.concatenate([Input((4, 2)), Input((4,))])",
    "L.Dot(1)([Input((4,)), Input((5,))])",
    "L.GroupNormalization(3)(Input((4,)))",
    "built(L.BatchNormalization(), z(2, 4))(z(2, 5))",
    "built(L.LayerNormalization(), z(2, 4))(z(2, 5))",
    "built(L.MultiHeadAttention(2, 3), z(2, 4, 5), z(2, 4, 5))(z(2, 4, 6), z(2, 4, 6))",
    "L.MultiHeadAttention(2, 3)(z(2, 4, 5), z(2, 6, 5), attention_mask=z(2, 4, 4))",
    "built(L.MultiHeadAttention(2, 3), z(2, 4, 5), z(2, 4, 5))(z(2, 3, 4, 5), z(2, 3, 4, 5))",
    "L.MultiHeadAttention(2, 3)(z(4, 5), z(4, 5))",
    "built(L.MultiHeadAttention(2, 3), z(2, 4, 5), z(2, 4, 5))._compute_attention(*[z(2, 4, 2, 3)] * 3, z(4))",
    "L.MultiHeadAttention(2, 3)(z(2, 3, 4, 5), z(2, 3, 4, 5), attention_mask=z(2, 1, 4))",
    "L.Attention()([z(2, 4, 5), z(2, 6, 7)])",
    "built(L.EinsumDense('ab,bc->ac', 3), z(2, 4))(z(2, 5))",
    "L.Embedding(5, 3, weights=[z(4, 3)])",
    "L.Resizing(2, 2)(z(4, 4))",
    "head(4)(z(4))",
    "x = Input((4,), name='image'); Model(x, L.Dense(2)(x))({'picture': z(2, 4)})",
    "Sequential([Input((4, 3), batch_size=2), L.LSTM(2, stateful=True)])(z(3, 4, 3))",
    "L.LayerNormalization(axis=1)(Input((None, 4)))",
    "head(4, 4, 2)(z(2, 32))",
    "graph(4, 5)(z(2, 7, 5))",
    "graph(4)([z(2, 4), z(2, 4)])",
    "x = Input((None, 2)); Model(x, L.Conv1D(3, 4)(x * 2))(z(1, 2, 2))",
    "keras.utils.to_categorical([0, 3], 3)",
    "losses.CategoricalCrossentropy()(i(4), z(4, 3))",
    "losses.sparse_categorical_crossentropy(z(4, 3), z(4, 3))",
    "losses.binary_crossentropy(z(4), z(4, 1))",
    "metrics.Precision()(z(4), z(4, 3))",
    "scored(head(4), z(6, 4), z(5, 3), 'mse')",
    "scored(head(4), z(6, 4), z(6), 'mse')",
    "scored(head(4), z(6, 4), i(6), 'categorical_crossentropy')",
    "scored(head(4), z(6, 4), z(6, 3), 'sparse_categorical_crossentropy')",
    "scored(head(4), z(6, 4), z(6, 3), 'mse', ['sparse_categorical_accuracy'])",
    "head(4).predict(z(4), verbose=0)",
]

LOSSES = [
    "'mse'",
    "'binary_crossentropy'",
    "'categorical_crossentropy'",
    "'sparse_categorical_crossentropy'",
    "'hinge'",
]
# The shape of one sample's output, and those of its label.
OUTPUTS = [(1,), (3,), (5, 1), (5, 3)]
LABELS = [(), (1,), (3,), (5,), (5, 1), (5, 3)]

"""Calls of each of numpy's rows. `F` is the row's name, and the `$` words are those of `drawing.Words`."""

UNARY = (
    "floor ceil trunc negative positive sign square reciprocal conjugate conj absolute abs invert bitwise_not "
    "bitwise_invert bitwise_count isnan isinf isfinite signbit logical_not rint fabs sqrt exp2 exp log log2 log10 "
    "sin cos expm1 log1p cbrt tan sinh cosh tanh spacing arcsin asin arccos acos arctan atan arcsinh asinh "
    "arccosh acosh arctanh atanh degrees radians deg2rad rad2deg"
)
BINARY = (
    "add multiply maximum minimum fmax fmin subtract power pow floor_divide remainder mod fmod divide true_divide "
    "float_power arctan2 atan2 hypot logaddexp logaddexp2 copysign nextafter heaviside equal not_equal less less_equal "
    "greater greater_equal logical_and logical_or logical_xor"
)
OF_INTEGERS = "bitwise_and bitwise_or bitwise_xor left_shift bitwise_left_shift right_shift bitwise_right_shift gcd lcm"
SCALARS = (
    "bool bool_ int8 byte int16 short int32 intc int64 long longlong intp int_ uint8 ubyte uint16 ushort uint32 uintc "
    "uint64 ulong ulonglong uintp uint float16 half float32 single float64 double complex64 csingle complex128 cdouble"
)

FUNCTIONS = {
    UNARY: ["F($x)", "F($x)", "F($number)", "F($nested)", "F($x, out=$out)"],
    BINARY: ["F($x, $y)", "F($y, $x)", "F($x, $y, $out)", "F($x, $y, dtype=$maybe_dtype)"],
    OF_INTEGERS: ["F($x, $y)", "F($counts, $n)", "F($ints, $ints)"],
    "ldexp": ["F($x, $ints)", "F($x, 2)"],
    "ufunc": [
        "isinstance(np.add, F), np.add.nin, np.exp.__name__",
        *[
            call.replace("U", f"np.{name}")
            for name in ("add", "maximum", "logical_and", "divide")
            for call in (
                "U.reduce($x, $axes)",
                "U.accumulate($x, $axis)",
                "U.outer($x, $y)",
                "U.reduceat($x, [0], $axis)",
            )
        ],
        "a = $line; np.add.at(a, [0], True); a",
    ],
    "divmod": ["F($x, $y)"],
    "modf frexp fix real imag isposinf isneginf isreal iscomplex nan_to_num angle sinc i0 real_if_close": [
        "F($x)",
        "F($x)",
        "F($number)",
    ],
    "round around": ["F($x)", "F($x, $k)", "F($number)"],
    "clip": ["F($x, $y, $y)", "F($x, None, $y)", "F($x, min=$number)"],
    "where": ["F($mask, $y, $y)", "F($x)"],
    "select": ["F([$mask, $mask], [$y, $x], $number)"],
    "choose": ["F($ints, [$y, $x])"],
    "isclose allclose array_equal array_equiv shares_memory may_share_memory": ["F($x, $y)"],
    "unwrap": ["F($x, axis=$axis)"],
    "interp": ["F($real, $counts, $vector)"],
    "piecewise": ["F($x, [$mask], [1, 0])"],
    "zeros ones empty": ["F($shape)", "F($shape, $maybe_dtype)", "F(($n, $bound))", "F(np.array([$n, 2]))"],
    "zeros_like ones_like empty_like": ["F($x)", "F($nested, $maybe_dtype)", "F($x, shape=$larger)"],
    "full": ["F($shape, $y, $maybe_dtype)"],
    "full_like": ["F($x, $y, $maybe_dtype)"],
    "ndarray": ["F($shape, $dtype)", "isinstance($x, F)"],
    "array": ["F($nested, ndmin=$n)", "F([$x, $same])", "F(range($n))", "F($x, $maybe_dtype)", "F([$number, $y])"],
    "asarray asarray_chkfinite asanyarray ascontiguousarray asfortranarray require": [
        "F($x, $maybe_dtype)",
        "F($nested, $maybe_dtype)",
        "a = $line; F(a)[0] = 1; a",
    ],
    "copy from_dlpack shape ndim size iscomplexobj isrealobj isscalar iterable isfortran": [
        "F($x)",
        "F($x)",
        "F($nested)",
    ],
    "astype": ["F($x, $dtype)"],
    "fromiter": ["F(range($n), $dtype)", "F((i for i in range(9)), $dtype, $n)"],
    "fromfunction": ["F(lambda i, j: i + j, ($n, $n))"],
    "frombuffer": ["F(bytes(16), $dtype, 1)"],
    "fromstring": ["F('1 2', sep=' ', count=2)"],
    "arange": ["F($bound)", "F($bound, $bound)", "F($bound, $bound, $bound, $maybe_dtype)", "F(stop=$n)"],
    "linspace": ["F($bound, $bound, $n, $flag, dtype=$maybe_dtype)", "F($x, $y, $n, axis=$k)", "F(0, 1, retstep=True)"],
    "logspace geomspace": ["F($bound, $bound, $n, dtype=$maybe_dtype)", "F($positive, 3)"],
    "bartlett blackman hamming hanning identity diag_indices": ["F($n)"],
    "kaiser": ["F($n, 2.0)"],
    "eye tri": ["F($n)", "F($n, $n, $k, $dtype)"],
    "tril triu diag diagflat tril_indices_from triu_indices_from": ["F($x, $k)", "F($matrix)"],
    "tril_indices triu_indices": ["F($n, $k)", "F($n, $k, $n)"],
    "diag_indices_from": ["F($square)"],
    "vander": ["F($vector)", "F($vector, $n)"],
    "indices": ["F(($n, $n), sparse=$flag)"],
    "meshgrid": ["F($line, $x, sparse=$flag, copy=$flag)", "F($line, $line, $line, indexing='ij')", "F($line)"],
    "ix_": ["F($counts, [0, 1])", "F($vector, [])"],
    "r_ c_": ["F[$vector, $vector]", "F[$number, $x]", "F[0:$n, 0:1:3j]", "F[$x, $same]", "F['1,2', $vector, $vector]"],
    "mgrid ogrid": ["F[0:$n, $bound:5:$bound]", "F[0:1:4j]", "F[:$n, -1:1:3j]"],
    "s_ index_exp": ["$x[F[$key]]"],
    "sum prod nansum nanprod mean nanmean": ["F($x)", "F($x, $axes, $maybe_dtype, keepdims=$flag)", "F($nested)"],
    "std var nanstd nanvar all any count_nonzero max min amax amin nanmax nanmin ptp median nanmedian average": [
        "F($x)",
        "F($x, $axes, keepdims=$flag)",
    ],
    "average": ["F($x, $axis, $vector, $flag)", "F($x, $maybe_axis, $same)"],
    "max": ["F($x, $axis, initial=0)", "a = $out; F([$x, $same], 0, a); a"],
    "argmax argmin nanargmax nanargmin": ["F($x, $maybe_axis, keepdims=$flag)"],
    "percentile quantile nanpercentile nanquantile": ["F($real, 0.5, $axes)", "F($x, [0, 1], $axes, keepdims=$flag)"],
    "cumsum cumprod nancumsum nancumprod": ["F($x, $maybe_axis, $maybe_dtype)", "F($nested)"],
    "cumulative_sum cumulative_prod": ["F($x, axis=$maybe_axis, include_initial=$flag)"],
    "trace diagonal": ["F($x, $k, $axis, $axis)", "F($right, $k)"],
    "trapezoid": ["F($x, axis=$axis)", "F($left, $vector)"],
    "diff": ["F($x, $n, $axis)", "F($line)", "F($x, prepend=$number, append=$same)"],
    "ediff1d": ["F($x)", "F($real, to_begin=[1, 2])"],
    "gradient": ["F($x, axis=$axes)", "F(np.ones((2, 3)))"],
    "apply_along_axis": ["F(lambda v: v.sum(), $axis, $x)", "F(np.outer, $axis, $x, [1, 2])"],
    "reshape": ["F($x, $reshaped)", "F($x, $reshaped, order='F')"],
    "resize broadcast_to": ["F($x, $larger)"],
    "ravel atleast_1d atleast_2d atleast_3d flipud fliplr matrix_transpose flatnonzero nonzero argwhere": ["F($x)"],
    "squeeze expand_dims flip": ["F($x, $axes)"],
    "transpose permute_dims": ["F($x)", "F($x, $order)", "F($x, np.array($order))"],
    "swapaxes moveaxis rollaxis": ["F($x, $axis, $axis)"],
    "broadcast_arrays": ["F($x, $y)"],
    "broadcast_shapes": ["F($shape, $larger)"],
    "broadcast": ["b = F($x, $y); b.shape, b.size, b.ndim"],
    "tile": ["F($x, $n)", "F($x, ($n, $n))"],
    "repeat": ["F($x, $n, $maybe_axis)", "F($left, $counts, -1)", "F($vector, [1, 2])"],
    "pad": ["F($x, $widths)"],
    "roll": ["F($x, 1, $axes)"],
    "rot90": ["F($x, $k)", "F($x, $k, ($axis, $axis))"],
    "concatenate concat stack": ["F([$x, $same], $axis)", "F($x, $k)", "F(($x, $same), dtype=$maybe_dtype)"],
    "concatenate": ["F([$x, $y], None)"],
    "append": ["F($x, $same, $maybe_axis)"],
    "vstack row_stack hstack dstack column_stack": ["F([$x, $same])", "F(($vector, $matrix))", "F($x)"],
    "block": ["F([[$x, $same], [$same, $x]])", "F([$vector, $number])"],
    "delete": ["F($x, $k, $maybe_axis)", "F($x, $counts, $axis)", "F($x, np.s_[::2], $axis)", "F($vector, $mask)"],
    "insert": [
        "F($x, $k, $y, $maybe_axis)",
        "F($x, $counts, 1, $axis)",
        "F($line, 0, $number)",
        "F($x, [0], $y, $axis)",
    ],
    "trim_zeros": ["F($line)"],
    "split array_split": ["F($x, $n, $axis)", "F($x, [$k, $n], $axis)", "F($line, $counts)"],
    "vsplit hsplit dsplit": ["F($x, $n)", "F($right, [1])", "F(np.ones((2, 2, 2)), 2)"],
    "unstack": ["F($x, axis=$axis)"],
    "take": ["F($x, $counts, $maybe_axis)", "F($x, $k, $axis)"],
    "take_along_axis": ["F($x, $ints, $maybe_axis)"],
    "compress": ["F([True], $x, $maybe_axis)", "F($counts, $left, -1)"],
    "extract": ["F($mask, $x)"],
    "searchsorted": ["F(np.sort($vector), $x)", "F([1, 2, 2, 5], $counts, 'right')"],
    "digitize": ["F($real, [1, 2])"],
    "unravel_index": ["F($ints, (2, 3))"],
    "ravel_multi_index": ["F(($ints, $ints), (2, 3))"],
    "sort argsort": ["F($x, $maybe_axis)"],
    "partition argpartition": ["F($x, $k, $maybe_axis)"],
    "sort_complex lexsort unique_all unique_counts unique_inverse unique_values": ["F($x)"],
    "unique": ["F($x, $flag, $flag, $flag)", "F($x, $flag, $flag, $flag, $axis)"],
    "union1d setxor1d intersect1d setdiff1d isin": ["F($x, $line)", "F($counts, [0])"],
    "bincount": ["F($counts, minlength=$n)", "F($counts, $vector)", "F($vector)"],
    "histogram histogram_bin_edges": [
        "F($x, $n)",
        "F($real, [0, 1, 2.5])",
        "F($real, 'auto')",
        "F($real, weights=$same)",
    ],
    "histogram2d": ["F($counts, $counts, $n)", "F($counts, $counts, [2, [0, 1]])"],
    "histogramdd": ["F($matrix, $n)"],
    "packbits unpackbits": ["F($ints.astype('uint8'), $maybe_axis)"],
    "matmul dot": ["F($left, $right)", "F($left, $vector)", "F($x, $y)"],
    "vdot inner vecdot outer kron": ["F($left, $left)", "F($x, $same)"],
    "matvec": ["F($matrix, $left)"],
    "vecmat": ["F($left, $right)"],
    "tensordot": ["F($left, $right, 1)", "F($x, $same, ([$axis], [$axis]))", "F($x, $same)"],
    "einsum": ["F('ij,...jk', $matrix, $right)", "F('...i->...', $x)", "F($matrix, [0, 1], $vector, [1], [0])"],
    "cross": ["F($triples, $triples)", "F($x, $same, axis=$axis)"],
    "convolve correlate": ["F($line, $vector)", "F($line, $line, 'same')", "F($line, $line, 'valid')"],
    "cov corrcoef": ["F($x, rowvar=$flag)", "F($vector, $vector)", "F($matrix, $matrix, $flag)"],
    "polyval polyadd polysub polymul": ["F($line, $x)", "F($line, $line)"],
    "polyfit": ["F($vector, $right, $n)", "F([1, 2, 3], [2, 4, 5], 1)"],
    "roots": ["F($line)"],
    "copyto": ["a = $out; F(a, $y); a"],
    "put": ["a = $line; F(a, [0], [1]); a"],
    "place putmask": ["a = $x; F(a, $mask, [True]); a"],
    "fill_diagonal": ["a = $matrix; F(a, 1); a"],
    "put_along_axis": ["a = $x; F(a, $ints, 1, $axis); a"],
    SCALARS: ["F($number)", "F($x)", "F()", "isinstance(F(1), (float, np.integer))", "np.ones(1, F)"],
    "generic number integer signedinteger unsignedinteger inexact floating complexfloating": [
        "isinstance($x, F)",
        "np.issubdtype($x.dtype, F)",
    ],
    "dtype": ["F($dtype)", "isinstance($x.dtype, F)", "np.zeros(2, F([('a', 'f4', 3)]))['a']"],
    "issubdtype promote_types can_cast": ["F($x.dtype, $dtype)"],
    "can_cast": ["F($x.dtype, $same.dtype, 'same_kind')"],
    "isdtype": ["F($x.dtype, 'integral')", "F($x.dtype, ('bool', np.float64))"],
    "result_type": ["F($x, $y, $same)", "F($dtype, $number)"],
    "finfo": ["f = F($x.dtype); f.eps, f.max, f.min, f.tiny, f.bits, f.precision, f.resolution, f.smallest_subnormal"],
    "iinfo": ["f = F($x.dtype); f.max, f.min, f.bits", "F(int).max"],
    "newaxis pi e inf nan euler_gamma": ["F"],
    "vectorize": ["F(lambda a, b: 1.5)($x, b=$y)", "F(lambda a: (a, a))($x)"],
    "ndindex": ["list(F($n, $n))"],
    "errstate printoptions": ["with F(): a = $x\na"],
    "set_printoptions": ["F()"],
    "array2string array_repr array_str": ["F(np.asarray($x))"],
    "binary_repr base_repr format_float_positional format_float_scientific": ["F($n)"],
    "save savez savez_compressed savetxt": ["F(io.BytesIO(), $line)"],
    "load": ["f = io.BytesIO(); np.save(f, $x); f.seek(0); F(f)"],
    "loadtxt genfromtxt": ["F(['1 2', '3 4'])"],
    "fromfile": ["F(np.__file__, $dtype, $n)"],
}

_OPERATORS = dict(
    zip(
        ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"),
        ("+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", ">>"),
        strict=True,
    )
)
METHODS = {
    **{
        f"__{name}__": [f"$x {sign} $y", f"np.asarray($x) {sign} $nested", f"$ints {sign} 1"]
        for name, sign in _OPERATORS.items()
    },
    **{
        f"__r{name}__": [f"$number {sign} $x", f"$nested {sign} np.asarray($x)", f"1 {sign} $ints"]
        for name, sign in _OPERATORS.items()
    },
    **{
        f"__i{name}__": [f"a = $x; b = a[...]; a {sign}= $y; a, b", f"a = $ints; a {sign}= 1; a"]
        for name, sign in _OPERATORS.items()
    },
    "__eq__ __ne__ __lt__ __le__ __gt__ __ge__": ["operator.F($x, $y)", "operator.F($same, $x)"],
    "__eq__": ["np.asarray($x) == None", "np.float32(1) == None", "np.asarray($x) == 'auto'"],
    "__neg__ __pos__ __abs__ __invert__ copy __copy__ conj conjugate flatten ravel tolist item nonzero": ["$x.F()"],
    "__divmod__": ["divmod($x, $y)"],
    "__rdivmod__": ["divmod($number, $x)"],
    "__matmul__": ["$left @ $right", "$left @ $vector"],
    "__rmatmul__": ["[[1] * $size] @ $right"],
    "__imatmul__": ["a = $matrix; a @= $square; a"],
    "__deepcopy__": ["copy.deepcopy($x)"],
    "__getitem__": ["$x[$key]", "$x[$key]", "$x[$key]", "$x[$mask]"],
    "__setitem__": ["a = $x; a[$key] = $y; a", "a = $x; a.T[...] = $number; a", "a = $x; a[$mask] = $vector; a"],
    "__len__": ["len($x)"],
    "__iter__": ["list($x)", "[row for row in np.ones((40, 2))]"],
    "__contains__": ["$k in $x"],
    "__bool__": ["bool($x)"],
    "__int__": ["int($x)", "int($x.sum())"],
    "__float__": ["float($x)", "float($x.max())"],
    "__index__": ["operator.index($x)", "[5, 6, 7][$ints.sum()]", "np.ones(np.prod(($n, $n)))"],
    "__round__": ["round($x)", "round($x, 1)"],
    "__floor__": ["math.floor($x)"],
    "__ceil__": ["math.ceil($x)"],
    "__trunc__": ["math.trunc($x)"],
    "is_integer as_integer_ratio hex __hash__ __repr__ __str__": ["np.float64($bound).F()"],
    "__format__": ["f'{np.float64($bound):.2f}'"],
    "__array__ tobytes dumps setflags byteswap view": ["$x.F()"],
    "__class_getitem__": ["np.ndarray[int, int]"],
    "__setstate__": ["a = $line; a.F(np.ones_like(a).__reduce__()[2]); a"],
    "T mT real imag shape ndim size dtype itemsize nbytes strides flags device base": ["$x.F"],
    "shape": ["a = $x; a.shape = $reshaped; a"],
    "real": ["a = $x; a.real = 1; a"],
    "flat": ["a = $line; a.flat[0] = 1; a", "a = $x; a.flat = 1; a"],
    "data ctypes __array_interface__": ["a = $line; a.F; a"],
    "astype view": ["$x.F($dtype)"],
    "view": ["a = $line; a.view(np.matrix)[0, 0] = 1; a", "a = $line; a.view(np.ndarray)[0] = 1; a"],
    "to_device": ["$x.F('cpu')"],
    "tofile dump": ["a = $line; a.F(os.devnull); a"],
    "sum prod mean std var all any max min": ["$x.F()", "$x.F($axes, keepdims=$flag)"],
    "argmax argmin cumsum cumprod argsort squeeze": ["$x.F($maybe_axis)"],
    "round": ["$x.F()", "$x.F($k)"],
    "clip": ["$x.F($y, $y)", "$x.F(max=$number)"],
    "choose": ["$ints.F([$y, $y])"],
    "reshape": ["$x.F($reshaped)", "$x.F(*$reshaped)", "$x.F(-1)"],
    "transpose": ["$x.F()", "$x.F(*$order)", "$x.F($order)"],
    "swapaxes": ["$x.F($axis, $axis)"],
    "trace diagonal": ["$x.F($k)", "$right.F()"],
    "repeat take": ["$x.F($n, $maybe_axis)"],
    "compress": ["$x.F([True], $maybe_axis)"],
    "searchsorted": ["np.sort($vector).F($y)"],
    "argpartition": ["$x.F(0, $axis)"],
    "dot": ["$left.F($right)"],
    "sort": ["a = $x; a.F($axis); a"],
    "fill partition": ["a = $x; a.F(0); a"],
    "put": ["a = $line; a.F(0, 1); a"],
    "setfield": ["a = $line; a.F(1, a.dtype); a"],
    "resize": ["a = np.arange($n); a.F($shape, refcheck=False); a"],
}

DTYPE_MEMBERS = {
    "__eq__": ["$x.dtype == $dtype", "$x.dtype == $same.dtype", "$x.dtype == object", "$x.dtype in (int, np.float64)"],
    "__ne__": ["$x.dtype != $dtype"],
    "__str__": ["str($x.dtype)"],
    "__class_getitem__": ["np.dtype[int]"],
    "name kind char itemsize names fields subdtype metadata hasobject isnative shape": ["$x.dtype.F"],
    "type": ["$x.dtype.type(1)"],
}

LINALG = {
    "inv cholesky det slogdet eig eigh eigvals eigvalsh": ["F($square)"],
    "pinv svdvals cond matrix_rank matrix_transpose diagonal trace matrix_norm qr": ["F($right)", "F($x)"],
    "qr": ["F($right, 'complete')", "F($right, 'r')"],
    "svd": ["F($right, $flag, $flag)"],
    "solve lstsq": ["F($square, $vector)", "F($square, $right)"],
    "matrix_power": ["F($square, $k)"],
    "tensorinv": ["F(np.eye(6).reshape(6, 2, 3), 1)"],
    "tensorsolve": ["F(np.eye(6).reshape(6, 2, 3), np.ones(6))"],
    "norm vector_norm": ["F($x, axis=$axes, keepdims=$flag)", "F($x, ord=1)"],
    "multi_dot": ["F([$matrix, $square, $right])", "F([$vector, $square, $vector])"],
    "matmul": ["F($left, $right)"],
    "outer vecdot": ["F($vector, $vector)"],
    "tensordot": ["F($left, $right, axes=1)"],
    "cross": ["F($triples, $triples)"],
}

FFT = {
    "fft ifft rfft irfft hfft ihfft": ["F($x)", "F($x, $n, $axis)"],
    "fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn": ["F($x)", "F($x, ($n, $n), ($axis, $axis))", "F($right)"],
    "fftshift ifftshift": ["F($x, $axes)"],
    "fftfreq rfftfreq": ["F($n, d=0.1)"],
}

RANDOM = {
    "standard_cauchy random standard_normal standard_exponential random_sample ranf sample": ["F()", "F($shape)"],
    "chisquare standard_t exponential rayleigh pareto power weibull poisson standard_gamma": [
        "F($positive)",
        "F($positive, $shape)",
    ],
    "normal laplace logistic gumbel beta f gamma lognormal noncentral_chisquare vonmises wald": [
        "F($positive, $positive)",
        "F(2, $positive, size=$shape)",
    ],
    "uniform randint random_integers integers": ["F(0, 5)", "F(0, $positive, $shape)", "F($n, size=$shape)"],
    "randint integers": ["F(2, dtype=$dtype)", "F(2, size=$shape, dtype=$dtype)", "F([1, 2])"],
    "noncentral_f": ["F(2, 2, $positive, $shape)"],
    "triangular": ["F(0, 1, $positive, $shape)"],
    "binomial negative_binomial": ["F(3, 0.5, $shape)", "F([1, 2], 0.5)"],
    "geometric logseries": ["F(0.5, $shape)"],
    "hypergeometric": ["F(3, 3, 2, $shape)"],
    "zipf": ["F(2, $shape)"],
    "rand randn": ["F()", "F($n, $n)"],
    "seed": ["F(0)"],
    "shuffle": ["a = $x; F(a); a", "a = [1, 2, 3]; F(a); a"],
    "permutation permuted": ["F($x)", "F($n)"],
    "choice": ["F($n)", "F($n, $shape, $flag)", "F($x, $shape)", "F($vector)", "F($size, p=np.ones($n) / $size)"],
    "dirichlet": ["F([1, 2], $shape)"],
    "multinomial": ["F(3, [0.5, 0.5], $shape)", "F([1, 2, 3], [0.5, 0.5])"],
    "multivariate_normal": ["F(np.zeros($size), $square, $shape)"],
    "default_rng RandomState": ["F(0).normal(size=$shape)"],
    "Generator": ["F(np.random.PCG64(0)).random($shape, np.float32)"],
    "_rand": ["np.random.mtrand._rand.rand($n)"],
}

STRIDE_TRICKS = {
    "as_strided": ["F($line, ($n, 1), (0, 0))"],
    "sliding_window_view": ["F($x, $n, $maybe_axis)", "F($matrix, (1, $n))"],
}

TESTING = {
    "assert_allclose assert_array_equal assert_array_almost_equal": ["F($ints, $ints)", "a = $line; F(a, a); a"],
    "assert_array_less": ["F($ints - 1, $ints)"],
    "assert_ assert_equal assert_almost_equal assert_approx_equal assert_array_almost_equal_nulp": [
        "a = np.ones(1); F(a[0], a[0]); a"
    ],
}

# Where the rows are: their calls, and what stands before a name in them.
NAMESPACES = {
    "numpy": (FUNCTIONS, "np."),
    "numpy.ndarray": (METHODS, ""),
    "numpy.generic": (METHODS, ""),
    "numpy.dtype": (DTYPE_MEMBERS, ""),
    "numpy.linalg": (LINALG, "np.linalg."),
    "numpy.fft": (FFT, "np.fft."),
    "numpy.random": (RANDOM, "np.random."),
    "numpy.random.RandomState": (RANDOM, "np.random.RandomState(0)."),
    "numpy.random.Generator": (RANDOM, "np.random.default_rng(0)."),
    "numpy.testing": (TESTING, "np.testing."),
    "numpy.lib.stride_tricks": (STRIDE_TRICKS, "np.lib.stride_tricks."),
}

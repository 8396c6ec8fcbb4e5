"""Ways to call each of torch's rows. `drawing.Draw` says what the variables stand for."""

from tftypes._analysis.models.table import lookup
from tftypes._analysis.values import Class, Native

# Names: their arguments, with `|` between the ways. Each is spelt as a function, a method and in place, if it can be.
_CALLS = {
    "abs absolute acos acosh angle arccos arccosh arcsin arcsinh arctan arctanh asin asinh atan atanh ceil clone conj "
    "conj_physical cos cosh deg2rad detach digamma erf erfc erfinv exp exp2 expm1 fix floor frac frexp i0 isfinite "
    "isinf isnan isneginf isposinf isreal lgamma log log10 log1p log2 logical_not logit nan_to_num neg negative "
    "positive rad2deg reciprocal relu resolve_conj resolve_neg round rsqrt sgn sigmoid sign signbit sin sinc sinh sqrt "
    "square tan tanh trunc hardshrink poisson msort ravel adjoint flipud fliplr diagflat diag_embed diagonal numel "
    "is_floating_point is_complex is_signed is_tensor zeros_like ones_like empty_like rand_like randn_like atleast_1d "
    "atleast_2d atleast_3d tril triu pinverse svd qr as_tensor asarray tensor zero_ normal_ uniform_ random_ cauchy_ "
    "exponential_ log_normal_ contiguous cpu to_dense size dim ndimension nelement element_size tolist numpy float "
    "double half bfloat16 byte char short int long bool cfloat cdouble requires_grad_ share_memory_ stride "
    "is_contiguous is_pinned is_shared is_conj is_neg is_inference data_ptr storage_offset get_device": "x",
    "add sub subtract mul multiply div divide true_divide floor_divide remainder fmod pow float_power eq ne not_equal "
    "lt less le less_equal gt greater ge greater_equal copysign xlogy rsub clamp_min clamp_max result_type": "x, o",
    "maximum minimum fmax fmin max min atan2 arctan2 hypot igamma igammac nextafter heaviside logaddexp logaddexp2 "
    "logical_and logical_or logical_xor isclose allclose equal dist copy_ complex polar type_as to kron isin "
    "broadcast_tensors normal": "x, y",
    "float_power_": "x.double(), 2",
    "ldexp": "x, w",
    "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift gcd lcm": "w, w + 1 | w, y",
    "bitwise_not": "w | m | x",
    "add": "x, y, alpha=2 | x, other=y | x, z, out=torch.empty(0)",
    "div": "x, o, rounding_mode='floor' | w, n, rounding_mode='trunc' | -w, 2, rounding_mode='trunc'",
    "round": "x, decimals=1 | x / 3 * 1.5",
    "clamp clip": "x, 1, 2 | x, min=o | x, max=c | x, y, z | x, 2, 1",
    "lerp": "x, z, 0.5 | x, y, z",
    "addcmul addcdiv": "x, y, z | x, z, z, value=2",
    "where": "m, x, o | m, c, c | m | x, m, y",
    "masked_fill": "x, m, c | x, mask=m, value=0",
    "masked_scatter": "x, m, z",
    "masked_select": "x, m",
    "fill fill_ full_like fill_diagonal_": "x, 2 | u, c",
    "threshold": "x, 0.5, 2",
    "mvlgamma": "x + 2, 2",
    "polygamma": "x, 1 | 1, x",
    "renorm": "x, 2, d, 1",
    "prelu": "x, torch.ones(1)",
    "bernoulli": "x * 0",
    "binomial": "x, x * 0",
    "geometric_": "x, 0.5",
    "apply_": "x, abs",
    "map_": "x, z, max",
    "sum nansum mean nanmean amax amin any all std var std_mean var_mean norm count_nonzero": (
        "x | x, d | x, ds | x, dim=ds, keepdim=k | x, axis=d, keepdims=k"
    ),
    "prod argmax argmin max min median nanmedian mode": "x | x, d | x, d, k | x, dim=d, keepdim=k",
    "sum prod mean": "x, d, dtype=t",
    "logsumexp": "x, d | x, (d,), k",
    "std var": "x, k | x, d, k, k | x, d, correction=0",
    "norm": "x, 2, d | x, p=1, dim=ds, keepdim=k",
    "aminmax": "x | x, dim=d, keepdim=k",
    "kthvalue topk": "x, n | x, n, d | x, k=n, dim=d",
    "quantile nanquantile": "x, 0.5 | x, torch.tensor([0.1, 0.5]), d, k",
    "sort argsort": "x | x, d | x, dim=d, descending=k",
    "cumsum cumprod softmax log_softmax": "x, d | x, dim=d, dtype=t",
    "cummax cummin logcumsumexp unsqueeze unbind": "x, d | x, dim=d",
    "diff": "x | x, n, d | x, dim=d, prepend=z",
    "trapezoid trapz cumulative_trapezoid": "x | x, z, dim=d",
    "trace t diag cov corrcoef": "u | x",
    "unique unique_consecutive": "x | w, return_counts=True | x, return_inverse=k, return_counts=k, dim=d",
    "bincount": "i | i, minlength=n",
    "histc histogram": "x, n | x, bins=n",
    "nonzero argwhere": "x | torch.arange(n + 1)",
    "nonzero": "x, as_tuple=True | m.flatten()",
    "nonzero_static": "x, size=n",
    "is_nonzero item": "x.sum() | x",
    "multinomial": "u + 1, n | v + 1, n, True",
    "reshape view resize_": "x, s | x, *s | x, (-1,)",
    "resize": "x, *b",
    "reshape": "x, shape=s",
    "view": "x, t | x, size=s",
    "view_as reshape_as resize_as": "x, z.flatten()",
    "flatten": "x | x, d | x, 0, d | x, start_dim=d, end_dim=e",
    "unflatten": "x, d, (1, -1) | x, d, (n, -1)",
    "squeeze": "x | x, d | x, ds | x, dim=d",
    "permute": "x, p | x, *p | x, dims=p",
    "transpose swapdims swapaxes movedim moveaxis": "x, d, e",
    "movedim": "x, p, sorted(p)",
    "expand broadcast_to": "y, b | y, (2, *b) | x, [-1] * len(b)",
    "expand": "y, *b | x, n, *b",
    "expand_as": "y, x",
    "sum_to_size": "x, y.shape",
    "repeat tile": "x, (n, *[2] * len(b)) | x, n, 2, 1 | x, (2,)",
    "repeat_interleave": "x, n | x, n, d | x, n, dim=d | i | i, i | x, torch.ones(b[0]).long(), 0, output_size=b[0]",
    "flip": "x, ds | x, [d] | x, dims=(d,)",
    "roll": "x, n | x, n, d | x, shifts=(1, 2), dims=(d, e)",
    "rot90": "x | x, n, (d, e)",
    "tril triu diag diag_embed diagonal diagflat": "x, n | u, -n",
    "diagonal diag_embed": "x, n, d, e",
    "unfold": "x, d, n, 2",
    "as_strided": "u, (2, 2), (1, 2)",
    "view_as_real real imag": "x + 1j | x",
    "view_as_complex": "torch.stack([x, x], -1) | x",
    "select": "x, d, n - 1",
    "narrow narrow_copy": "x, d, 1, n - 1 | x, d, -n, n",
    "index_select": "x, d, i",
    "gather": "x, d, g | x, dim=d, index=g",
    "take": "x, g",
    "take_along_dim": "x, g | x, g, d",
    "scatter scatter_add": "x, d, g, z | x, dim=d, index=g, src=z",
    "scatter": "x, d, g, 1 | x, d, g, value=2",
    "scatter_reduce": "x, d, g, z, 'sum'",
    "index_add index_copy": "x, d, i, z.index_select(d, i)",
    "index_reduce": "x, d, i, z.index_select(d, i), 'mean'",
    "index_fill": "x, d, i, 2",
    "index_put": "x, (i * 0,), z[0]",
    "put": "x, g, z",
    "select_scatter": "x, z[0], 0, 0",
    "slice_scatter": "x, z",
    "diagonal_scatter": "x, z.diagonal()",
    "as_strided_scatter": "u, u[:2, :2], (2, 2), (1, 2)",
    "searchsorted": "v, x | v, 2, out_int32=k",
    "bucketize": "x, v",
    "unravel_index": "g, b",
    "cat concat concatenate stack": "[x, z] | (x, z, x), d | [x, z], dim=d | [x, z], axis=d | [x, y]",
    "cat": "[torch.empty(0), x], d | [x, z.narrow(d, 0, 1)], d",
    "vstack row_stack hstack dstack column_stack": "[x, z] | (v, v)",
    "block_diag": "u, v | x, y",
    "split unsafe_split chunk unsafe_chunk tensor_split": "x, n | x, n, d | x, n, dim=d",
    "split split_with_sizes": "x, [1, b[d] - 1], d | x, (n, 2)",
    "tensor_split": "x, [1, n], d | x, i, d",
    "vsplit hsplit dsplit": "x, n | x, [1, 2] | u.expand(2, 3, 4), 1",
    "meshgrid": "v, i | [v, v[:2]], indexing='xy' | i, i[:1], i, indexing='ij' | v, v[1:]",
    "cartesian_prod": "v, v[1:] | v",
    "combinations": "v | v, n, k",
    "matmul": "x, r | x, v | v, r | x, y",
    "mm spmm sparse.mm chain_matmul": "u, u.T | x, r",
    "bmm": "x, r | u[None], u.T[None]",
    "mv": "u, u[0] | x, v",
    "dot vdot outer ger inner": "v, v | x, v",
    "addmm": "u[:, :3], u, u.T | y, x, r",
    "addmv": "u[:, 0], u, u[0]",
    "addr": "u.clone(), u[:, 0], u[0]",
    "baddbmm": "u[None, :, :3], u[None], u.T[None] | y, x, r",
    "addbmm": "u[:, :3], u[None], u.T[None]",
    "tensordot": "x, z, ([d], [d]) | x, v, 1 | x, z, dims=n",
    "einsum": "'...i,...ij->...j', v, r | 'ij,kj', u, u | '...i,...i->...', [x, z] | 'bij,bjk->bik', x, r "
    "| 'i...->', x | 'i,j->ij', v, i | 'ij,jk->ik', x, r",
    "cross linalg.cross": "u.T, u.T | x, z, dim=d",
    "cdist": "x, z",
    "zeros ones empty rand randn": "b | n, 2 | size=b, dtype=t | *b, n, device='cpu'",
    "new_zeros new_ones new_empty": "x, b | x, n, 2 | x, size=b, dtype=t",
    "zeros_like ones_like rand_like": "x, dtype=t",
    "full": "b, c | b, fill_value=c, dtype=t",
    "new_full": "x, b, 2",
    "new_tensor": "x, [[1, 2]] | x, c, dtype=t",
    "new": "x | x, 2, n | x, [1, 2] | x, x.shape",
    "empty_strided": "(2, n), (1, 1)",
    "empty_permuted": "(2, n), (1, 0)",
    "scalar_tensor": "c",
    "randint": "3, b | 0, 3, b | 3, size=b, dtype=t | low=1, high=3, size=b",
    "randint_like": "x, 3",
    "randperm eye hann_window hamming_window bartlett_window blackman_window kaiser_window fft.fftfreq fft.rfftfreq": (
        "n | n, dtype=t"
    ),
    "eye tril_indices triu_indices range": "n, 4",
    "tril_indices triu_indices": "n, 4, d",
    "normal": "0, 1, b | x, 1.0 | mean=0.0, std=x",
    "arange": "n | 1, n + 4, c | c | n, dtype=t | end=n | 9, n, -2 | start=n, end=9 | 0, x.shape[-1], 2 | w.max()",
    "linspace logspace": "0, c, n | c, -1, steps=n + 4 | 0, 10, 7, dtype=t",
    "tensor as_tensor": "c | [c, n] | [[1, 2], [3, n]], dtype=t | [] | [[1], [2, 3]] | [x.sum(), 1] | b | range(n) "
    "| x.tolist() | x.shape | x.numpy() | [x.numpy(), z.numpy()]",
    "from_numpy": "x.numpy()",
    "from_dlpack": "x",
    "Tensor FloatTensor DoubleTensor HalfTensor BFloat16Tensor ByteTensor CharTensor ShortTensor IntTensor LongTensor "
    "BoolTensor": "n | 2, n | [1, 0] | [[1], [0]] | x.shape | ",
    "to": "x, t | x, 'cpu' | x, 'cpu', t | x, dtype=t | x, device=x.device | x, torch.device('cpu'), non_blocking=True "
    "| x, y.device, y.dtype | x, memory_format=torch.contiguous_format",
    "type": "x, t | x, torch.LongTensor | x, 'torch.DoubleTensor' | x",
    "size stride": "x, d",
    "set_": "x, z",
    "backward": "x.float().requires_grad_().sum() | x.float().requires_grad_()",
    "promote_types can_cast": "x.dtype, t",
    "broadcast_shapes": "b, y.shape | b, 1",
    "Size": "b | [n, torch.tensor(2)]",
    "sym_int sym_float": "n",
    "sym_max sym_min": "n, 2",
    "inverse cholesky cholesky_inverse matrix_exp det logdet slogdet linalg.inv linalg.inv_ex linalg.cholesky "
    "linalg.cholesky_ex linalg.matrix_exp linalg.det linalg.slogdet linalg.eig linalg.eigh linalg.eigvals "
    "linalg.eigvalsh": "q",
    "matrix_power linalg.matrix_power": "q, n",
    "linalg.pinv linalg.matrix_rank linalg.cond linalg.svd linalg.svdvals linalg.qr linalg.lu linalg.lu_factor "
    "linalg.norm linalg.vector_norm linalg.matrix_norm linalg.vander linalg.diagonal": "x",
    "linalg.svd svd qr": "x, k",
    "linalg.qr": "x, 'complete' | x, mode='r'",
    "svd_lowrank pca_lowrank": "x, 2 | x",
    "linalg.solve linalg.lstsq": "q, x | q, x[..., 0]",
    "linalg.solve_triangular": "q, x, upper=k",
    "linalg.lu_solve": "*torch.linalg.lu_factor(q), x",
    "cholesky_solve triangular_solve": "x, q",
    "linalg.norm linalg.vector_norm": "x, dim=d, keepdim=k | x, 2, d",
    "linalg.vecdot": "x, z | x, z, dim=d",
    "linalg.multi_dot": "[u, u.T, u]",
    "linalg.matmul": "x, r",
    "fft.fft fft.ifft fft.rfft fft.irfft fft.hfft fft.ihfft": "x | x, n, d",
    "fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2 fft.hfft2 fft.ihfft2 fft.fftn fft.ifftn fft.rfftn fft.irfftn fft.hfftn "
    "fft.ihfftn": "x | x, s=(n, 4) | x, dim=(d, e) | x, (-1, n), norm='ortho'",
    "fft.fftshift fft.ifftshift": "x | x, d",
    "stft": "torch.rand(n, 40), 8 + n, return_complex=True "
    "| torch.rand(40), 8, n, 6, torch.ones(6), k, return_complex=k",
    "istft": "torch.rand(5, 9) + 0j, 8 | torch.rand(2, 5, 9) + 0j, 9, n, center=k | torch.rand(5, 9) + 0j, 8, length=n",
    "special.logsumexp special.softmax special.log_softmax": "x, d",
    "special.multigammaln": "x + 2, 2",
    "linalg.solve_ex": "q, x",
    "linalg.lu_factor_ex dequantize detach_copy squeeze_copy diagonal_copy unbind_copy gradient": "x",
    "lu_solve": "x, *torch.linalg.lu_factor(q)",
    "linalg.householder_product": "u.T, u[0, :2]",
    "linalg.tensorinv": "torch.eye(6).view(2, 3, 6) | torch.eye(6).view(6, 2, 3), n",
    "linalg.tensorsolve": "torch.eye(6).view(6, 2, 3), torch.rand(6)",
    "fake_quantize_per_tensor_affine": "x, 0.1, 0, 0, 255",
    "fake_quantize_per_channel_affine": "u, torch.ones(3), torch.zeros(3).int(), 0, 0, 255",
    "quantize_per_tensor": "x, 0.1, 0, torch.qint8",
    "sparse_coo_tensor": "[[0, 1]], [0.5, 2], (n + 2,)",
    "new_empty_strided as_strided_copy": "u, (2, n), (1, 1)",
    "embedding": "u, g * 0",
    "vander": "v | v, n",
    "frobenius_norm": "x, [d], k",
    "norm_except_dim": "x, 2, d",
    "is_same_size": "x, y",
    "expand_copy view_copy": "x, b",
    "permute_copy": "x, p",
    "select_copy": "x, d, 0",
    "split_copy unsqueeze_copy": "x, n",
    "t_copy": "u",
    "transpose_copy": "x, d, e",
    "unfold_copy": "x, d, n, 2",
    "special.polygamma": "1, x",
}
_SPECIAL = {
    "airy_ai bessel_j0 bessel_j1 bessel_y0 bessel_y1 digamma entr erf erfc erfcx erfinv exp2 expit expm1 gammaln i0 "
    "i0e i1 i1e log1p log_ndtr modified_bessel_i0 modified_bessel_i1 modified_bessel_k0 modified_bessel_k1 ndtr ndtri "
    "psi scaled_modified_bessel_k0 scaled_modified_bessel_k1 sinc spherical_bessel_j0 logit round": "x",
    "gammainc gammaincc hermite_polynomial_h hermite_polynomial_he laguerre_polynomial_l legendre_polynomial_p "
    "xlog1py xlogy zeta": "x, y",
    " ".join(f"{shifted}chebyshev_polynomial_{kind}" for shifted in ("", "shifted_") for kind in "tuvw"): "x, y",
}

_ARITHMETIC, _BITS = ["+", "-", "*", "/", "//", "%", "**"], ["&", "|", "^", "<<", ">>"]
_FAMILIES = {
    "Normal LogNormal Laplace Cauchy Gumbel Beta Gamma": "x + 1, y + 1",
    "HalfNormal Exponential Poisson StudentT Categorical OneHotCategorical Dirichlet": "x + 1",
    "Uniform": "-1.0, x + 1",
    "Bernoulli Geometric Categorical": "logits=x",
    "MultivariateNormal": "x.mT, q.unsqueeze(-3)",
    "Independent": "torch.distributions.Normal(x, 1.0), n - 1",
}
_OTHERS = [
    *(f"x {sign} o" for sign in (*_ARITHMETIC, "==", "!=", "<", "<=", ">", ">=")),
    *(f"c {sign} x" for sign in _ARITHMETIC),
    *(f"x {sign}= o; x" for sign in _ARITHMETIC),
    *(spelling for sign in _BITS for spelling in (f"w {sign} w", f"2 {sign} w", f"w {sign}= 2; w")),
    *("x @ r", "r.__rmatmul__(v)", "-x", "+x", "~m", "~w", "abs(x)", "m & (x > 1)", "x == None", "len(x)", "2 in x"),
    *(
        "list(x)",
        "x.__reversed__()",
        "bool(x.sum())",
        "int(x.max())",
        "float(x.min())",
        "[0, 1, 2, 3][w.max()]",
        "str(x)",
    ),
    *(
        "x.view(len(x), -1)",
        "x.reshape(-1, x.size(d))",
        "x[key]",
        "x[key] = c; x",
        "x[key] = z[key]; x",
        "x[key] = y; x",
        "x[[i * 0, i * 0]]",
        "x[x > 1]",
        "x[g * 0]",
    ),
    *(f"x.{name}" for name in ("shape", "dtype", "ndim", "T", "mT", "mH", "data", "real", "itemsize", "nbytes")),
    *("u.H", "(x + 1j).imag", "x.data = z.flatten(); x", "x.requires_grad = False; x.requires_grad", "x.shape.numel()"),
    *("x.is_cuda, x.is_cpu, x.is_meta, x.is_mps, x.is_xpu, x.is_xla, x.is_nested, x.is_quantized, x.is_mkldnn",),
    *("x.is_sparse, x.is_sparse_csr, x.is_leaf, x.retains_grad, x.is_set_to(z)", "x.to_sparse().coalesce().shape"),
    *("x.as_subclass(torch.Tensor)", "x.chalf().dtype", "x.__array__()", "x.__deepcopy__({})", "x.device.type"),
    *("t.is_floating_point, t.is_complex, t.is_signed, t.itemsize, t.to_real(), str(t)", "t.to_complex()"),
    "info = torch.finfo(t); info.eps, info.max, info.min, info.tiny, info.bits, info.resolution, info.dtype",
    "info = torch.iinfo(w.dtype); info.max, info.min, info.bits",
    "isinstance(x, torch.Tensor), isinstance(w, torch.FloatTensor), isinstance(x.shape, torch.Size), x.dtype == t",
    "torch.device('cuda:1').type, torch.device('cuda:1').index, torch.get_default_dtype(), torch.pi, torch.inf",
    "x.max(d).values, x.sort(d).indices, x.shape[:-1] + (2,)",
    # Values, and the views through which they change.
    "torch.linspace(0, 0.1 * n, 12).split([2, 10])[1].tolist()",
    "(torch.arange(n, 20) * c / 3).round().long().tolist()",
    "(torch.linspace(0, 30, 11) / c).floor()",
    "torch.pow(1.5, torch.arange(1, n + 5).log().round()).mul(24).int().unique(return_counts=True)",
    *("part = x[0]; part += 1; x", "part = x.view(-1); x.zero_(); part", "x.numpy()[...] = 1; x", "x.T[0] = 3; x"),
    *("x.detach().add_(1); x", "x.data.fill_(1); x", "x.to(t).zero_(); x", "x.expand(600, *b)[0].zero_(); x"),
    *(f"torch._foreach_{name}_([x], [z]); x" for name in ("add", "copy", "div", "mul", "sub")),
    *(f"torch._foreach_{name}_([x], [z], [z]); x" for name in ("addcdiv", "addcmul", "lerp")),
    "torch._foreach_zero_([x]); x",
    *("x.chunk(2)[0].zero_(); x", "copy = x.clone(); x.zero_(); copy", "torch.mul(x, 2, out=z); z"),
    *(
        f"law = torch.distributions.{name}({given}); {use}"
        for names, given in _FAMILIES.items()
        for name in names.split()
        for use in ("law.sample(), law.log_prob(law.sample((n,))), law.batch_shape, law.event_shape, law.mean",)
    ),
    "law = torch.distributions.Normal(x, 1.0); law.rsample([n]), law.entropy(), law.log_prob(y), law.scale, law.mode",
    "law = torch.distributions.Categorical(x + 1); law.logits, torch.distributions.kl_divergence(law, law)",
]


def _is_callable(path):
    return isinstance(lookup(path), (Native, Class))


def _forms(name, arguments):
    paths = [f"torch.{name}", f"torch.Tensor.{name}", f"torch.Tensor.{name}_"]
    paths += [f"torch.{name}_"] * (not _is_callable(paths[-1]))
    return [f"{path}({arguments})" for path in paths if _is_callable(path)]


def spellings():
    """Lists of spellings, by the row that they call."""
    special = {" ".join(f"special.{name}" for name in names.split()): ways for names, ways in _SPECIAL.items()}
    found = {spelling: [spelling] for spelling in _OTHERS}
    for names, ways in (*_CALLS.items(), *special.items()):
        for name in names.split():
            for way in ways.split("|"):
                for form in _forms(name, way.strip()):
                    found.setdefault(form.partition("(")[0], []).append(form)
    return found

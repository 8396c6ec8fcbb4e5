"""Where the rows are that few models use. Each of those modules is loaded when one of its rows is first named."""

from tftypes._analysis.models.table import add_homes

COPIES = (
    "as_strided_copy detach_copy diagonal_copy expand_copy permute_copy select_copy split_copy squeeze_copy t_copy "
    "transpose_copy unbind_copy unfold_copy unsqueeze_copy view_copy"
)
LIST_WRITERS = (
    "_foreach_add_ _foreach_addcdiv_ _foreach_addcmul_ _foreach_copy_ _foreach_div_ _foreach_lerp_ _foreach_mul_ "
    "_foreach_sub_ _foreach_zero_"
)
_NAMES = {
    "linalg": "linalg cholesky cholesky_inverse cholesky_solve det inverse logdet lu_solve matrix_exp matrix_power "
    "pca_lowrank pinverse qr slogdet svd svd_lowrank triangular_solve",
    "fft": "fft istft stft",
    "special": "special",
    "distributions": "distributions",
    "rare": f"{COPIES} {LIST_WRITERS} dequantize embedding fake_quantize_per_channel_affine "
    "fake_quantize_per_tensor_affine frobenius_norm gradient is_same_size new_empty_strided norm_except_dim "
    "quantize_per_tensor sparse_coo_tensor vander",
}
add_homes(_NAMES, "torch.", "torch.")
add_homes(_NAMES, "torch.", "torch.Tensor.")

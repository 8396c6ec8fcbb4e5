"""torch.special."""

from tftypes._analysis.models.torch import pointwise, reductions
from tftypes._analysis.models.torch.elementwise import binary, unary, with_settings
from tftypes._analysis.models.torch.promotion import inexact
from tftypes._analysis.models.torch.rows import Rows

_SPECIAL = Rows("torch.special")

_SPECIAL(
    "airy_ai bessel_j0 bessel_j1 bessel_y0 bessel_y1 digamma entr erf erfc erfcx erfinv exp2 expit expm1 gammaln i0 "
    "i0e i1 i1e log1p log_ndtr modified_bessel_i0 modified_bessel_i1 modified_bessel_k0 modified_bessel_k1 ndtr ndtri "
    "psi scaled_modified_bessel_k0 scaled_modified_bessel_k1 sinc spherical_bessel_j0"
)(unary(inexact))
_SPECIAL(
    "gammainc gammaincc hermite_polynomial_h hermite_polynomial_he laguerre_polynomial_l legendre_polynomial_p "
    "xlog1py xlogy zeta"
)(binary(inexact))
for _kind in "tuvw":
    _SPECIAL(f"chebyshev_polynomial_{_kind} shifted_chebyshev_polynomial_{_kind}")(binary(inexact))
_SPECIAL("logit multigammaln")(with_settings(inexact))
_SPECIAL("polygamma")(pointwise.polygamma)
_SPECIAL("round")(pointwise.round_)
_SPECIAL("softmax log_softmax")(reductions.softmax)
_SPECIAL("logsumexp")(reductions.logsumexp)

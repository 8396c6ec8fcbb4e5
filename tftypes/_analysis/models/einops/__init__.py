"""einops. Its layers for torch are loaded apart, since they need torch's."""

from tftypes._analysis.models.einops import functions  # noqa: F401

"""`%load_ext tftypes`."""

from typing import Any

from tftypes._instrument.rewrite import AddChecks


def load_ipython_extension(shell: Any) -> None:
    """Check every annotated function and class that later cells define."""
    shell.ast_transformers.append(AddChecks())


def unload_ipython_extension(shell: Any) -> None:
    """Leave later cells alone."""
    shell.ast_transformers[:] = [one for one in shell.ast_transformers if not isinstance(one, AddChecks)]

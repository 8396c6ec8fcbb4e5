"""The abstract interpreter. Each module adds one job to the class of the one before:

`machine` (state), `branching`, `failures`, `attributes`, `stores`, `rows`, `budgets`, `calls`,
`classes`, `protocols`, `operators`, `expressions`, `conditions`, `comprehensions`, `assignments`, `statements`,
`loops`, `handlers`, `patterns`, `generators`, `imports`, `registries`, `annotations`, `scripts`, `judging`,
`declaring`, `assuming`, `entries`.
"""

from tftypes._analysis.interpreter import reflection
from tftypes._analysis.interpreter.entries import Entries as Interpreter

__all__ = ["Interpreter", "reflection"]

"""Writing annotations.

`signatures` works out general ones from calls and from trials of the code, and `jaxtyping` translates that library's.
`rewriting` puts them into the text, and `project` keeps only those with which the analyser finds no new fault.
`checkers` and `appeasing` hide from type checkers those that they would wrongly report.
"""

from tftypes._annotate.project import Project, annotate
from tftypes._annotate.recorded import record

__all__ = ["Project", "annotate", "record"]

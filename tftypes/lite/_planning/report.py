"""Gathers what validation finds, so that all of it is reported at once."""

from tftypes.lite._errors import FlagsError

MAX_PROBLEMS = 50


class Report:
    """Problems stop a conversion. Notes tell the user something that they would otherwise not see."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.notes: list[str] = []

    def refuse(self, *problems: str) -> None:
        for problem in problems:
            if problem not in self.problems:
                self.problems.append(problem)
            # Each unknown name costs a search of the graph for a suggestion.
            if len(self.problems) == MAX_PROBLEMS:
                raise FlagsError(*self.problems, f"validation stops after {MAX_PROBLEMS} problems")

    def note(self, note: str) -> None:
        self.notes.append(note)

    def raise_problems(self) -> None:
        if self.problems:
            raise FlagsError(*self.problems)

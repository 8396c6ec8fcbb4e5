"""The two ways in which a conversion is refused or fails."""

from tftypes._types.errors import Error


class FlagsError(Error, ValueError):
    """Flags that contradict each other or the model. Each argument is one problem."""

    @property
    def problems(self) -> tuple[str, ...]:
        """Every problem that was found, one sentence each."""
        return self.args

    def __str__(self) -> str:
        if len(self.args) == 1:
            return str(self.args[0])
        return f"{len(self.args)} problems with the flags:" + "".join(f"\n- {problem}" for problem in self.args)


class ConverterError(Error, RuntimeError):
    """TensorFlow's converter failed, crashed, ran out of time, or gave a model other than the one asked for."""

    log: str = ""
    """The end of what TensorFlow printed."""

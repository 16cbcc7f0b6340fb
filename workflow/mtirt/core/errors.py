"""Faults that are shown to the user as a message, without a traceback."""


class MtirtError(Exception):
    """A failure whose message says all that the user needs."""


class InputError(MtirtError):
    """Problems in a config or a data file. Each names the file, the place and the fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems

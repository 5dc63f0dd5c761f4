"""The errors that users are meant to read."""


class InputError(ValueError):
    """Something that a user gave cannot be used. The message names the cause, and is shown as it is."""


class FieldError(InputError):
    """An error in one named value, so that a form can put its own label in place of the name."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(field, problem)
        self.field, self.problem = field, problem

    def __str__(self) -> str:
        return self.labelled(self.field)

    def labelled(self, label: str) -> str:
        return f"“{label}” {self.problem}"


class DeadLinkError(InputError):
    """A link has been used, or has expired. The message says what to do instead."""

"""Errors that the user can fix. Commands print them as one line, with no traceback."""

from dataclasses import dataclass


class NclsError(Exception):
    """Bad input, files or models: exit status 1."""


class BadRecord(NclsError):
    """A fault in one record. The reader adds the file and the line, or skips the record."""


class NoModel(NclsError):
    """A model that cannot be found or loaded. The message lists what a name may be."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]}. A model is a folder, a Hugging Face owner/name or starter (the "
            "bundled model). You can also use a service: openai:MODEL or, for translation, google "
            "or cmd:COMMAND"
        )


class NoTranslator(NoModel):
    """No default model translates between two languages."""

    def __str__(self) -> str:
        return self.args[0]


class BadSetting(NclsError):
    """Flags or settings that cannot work: exit status 2."""


@dataclass(frozen=True)
class Failure:
    """Why one input has no result."""

    error: NclsError
    fatal: bool = False  # no input could have one, as with a refused key, so the run stops


def require(condition: bool, message: str) -> None:
    if not condition:
        raise BadSetting(message)

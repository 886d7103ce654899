"""Faults that the user can mend. Commands print them as one line, with no traceback."""


class NclsError(Exception):
    """Bad input, files or models: exit status 1."""


class BadRecord(NclsError):
    """A fault in one record. The reader adds the file and the line, or skips the record."""


class NoModel(NclsError):
    """A model that cannot be had. Nothing stands in for it, so the message names the choices."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]}. A model is a folder, a Hugging Face owner/name or starter (the "
            "bundled one). Services are openai:MODEL and, to translate, google and cmd:COMMAND"
        )


class BadSetting(NclsError):
    """Flags or settings that cannot work: exit status 2."""


def require(condition: bool, message: str) -> None:
    if not condition:
        raise BadSetting(message)

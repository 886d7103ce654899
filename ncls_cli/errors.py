"""Faults that the user can mend. Commands print them as one line, with no traceback."""


class NclsError(Exception):
    """Bad input, files or models: exit status 1."""


class BadRecord(NclsError):
    """A fault in one record. The reader adds the file and the line, or skips the record."""


class BadSetting(NclsError):
    """Flags or settings that cannot work: exit status 2."""

"""The checks that a Word or Excel file must pass before a library unpacks it."""

import io
import zipfile

from ncls_cli.errors import BadRecord
from ncls_cli.inputs import damaged

MAX_UNPACKED_BYTES = 256 * 2**20


def check_office_file(data: bytes, kind: str) -> None:
    """Raise BadRecord if the file is encrypted, damaged or too large when unpacked."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadRecord(
            f"it is encrypted, or in Office's old format; save it as {kind} with no password"
        )
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise BadRecord(damaged(kind, error)) from None
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise BadRecord(f"it is over the limit of {MAX_UNPACKED_BYTES >> 20} MiB when unpacked")

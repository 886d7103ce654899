"""The checks that a Word or Excel file must pass before its XML is parsed."""

import io
import zipfile
from functools import partial

from ncls_cli.errors import BadRecord
from ncls_cli.inputs import damaged

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_TAGS = 2_000_000  # in a part that is parsed whole, where each costs some hundred bytes


def open_office_file(data: bytes, kind: str) -> zipfile.ZipFile:
    """Raise BadRecord if the file is encrypted, damaged or too large when unpacked."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadRecord(
            f"it is encrypted, or in Office's old format; save it as {kind} with no password"
        )
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise BadRecord(damaged(kind, error)) from None
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise BadRecord(f"it is over the limit of {MAX_UNPACKED_BYTES >> 20} MiB when unpacked")
    return archive


def check_tags(archive: zipfile.ZipFile, part: str, limit: int = MAX_TAGS) -> None:
    """Raise BadRecord if a part has more XML tags than the limit."""
    tags = 0
    with archive.open(part) as stream:
        for chunk in iter(partial(stream.read, 2**20), b""):
            if (tags := tags + chunk.count(b"<")) > limit:
                raise BadRecord(f"its part {part} is over the limit of {limit:,} XML tags")

"""What happens to records of any format: renaming fields, unwrapping lines, and grouping."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from ncls_cli.errors import BadRecord, Failure, NclsError
from ncls_cli.inputs import Entry
from ncls_cli.jsonl import MAX_RECORD_BYTES, TOO_LARGE, Record, format_record
from ncls_cli.processing import FailureLog
from ncls_cli.records import TEXT_FIELDS, Located, Skipper, missing_field
from ncls_cli.text.unwrapping import looks_wrapped, unwrap

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reshaper:
    renames: Mapping[str, str]  # each new name, and the old
    unwrap: bool
    group_by: str | None
    skip_invalid: bool
    languages: Mapping[str, str | None]  # fields for every record, where they are given

    def records(self, entries: Iterable[Entry]) -> Iterator[Record]:
        """Yield the reshaped records, and report the entries that are faults."""
        reshaped = self._reshaped(entries)
        whole = _grouped(reshaped, self.group_by) if self.group_by else (r for _, r, _ in reshaped)
        languages = {name: language for name, language in self.languages.items() if language}
        return (record | languages for record in whole)

    def _reshaped(self, entries: Iterable[Entry]) -> Iterator[tuple[str, Record, int]]:
        """Each good record, with its place and its size."""
        skipper, wrapped, empty = Skipper(self.skip_invalid), 0, 0
        unread = FailureLog()
        for entry in entries:
            try:
                record = self._reshape(entry.record())
                if (size := len(format_record(record))) > MAX_RECORD_BYTES:
                    raise BadRecord(TOO_LARGE)
            except BadRecord as error:
                if entry.line or self.skip_invalid:
                    skipper.refuse(f"{entry.place}: {error}")
                else:  # a whole file, which is no reason to leave the others undone
                    unread.add(Located({}, entry.place), Failure(error))
                continue
            text = record.get("document")
            if text == "":
                empty += 1
            elif isinstance(text, str) and looks_wrapped(text):
                wrapped += 1
            yield entry.place, record, size
        skipper.report()
        if empty:
            log.warning('records with an empty "document": %d', empty)
        if wrapped and not self.unwrap:
            message = (
                "documents that look hard-wrapped: %d. Every line break ends a sentence, so add "
                "--unwrap to join their lines"
            )
            log.warning(message, wrapped)
        unread.finish()

    def _reshape(self, record: Record) -> Record:
        if self.renames:
            olds = {new: _find(record, old, "--map") for new, old in self.renames.items()}
            if overwritten := olds.keys() & record.keys() - set(olds.values()):
                new = min(overwritten)
                raise BadRecord(f'--map would overwrite "{new}"; also give --map OTHER={new}')
            renamed: Record = {}
            for old, value in record.items():
                new_names = [new for new in olds if olds[new] == old]
                renamed |= dict.fromkeys(new_names or [old], value)
            record = renamed
        if self.unwrap:
            for name in TEXT_FIELDS:
                if isinstance(record.get(name), str):
                    record[name] = unwrap(record[name])
        if self.group_by:
            _find(record, self.group_by, "--group-by")
        return record


def _find(record: Record, name: str, flag: str) -> str:
    """The field of this name, or else the only one that differs from it just in case."""
    if name in record:
        return name
    alike = [key for key in record if key.casefold() == name.casefold()]
    if len(alike) != 1:
        raise missing_field(record, name, flag)
    return alike[0]


def _grouped(records: Iterable[tuple[str, Record, int]], field: str) -> Iterator[Record]:
    def key_of(item: tuple[str, Record, int]) -> bytes:
        return format_record({"": item[1][_find(item[1], field, "--group-by")]})

    seen: set[bytes] = set()
    for key, members in groupby(records, key_of):
        group, total = [], 0
        for place, record, size in members:
            if key in seen:
                raise NclsError(
                    f'{place}: this value of "{field}" also appeared in an earlier group; sort the '
                    "records by that field"
                )
            if (total := total + size) > MAX_RECORD_BYTES:
                raise NclsError(f"{place}: with its group, {TOO_LARGE}")
            group.append(record)
        seen.add(key)
        yield _merge(group, _find(group[0], field, "--group-by"))


def _merge(group: list[Record], key: str) -> Record:
    """Every field but the key becomes a list, so a field has one shape in groups of any size."""
    merged: Record = {}
    for name in dict.fromkeys(name for record in group for name in record):
        values = [record.get(name) for record in group]
        if name in TEXT_FIELDS and all(isinstance(value, list) for value in values):
            values = [segment for value in values for segment in value or ()]
        merged[name] = values[0] if name == key else values
    return merged

"""The XML parts of a Word file, with the namespaces taken off their names."""

import posixpath
from functools import cache
from xml.etree.ElementTree import Element, parse

from ncls_cli.documents.office import check_tags, open_office_file
from ncls_cli.errors import BadRecord
from ncls_cli.inputs import damaged


class Package:
    def __init__(self, data: bytes) -> None:
        self._archive = open_office_file(data, "a .docx")
        main = self._relations("").get("officeDocument", "word/document.xml")
        self.document = self._part(main)
        if self.document.tag != "document":
            raise BadRecord("it is an Office file, but not a Word document")
        self._related = self._relations(main)

    def related(self, kind: str) -> Element:
        """The document's part of this kind, such as "styles". It is empty if there is none."""
        name = self._related.get(kind)
        return self._part(name) if name in self._archive.namelist() else Element(kind)

    def _relations(self, part: str) -> dict[str, str]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self._archive.namelist():
            return {}
        found = {}
        for relation in self._part(listing):
            target = posixpath.normpath(posixpath.join(folder, relation.get("Target", "")))
            found[posixpath.basename(relation.get("Type", ""))] = target.lstrip("/")
        return found

    def _part(self, name: str) -> Element:
        try:
            check_tags(self._archive, name)
            with self._archive.open(name) as stream:
                root = parse(stream).getroot()
        except (BadRecord, MemoryError):
            raise
        except Exception as error:  # zipfile, zlib and the XML parser each have their own
            raise BadRecord(damaged("a .docx", error)) from None
        # Word's strict and transitional formats differ only in their namespaces.
        for element in root.iter():
            element.tag = _local(element.tag)
            if attributes := element.items():
                element.attrib = {_local(key): value for key, value in attributes}
        return root


@cache
def _local(name: str) -> str:
    return name.rpartition("}")[2]


def value_of(parent: Element | None, path: str, default: str = "") -> str:
    """The `val` of the element at this path."""
    element = None if parent is None else parent.find(path)
    return default if element is None else element.get("val", default)

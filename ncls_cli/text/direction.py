"""The languages of one text's job. They are settled here, once, and backends only read them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ncls_cli.text.identification import identify_language
from ncls_cli.text.languages import base_language, is_language, is_traditional, writing_system
from ncls_cli.text.script import Script, detect_script, script_of

# Shorter Latin script is taken for English, and so is all Nigerian Pidgin.
_SURELY_ENGLISH_WORDS = 12


@dataclass(frozen=True)
class Direction:
    source_lang: str | None = None  # these two as the user named them
    target_lang: str | None = None
    script: Script | None = None  # these two as the text shows them, where no source is named
    identified: str | None = None

    def of(self, text: str) -> "Direction":
        if self.source_lang:
            return self
        return replace(self, script=detect_script(text), identified=identify_language(text))

    def with_record(
        self, record: Mapping[str, object], field: str, text: str, translates: bool = False
    ) -> "Direction":
        """With the record's own languages, where no flag names them. `text` is that of `field`."""
        source, target = (language_in(record, name) for name in ("source_lang", "target_lang"))
        if field not in ("document", "summary"):  # an earlier command may have translated it
            if not target:
                source = None
            elif _is_in_target(text, source, target):
                source, target = target, source if translates else target
        return Direction(self.source_lang or source, self.target_lang or target)

    def by_script(self) -> "Direction":
        """For a model that knows English and Chinese, and does not know the text's language."""
        return replace(self, identified=None)

    @property
    def language(self) -> str | None:
        """The source's, or None before a text with letters has been seen."""
        return self.source_lang or self.identified or (self.script and self.script.value)

    @property
    def source_script(self) -> Script | None:
        return script_of(self.source_lang) if self.source_lang else self.script

    @property
    def target(self) -> str:
        """Unless it is named: English for Han or for any other named source, and else Chinese."""
        english = base_language(self.by_script().language or "en") == "en"
        return self.target_lang or ("zh" if english else "en")

    @property
    def source(self) -> str | None:
        """None for text that is to become English, and that is not known to be anything else."""
        language = self.language or "en"
        unknown = not self.source_lang and language == base_language(self.target) == "en"
        return None if unknown else language

    @property
    def is_chinese_already(self) -> bool:
        """Then at most its script has to change."""
        if base_language(self.target_lang or "") != "zh":
            return False
        if base_language(self.source_lang or "") == "zh":
            return is_traditional(self.source_lang or "") != is_traditional(self.target)
        return self.identified == "zh"

    def for_reader(self) -> "Direction":
        """For a summary: by default, English goes into Chinese and all else into English."""
        english = base_language(self.language or "en") == "en"
        return replace(self, target_lang=self.target_lang or ("zh" if english else "en"))


def language_in(record: Mapping[str, object], field: str) -> str | None:
    """Anything else in such a field, as "auto" or null is, names no language."""
    value = record.get(field)
    return value if isinstance(value, str) and is_language(value) else None


def _is_in_target(text: str, source: str | None, target: str) -> bool:
    """Where the text cannot tell, it is still in the source's language."""
    found = identify_language(text)
    if found != base_language(target) or found == base_language(source or ""):
        return False
    if found == "en" and source and writing_system(source) == "Latn":
        return len(text.split()) >= _SURELY_ENGLISH_WORDS and base_language(source) != "pcm"
    return True

"""The languages that are asked for one text, by flags, by its record, or by what it is in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ncls_cli.text.identification import identify_language
from ncls_cli.text.languages import base_language, is_language, is_traditional, writing_system
from ncls_cli.text.script import detect_script, has_han, script_of

# Shorter Latin script is taken for English, and so is all Nigerian Pidgin.
_SURELY_ENGLISH_WORDS = 12
# A text that is taken for a third language may be refused, so that must be all but certain.
_SURELY_FOREIGN = 0.8


@dataclass(frozen=True)
class Direction:
    source_lang: str | None = None  # these two as the user or a record named them
    target_lang: str | None = None
    detected: str | None = None  # the text's own language, where no source is named

    def of(self, text: str) -> "Direction":
        """With the text's language detected."""
        if self.source_lang:
            return self
        if base_language(self.target_lang or "") == "en":  # then English is the unlikely source
            return replace(self, detected=identify_language(text))
        return replace(self, detected=identify_language(text, _SURELY_FOREIGN))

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

    @property
    def language(self) -> str | None:
        """The text's, or None before a text with letters has been seen."""
        return self.source_lang or self.detected

    @property
    def target(self) -> str:
        """Unless it is named, English goes into Chinese and all else into English."""
        if self.target_lang:
            return self.target_lang
        return "zh" if base_language(self.language or "en") == "en" else "en"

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
        return self.detected == "zh"

    def is_translated(self, sentence: str) -> bool:
        """A bilingual text has sentences that need no translation, and that one would garble."""
        script = script_of(self.target)
        if script_of(self.language or self.target) == script or detect_script(sentence) != script:
            return False
        if self.target == "en" and has_han(sentence):
            return False
        return identify_language(sentence) == base_language(self.target)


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

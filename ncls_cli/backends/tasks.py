"""Which of a model's tasks answers a text."""

from ncls_cli.errors import BadSetting
from ncls_cli.model.config import KINDS, ModelConfig
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import detect_script, script_of


class TaskChooser:
    """Narrows the tasks by the user's flags, and then by the script of each text."""

    def __init__(
        self,
        config: ModelConfig,
        task: str | None = None,
        source_lang: str | None = None,
        target_lang: str | None = None,
        script: str | None = None,
    ) -> None:
        self._script = script_of(source_lang) if source_lang else script
        matching = {
            name: candidate
            for name, candidate in config.tasks.items()
            if (name == task if task in config.tasks else task in (None, candidate.kind))
            and _agrees(source_lang, candidate.source_lang)
            and _agrees(target_lang, candidate.target_lang)
        }
        if not matching:
            offered = ", ".join(
                f"{name} ({each.kind}, {each.source_lang} to {each.target_lang})"
                for name, each in config.tasks.items()
            )
            raise BadSetting(
                f"no task fits --task and the languages given; the model has {offered}"
            )
        # Cross-lingual comes first. A translator never stands in for a summarizer unasked.
        ranked = sorted(matching.items(), key=lambda item: KINDS.index(item[1].kind))
        translating = ranked[0][1].kind == "mt"
        self.candidates = {
            name: each for name, each in ranked if (each.kind == "mt") == translating
        }

    def choose(self, text: str) -> tuple[str, bool]:
        """A task's name, and whether the text is in the script that it reads."""
        script = self._script or detect_script(text)
        for name, task in self.candidates.items():
            if script in (None, script_of(task.source_lang)):
                return name, True
        return next(iter(self.candidates)), False


def _agrees(wanted: str | None, language: str) -> bool:
    return wanted is None or base_language(wanted) == base_language(language)

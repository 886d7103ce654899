"""What the searches of one model may not write, or not too often."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ncls_cli.constraints.faults import Standard
from ncls_cli.engines.interface import Engine
from ncls_cli.hints.hint import without_hints
from ncls_cli.model.config import ModelConfig, TaskConfig
from ncls_cli.search.allowance import allowances
from ncls_cli.search.options import SearchOptions, SearchRules
from ncls_cli.text.vocabulary import Tokenizer, Vocabulary


class TokenRules:
    def __init__(self, config: ModelConfig, vocabularies: Mapping[str, Tokenizer]) -> None:
        self._config, self._vocabularies = config, vocabularies
        self._mask = cache(self._find_mask)

    def rules(self, task: TaskConfig, standard: Standard | None) -> SearchRules:
        rows = self._config.network.decoders[task.decoder]
        banned = [*task.rules.banned, *range(rows - len(self._config.prefix_tokens), rows)]
        if standard and (standard.source, standard.target) == ("zh", "en"):
            # A copier would write them into English, where it does not know a word's translation.
            chinese = self._mask(task.vocabulary, rows, Vocabulary.chinese_ids)
            if chinese is not None:
                banned += np.flatnonzero(chinese).tolist()
        return replace(task.rules, banned=banned)

    def words(self, task: TaskConfig, search: SearchOptions) -> np.ndarray | None:
        """A mask of the tokens that may not come twice in a row, as a copier's bonus tempts."""
        if not search.no_repeat_ngram:
            return None
        rows = self._config.network.decoders[task.decoder]
        return self._mask(task.vocabulary, rows, Vocabulary.word_ids)

    def allowances(
        self, engine: Engine, task: TaskConfig, search: SearchOptions, sources: Sequence[list[int]]
    ) -> np.ndarray | None:
        """How often each source's translation has each token for free."""
        if task.kind != "mt" or not search.no_repeat_ngram:
            return None
        rows = self._config.network.decoders[task.decoder]
        if (words := self._mask(task.vocabulary, rows, Vocabulary.long_word_ids)) is None:
            return None
        allowed = []
        for source in sources:
            text = list(without_hints(source, task.hint_marks)) if task.hint_marks else source
            listed, copies = (engine.lexicon(each, task.decoder) for each in (text, source))
            allowed.append(allowances(listed, copies[:, 0], words))
        return np.array(allowed)

    def _find_mask(
        self, name: str, rows: int, choose: Callable[[Vocabulary], list[int]]
    ) -> np.ndarray | None:
        """None unless the model copies, since these rules mend a copier's habits."""
        vocabulary = self._vocabularies[name]
        if not (self._config.network.copy and isinstance(vocabulary, Vocabulary)):
            return None
        mask = np.zeros(rows, bool)
        mask[choose(vocabulary)] = True
        return mask

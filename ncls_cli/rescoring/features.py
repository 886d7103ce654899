"""What a hypothesis is judged by, beyond the features that its list came with."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from ncls_cli.backends.models import Models
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Job
from ncls_cli.errors import BadRecord, Failure
from ncls_cli.metrics.consensus import chrf_consensus, rouge_consensus
from ncls_cli.rescoring.language_model import LanguageModel
from ncls_cli.rescoring.lists import Candidates
from ncls_cli.text.direction import Direction
from ncls_cli.text.lexicon import Lexicon
from ncls_cli.text.words import plain_tokens
from ncls_cli.warnings import Tally

_MAX_TABLE = 20_000_000  # a source's distinct words, times those of its hypotheses


def add_features(
    each: Candidates, lexicon: Lexicon | None, language_model: LanguageModel | None
) -> None:
    """Add to a list its lengths, its consensus scores and the scores of the models given."""
    texts = each.texts
    tokens = list(map(plain_tokens, texts))
    each.features["words"] = np.array(list(map(len, tokens)))
    each.features["consensus_chrf"] = chrf_consensus(texts)
    each.features["consensus_rouge"] = rouge_consensus(texts)
    if lexicon:
        scores = model1_scores(lexicon, plain_tokens(each.source), tokens)
        each.features["lexicon"], each.features["reverse_lexicon"] = scores
    if language_model:
        each.features["language_model"] = language_model.log_probabilities(tokens)


def model1_scores(lexicon: Lexicon, source: list[str], outputs: list[list[str]]) -> np.ndarray:
    """(2, outputs): the log probability of each given the source, and of the source given it."""
    counts = Counter(source)
    words = list(dict.fromkeys(word for output in outputs for word in output))
    if len(counts) * len(words) > _MAX_TABLE:
        raise BadRecord(f"a list and its source are over the limit of {_MAX_TABLE:,} word pairs")
    forward, backward = lexicon.tables(list(counts), words)
    times = np.array([1, *counts.values()])
    word_scores = np.log(times @ forward / times.sum())
    columns = {word: column for column, word in enumerate(words, 1)}
    scores = []
    for output in outputs:
        own = [0, *(columns[word] for word in output)]
        explained = np.log(backward[1:, own].mean(axis=1))
        scores.append((word_scores[own[1:]].sum(), times[1:] @ explained))
    return np.array(scores).T


@dataclass
class ReverseModel:
    """A translator in the other direction, which tells how well a hypothesis gives its source."""

    name: str
    models: Models
    direction: Direction  # of this model, and so from the hypotheses' language
    tally: Tally = field(default_factory=Tally)

    def add_feature(self, lists: Iterable[Candidates]) -> None:
        by_direction = defaultdict(list)
        for each in lists:
            by_direction[self.direction.of(" ".join(each.texts[:4]))].append(each)
        for direction, own in by_direction.items():
            model = self.models.open_sequence_to_sequence(self.name)
            routed = Runner(self.models, self.name, Job("mt", by_segment=True)).route(direction)
            if isinstance(routed, Failure):
                raise routed.error
            _, route = routed
            texts = [text for each in own for text in each.texts]
            sources = [each.source for each in own for _ in each.hypotheses]
            scored = model.log_probabilities(texts, sources, route)
            for hypothesis in scored:
                self.tally.add(hypothesis.warnings + route.warnings)
            scores = (hypothesis.score for hypothesis in scored)
            for each in own:
                each.features["reverse_model"] = np.array([*islice(scores, len(each.hypotheses))])

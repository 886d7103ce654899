"""What `rerank` does with records: train the models, tune the weights, and choose."""

import logging
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.jsonl import Record
from ncls_cli.records import RENAME, Source, get_text
from ncls_cli.rescoring.features import ReverseModel, add_features
from ncls_cli.rescoring.language_model import train_language_model
from ncls_cli.rescoring.lists import Candidates, read_lists, write_ranked
from ncls_cli.rescoring.mert import chosen_score, fit_weights, oracle_choices
from ncls_cli.rescoring.objective import Objective, stacked
from ncls_cli.rescoring.reranker import Reranker
from ncls_cli.text.lexicon import train_lexicon
from ncls_cli.text.words import plain_tokens

log = logging.getLogger(__name__)

_MAX_TRAINING_WORDS = 20_000_000  # for the language model, which needs some 100 bytes for each


def train_models(reranker: Reranker, source: Source, field: str) -> None:
    """Train the lexicon on `document` and the field, and the language model on the field."""
    targets: list[list[str]] = []
    spellings: dict[str, str] = {}  # so that each word is held once

    def parse(record: Record) -> tuple[str, list[str]]:
        words = plain_tokens(get_text(record, field, "--reference"))
        return get_text(record, "document", RENAME), words

    def documents() -> Iterator[str]:
        total = 0
        for document, words in source.read(parse):
            if (total := total + len(words)) > _MAX_TRAINING_WORDS:
                log.warning(
                    "only the first %d records of --train are used, because they reach the size "
                    "limit",
                    len(targets),
                )
                return
            targets.append([spellings.setdefault(word, word) for word in words])
            yield document

    reading = documents()
    lexicon = train_lexicon((plain_tokens(document), targets[-1]) for document in reading)
    for _ in reading:  # the language model can take more than the lexicon
        pass
    if not any(targets):
        raise NclsError(f"{source.name}: there is no text to train on")
    reranker.lexicon, reranker.language_model = lexicon, train_language_model(targets)


def rerank(
    source: Source, reranker: Reranker, reverse: ReverseModel | None, to: str
) -> Iterator[list[Record]]:
    """Yield windows of records, with their lists sorted by the weights and the winners in `to`."""
    weights = {name: weight for name, weight in reranker.mix.weights.items() if weight}

    def parse(record: Record) -> tuple[Record, list[Candidates]]:
        lists = _featured_lists(record, reranker)
        for each in lists:
            names = list(each.features)
            if reverse:
                names.append("reverse_model")
            if each.offers_choice and (missing := weights.keys() - names):
                message = f'there is a weight for "{min(missing)}", but the only features are'
                raise BadRecord(f"{message} {', '.join(names)}")
        return record, lists

    def totals(each: Candidates) -> np.ndarray:
        total = np.zeros(len(each.hypotheses))
        for name, weight in weights.items():
            total += weight * each.features.get(name, 0)
        return total

    for window in source.windows(parse):
        if reverse:
            reverse.add_feature(each for _, lists in window for each in lists if each.offers_choice)
        for record, lists in window:
            write_ranked(record, lists, list(map(totals, lists)), to)
        yield [record for record, _ in window]


def tune(
    source: Source,
    reranker: Reranker,
    reverse: ReverseModel | None,
    objective: Objective,
    seed: int,
) -> Record:
    """Set the weights, and report what they and the oracle score on these records."""

    def parse(record: Record) -> tuple[list[Candidates], list[np.ndarray]]:
        lists = _featured_lists(record, reranker)
        return lists, objective.statistics(record, lists)

    records = list(source.read(parse))
    lists = [each for own, _ in records for each in own]
    choices = [each for each in lists if each.offers_choice]
    if not choices:
        raise NclsError(f"{source.name}: no list has two hypotheses, so there is nothing to tune")
    statistics = stacked([table for _, tables in records for table in tables])
    if reverse:
        reverse.add_feature(choices)
    names = sorted(set.intersection(*(set(each.features) for each in choices)))
    columns = ([each.features.get(name, [0.0]) for name in names] for each in lists)
    features = stacked([np.column_stack(each).astype(float) for each in columns])
    start = np.array([1.0 if name == "score" else 0.0 for name in names])
    weights = fit_weights(features, statistics, objective.score, start, seed)
    reranker.mix.weights = dict(zip(names, weights.tolist(), strict=True))
    systems = {
        "first_best": np.zeros(len(lists), int),
        "tuned": (features @ weights).argmax(axis=1),
        "oracle": oracle_choices(statistics, objective.score),
    }
    scores = {k: round(chosen_score(statistics, v, objective.score), 2) for k, v in systems.items()}
    report = {"metric": objective.metric, **scores, "count": len(records), "lists": len(lists)}
    return {**report, "weights": reranker.mix.weights}


def choose_oracle(source: Source, objective: Objective, to: str) -> list[Record]:
    """Choose by the references, which is the best that any reranker could do."""

    def parse(record: Record) -> tuple[Record, list[Candidates], list[np.ndarray]]:
        lists = read_lists(record)
        return record, lists, objective.statistics(record, lists)

    records = list(source.read(parse))
    tables = [table for *_, own in records for table in own]
    choices = iter(oracle_choices(stacked(tables), objective.score) if tables else ())
    for record, lists, _ in records:
        chosen = zip(lists, islice(choices, len(lists)), strict=True)
        totals = [np.where(np.arange(len(each.texts)) == place, 1, 0) for each, place in chosen]
        write_ranked(record, lists, totals, to)
    return [record for record, *_ in records]


def _featured_lists(record: Record, reranker: Reranker) -> list[Candidates]:
    lists = read_lists(record)
    for each in lists:
        if each.offers_choice:
            add_features(each, reranker.lexicon, reranker.language_model)
    return lists

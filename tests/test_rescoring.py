"""Each part of the second stage against a slower or a foreign route to the same answer."""

import math
import random
from collections import Counter
from itertools import product
from statistics import fmean

import numpy as np
import pytest
from nltk.translate import AlignedSent, IBMModel1
from sacrebleu.metrics import BLEU, CHRF

from ncls_cli.metrics.consensus import chrf_consensus, rouge_consensus
from ncls_cli.metrics.metric import Item
from ncls_cli.metrics.rouge import Rouge
from ncls_cli.metrics.translation import Bleu
from ncls_cli.rescoring.features import model1_scores
from ncls_cli.rescoring.language_model import ORDER, train_language_model
from ncls_cli.rescoring.mert import best_step, chosen_score, fit_weights, oracle_choices
from ncls_cli.text.lexicon import FLOOR, train_lexicon


def texts(count, seed, words="abcd", longest=9):
    rng = random.Random(seed)
    return [rng.choices(words, k=rng.randint(0, longest)) for _ in range(count)]


def pairs():
    rng = random.Random(1)  # no word twice in a text, which NLTK would count once
    sources = [rng.sample("abcdefgh", rng.randint(1, 5)) for _ in range(40)]
    return [(source, [word.upper() for word in source[rng.randint(0, 1) :]]) for source in sources]


@pytest.mark.parametrize("batch", [30, 10**6])
def test_the_lexicon_is_nltks_model_1_both_ways(batch, monkeypatch):
    monkeypatch.setattr("ncls_cli.text.lexicon._BATCH_WORD_PAIRS", batch)
    forward = IBMModel1([AlignedSent(t, s) for s, t in pairs()], 5).translation_table
    backward = IBMModel1([AlignedSent(s, t) for s, t in pairs()], 5).translation_table
    lexicon = train_lexicon(pairs())
    for source, target in pairs():
        tables = lexicon.tables(source, target)
        expected = [[forward[t][s] for t in target] for s in (None, *source)]
        np.testing.assert_allclose(tables[0, :, 1:], expected, atol=2 * FLOOR)
        expected = [[backward[s][t] for t in (None, *target)] for s in source]
        np.testing.assert_allclose(tables[1, 1:], expected, atol=2 * FLOOR)


def test_the_lexicon_stops_at_its_limit_and_says_so(monkeypatch):
    warnings = []
    monkeypatch.setattr("ncls_cli.text.lexicon.MAX_WORD_PAIRS", 9)
    monkeypatch.setattr("ncls_cli.text.lexicon.log.warning", lambda *a: warnings.append(a[1]))
    lexicon = train_lexicon((word, word.upper()) for word in "abc")
    assert lexicon.tables("abc", "ABC")[0].diagonal()[1:] == pytest.approx([1, 1, FLOOR])
    assert warnings == [2]


def test_a_list_is_scored_as_each_hypothesis_would_be_alone():
    lexicon, source, outputs = train_lexicon(pairs()), list("abaxc"), texts(9, 1, "ABCY")
    for output, scores in zip(outputs, model1_scores(lexicon, source, outputs).T, strict=True):
        forward, backward = lexicon.tables(source, output)
        expected = np.log(forward[:, 1:].mean(0)).sum(), np.log(backward[1:].mean(1)).sum()
        assert scores == pytest.approx(expected, rel=1e-5)


def kneser_ney(corpus, words):
    def ngrams(text):
        padded = [*["<s>"] * (ORDER - 1), *text, "</s>"]
        return [tuple(padded[end - ORDER : end]) for end in range(ORDER, len(padded) + 1)]

    orders = [Counter(ngram for text in corpus for ngram in ngrams(text))]
    while len(orders) < ORDER:
        orders.insert(0, Counter(ngram[1:] for ngram in orders[0]))

    def probability(ngram):
        if not ngram:
            return 1 / (len({word for text in corpus for word in text}) + 2)
        counts, lower = orders[len(ngram) - 1], probability(ngram[1:])
        seen = [count for other, count in counts.items() if other[:-1] == ngram[:-1]]
        once, twice = (max(1, list(counts.values()).count(times)) for times in (1, 2))
        discount = once / (once + 2 * twice)
        own = max(counts[ngram] - discount, 0)
        return (own + discount * len(seen) * lower) / sum(seen) if seen else lower

    assert sum(probability(("a", "b", "a", w)) for w in [*"abcd?", "</s>"]) == pytest.approx(1)
    return sum(math.log(probability(ngram)) for ngram in ngrams(words))


def test_the_language_model_is_kneser_ney():
    corpus, unseen = texts(60, 1), texts(30, 2, "abcdx")
    expected = [kneser_ney(corpus, words) for words in unseen]
    assert train_language_model(corpus).log_probabilities(unseen) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize(
    "listed", [[" ".join(t) for t in texts(12, 3)], ["", " "], ["猫狗猫", "猫"]]
)
@pytest.mark.parametrize("limit", [5, 128])
def test_consensus_is_the_mean_score_against_the_first_hypotheses(listed, limit, monkeypatch):
    monkeypatch.setattr("ncls_cli.metrics.consensus.MAX_REFERENCES", limit)
    chrf, rouge, others = CHRF(), Rouge(), listed[:limit]
    expected = [fmean(chrf.sentence_score(t, [o]).score / 100 for o in others) for t in listed]
    assert chrf_consensus(listed) == pytest.approx(expected)
    expected = [fmean(fmean(rouge.score(t, [o], "zh")[:2]) for o in others) for t in listed]
    assert rouge_consensus(listed) == pytest.approx(expected)


def bleu_statistics(lists, hypotheses, seed):
    lines = [" ".join(words) for words in texts(lists * (hypotheses + 1), seed, "abc")]
    scored = [Item(line, [lines[place % lists]], "en") for place, line in enumerate(lines[lists:])]
    return Bleu().statistics(scored).reshape(hypotheses, lists, -1).swapaxes(0, 1)


def bleu_of_sums(sums):
    return Bleu().scores(sums)[..., 0]


def test_bleu_of_sums_is_sacrebleus():
    rows = bleu_statistics(100, 2, seed=1)
    sums = np.concatenate([rows[:, 0], rows.sum(axis=1), rows.sum(axis=0)])
    expected = [BLEU()._compute_score_from_stats(row).score for row in sums.tolist()]
    assert bleu_of_sums(sums) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_the_line_search_finds_the_best_of_all_steps(seed):
    statistics = bleu_statistics(6, 5, seed)
    # Whole numbers make parallel lines, equal ones, and several that meet in one corner.
    heights, slopes = np.random.RandomState(seed).randint(-2, 3, (2, 6, 5)).astype(float)

    def score(step):
        return chosen_score(statistics, (heights + step * slopes).argmax(axis=1), bleu_of_sums)

    best = max(map(score, np.arange(-5, 5, 1 / 24) + 0.01))
    assert score(best_step(heights, slopes, statistics, bleu_of_sums)) == pytest.approx(best)


def mean(sums):
    return sums[..., 0] / sums[..., 1]


def test_tuning_finds_a_hidden_mix_whatever_the_features_scales():
    features = np.random.RandomState(1).normal(size=(300, 8, 4)) * [1, 1000, 0.001, 0]
    quality = features @ [0, -0.002, 1000, 0]
    statistics = np.stack([quality, np.ones_like(quality)], axis=2)
    weights = fit_weights(features, statistics, mean, np.array([1.0, 0, 0, 0]), seed=1)
    assert np.mean((features @ weights).argmax(axis=1) == quality.argmax(axis=1)) > 0.95
    assert (oracle_choices(statistics, mean) == quality.argmax(axis=1)).all()


def test_no_one_change_improves_on_the_oracle_of_bleu():
    statistics = bleu_statistics(5, 4, seed=4)
    choices = oracle_choices(statistics, bleu_of_sums)
    found = chosen_score(statistics, choices, bleu_of_sums)
    assert found > chosen_score(statistics, np.zeros(5, int), bleu_of_sums)
    for place, other in product(range(5), range(4)):
        changed = np.where(np.arange(5) == place, other, choices)
        assert chosen_score(statistics, changed, bleu_of_sums) <= found + 1e-9

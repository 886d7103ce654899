import math
from collections import Counter

import numpy as np
import pytest
from conftest import ncls
from hypothesis import given
from hypothesis import strategies as st

from ncls_cli.text import lexrank
from ncls_cli.text.extraction import METHODS, Extractor
from ncls_cli.text.script import text_length
from ncls_cli.text.sentences import split_sentences

SENTENCES = st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=6), min_size=1, max_size=8)
NEWS = "Cats sleep a lot. Storms flood rivers. Rivers flood towns. Storms howl."


def summary(text, *flags):
    return ncls("lexrank", *flags, stdin=[{"document": text}]).outputs[0]


@given(SENTENCES)
def test_similarities_equal_the_formula(sentences):
    spread = Counter(word for sentence in sentences for word in set(sentence))
    vectors = np.array(
        [
            [s.count(word) * math.log((len(sentences) + 1) / spread[word]) for word in spread]
            for s in sentences
        ]
    )
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    expected = vectors @ vectors.T
    np.fill_diagonal(expected, 1)
    for share in (1, 2, 50):  # no term has a dense column, then some have, and then all
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(lexrank, "_COMMON_SHARE", share)
            assert lexrank.similarities(sentences) == pytest.approx(expected)


@given(SENTENCES, st.sampled_from([None, 0.1, 0.5]))
def test_centrality_equals_the_power_method(sentences, threshold):
    cosines, count = lexrank.similarities(sentences), len(sentences)
    edges = (cosines if threshold is None else cosines > threshold) * (1 - np.eye(count))
    walk = np.array([row / row.sum() if row.any() else [1 / count] * count for row in edges])
    scores = np.full(count, 1 / count)
    for _ in range(150):
        scores = 0.15 / count + 0.85 * scores @ walk
    assert lexrank.centrality(cosines, threshold) == pytest.approx(scores)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        (" \n", ""),
        ("...", "..."),
        ("One sentence", "One sentence"),
        ("It rains. It rains. It rains.", "It rains."),
        ("下雨了。下雨了。下雨了。", "下雨了。"),
        ("Cats nap. Dogs bark. Birds sing.", "Cats nap.\nDogs bark."),
        (["猫睡", "狗叫", "鸟飞"], "猫睡\n狗叫"),
    ],
)
def test_degenerate_documents(method, text, expected):
    assert summary(text, "-n", 2, "--method", method) == expected


@pytest.mark.parametrize("method", ["lexrank", "continuous"])
@pytest.mark.parametrize(
    ("central", "others"),
    [
        ("Storms flood.", ["Rivers flood.", "Storms howl.", "Cats nap."]),
        ("暴雨洪水。", ["洪水来。", "暴雨停。", "猫睡。"]),
    ],
)
@pytest.mark.parametrize("place", range(4))
def test_the_central_sentence_wins_wherever_it_stands(method, central, others, place):
    text = " ".join([*others[:place], central, *others[place:]])
    assert summary(text, "-n", 1, "--method", method) == central


def test_the_threshold_and_the_lead():
    assert summary(NEWS, "-n", 2) == "Storms flood rivers.\nRivers flood towns."
    assert summary(NEWS, "-n", 1, "--threshold", 0.99) == "Cats sleep a lot."
    assert summary(NEWS, "--method", "lead") == "\n".join(split_sentences(NEWS)[:3])


def test_max_length_is_in_words_or_chinese_characters():
    assert summary(NEWS, "--max-length", 5) == "Storms flood rivers.\nStorms howl."
    assert summary(NEWS, "--max-length", 6, "--method", "lead") == "Cats sleep a lot."
    assert (
        summary("下雨了。我们走。好。", "--max-length", 9, "--method", "lead")
        == "下雨了。\n我们走。"
    )
    result = ncls("lexrank", "--max-length", 3, stdin=[{"document": "今天下雨了。"}])
    assert result.outputs == ["今天下"] and "fits in --max-length: 1" in result.stderr


@given(SENTENCES, st.sampled_from(METHODS), st.integers(1, 4), st.integers(1, 12))
def test_a_summary_keeps_its_budget_and_the_documents_order(sentences, method, count, length):
    lines = [" ".join([f"s{number}", *words]) for number, words in enumerate(sentences)]
    chosen = Extractor(method, count, length).summarize("\n".join(lines)).split("\n")
    assert 0 < len(chosen) <= count and 0 < text_length(" ".join(chosen), "en") <= length
    assert chosen == sorted(set(chosen))
    assert all(any(line.startswith(sentence) for line in lines) for sentence in chosen)


def test_a_text_over_the_limit_is_refused_but_has_a_lead():
    text = "It rains.\n" * 5001
    assert "limit of 5,000" in ncls("lexrank", stdin=[{"document": text}], status=1).stderr
    assert summary(text, "--method", "lead") == "It rains."

import pytest
from conftest import ncls, real_data
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from ncls_cli.metrics.rouge import Rouge
from ncls_cli.metrics.rouge_tokens import tokenize

STOCK = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
WORDS = st.sampled_from(
    ["a", "b", "c", "cats", "cat", "Running", "runs", "3.5", "it's", "x_y", ","]
)
LINES = st.lists(st.lists(WORDS, max_size=12).map(" ".join), max_size=4).map("\n".join)
CHINESE = st.text("今天下雨雪我們的。！，“”a1 \n", max_size=30)


def scores(output, reference, *flags):
    (result,) = ncls("score", *flags, stdin=[{"output": output, "target": reference}]).records
    return result["rouge1"], result["rouge2"], result["rougeL"]


@settings(max_examples=400)
@given(LINES, LINES)
def test_english_equals_stock_rouge_score(output, reference):
    expected = [score.fmeasure for score in STOCK.score(reference, output).values()]
    assert Rouge().score(output, [reference], "en") == pytest.approx(expected)


@given(CHINESE, CHINESE)
def test_chinese_equals_stock_rouge_score_on_a_latin_spelling(output, reference):
    def spelled(text):
        sentences = tokenize(text, "zh", "standard", is_output=False)
        return "\n".join(" ".join(t.encode().hex() + "0" for t in tokens) for tokens in sentences)

    expected = [s.fmeasure for s in STOCK.score(spelled(reference), spelled(output)).values()]
    assert Rouge().score(output, [reference], "zh") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("ＢＥＲＴ模型，２０２０！", "bert 模型 2020"),
        ("我們在臺灣𠮷野家", "我 們 在 臺 灣 𠮷 野 家"),
        ("Mu\u0308ller kommt", "Müller kommt"),
        ("Привет, мир", "привет мир"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        (["It rains", "We stay"], "It rains. We stay."),
    ],
)
def test_spelling_that_means_the_same_is_a_full_match(output, reference):
    assert scores(output, reference) == (100, 100, 100)


@pytest.mark.parametrize(
    ("output", "reference"), [("काम", "कीमा"), ("мир", "миф"), ("", "a"), ("a", "")]
)
def test_different_words_do_not_match(output, reference):
    assert scores(output, reference) == (0, 0, 0)


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("丙丁！甲乙？", "甲乙？丙丁！"),
        ("丙丁\n甲乙", ["甲乙", "丙丁"]),
        ("We go. It is.", "It is. We go."),
    ],
)
def test_rouge_l_does_not_mind_the_order_of_sentences(output, reference):
    assert scores(output, reference)[2] == 100


@pytest.mark.parametrize(
    ("text", "script", "is_output", "expected"),
    [
        ("涨-1,200.5%，G DP。好 1 2", "zh", True, "涨 -1,200.5 % ， GDP|好 12"),
        ("涨5%，G DP！1 2", "zh", False, "涨 5 % ， G DP ！ 1 2"),
        (
            "Dying stars . why? u.s. news.\nmen ran. OK",
            "en",
            True,
            "dy star|why u s new|men ran|ok",
        ),
    ],
)
def test_the_papers_tokens(text, script, is_output, expected):
    assert "|".join(map(" ".join, tokenize(text, script, "paper", is_output))) == expected


def test_the_papers_union_lcs_exchanges_the_sides():
    one, two = "甲乙丙丁", "丙丁。甲乙"
    assert (scores(two, one)[2], scores(one, two)[2]) == (100, 100)
    one, two = "甲乙甲", "甲。甲"
    standard = scores(one, two)[2], scores(two, one)[2]
    paper = tuple(scores(*pair, "--convention", "paper")[2] for pair in ((two, one), (one, two)))
    assert paper == standard == (80, 40)


def test_each_score_takes_its_best_reference():
    references = ["c b a", "a b x y z"]
    expected = [score.fmeasure for score in STOCK.score_multi(references, "a b c").values()]
    assert Rouge().score("a b c", references, "en") == pytest.approx(expected)


def test_a_long_sentence_is_scored_and_one_over_the_limit_is_refused():
    text = " ".join(f"w{number % 97}" for number in range(20_000))
    assert scores(text, text) == (100, 100, 100)
    for longer in (text + " more", "好。" * 1001, "," * 600_000):
        message = ncls("score", stdin=[{"output": longer, "target": "好"}], status=1).stderr
        assert "line 1" in message and "ROUGE's limit" in message


def test_published_scores_of_the_pointer_generator():
    (result,) = ncls("score", real_data("cnndm-see2017")).records
    found = result["rouge1"], result["rouge2"], result["rougeL"]
    assert found == pytest.approx((39.26, 17.23, 36.17), abs=0.05)

import pytest
from conftest import ncls, read, real_data
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.boundaries import boundary_f1
from ncls_cli.backends.segmenting import cut_to_fit
from ncls_cli.text.criteria import CRITERIA, segment
from ncls_cli.text.sentences import split_sentences

PIECES = [
    *".!?,;-\"'()。！，“”…\n",
    " ",
    " ",
    "\u3000",
    "\u2028",
    "a",
    "It",
    "Mr",
    "3",
    "今天",
    "雨",
    "♭",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text(max_size=20)
TOKENS = st.lists(st.sampled_from(["a", "b", "c", "d", "e ,", "f ."]), min_size=1, max_size=50).map(
    lambda words: " ".join(words).split()
)


def has_words(text):
    return any(character.isalnum() for character in text)


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Li met J. R. Smith at 5 p.m. on Jan. 3.| They left.",
        "The U.S. Senate voted.| It was in the U.S.| The vote failed.",
        "See Fig. 2 and Li et al. (2019).| He said no.| Then he left.",
        'He said, "Go."| She went.| "Why?" he asked.| (It was late.)| Fine!',
        "Wait... what?!| It is at example.com/a?b=1.| 2020 was worse.",
        "1. Wash it.| It isn't.| Really.",
        "it rained.| we left, e.g. by bus.| mr. li stayed.",
        "`` it rained . ''| we left -lrb- early . -rrb-| why ?| so .",
        "No full stop|\nends this line|\r\n\n  or this",
        "... and so on.| It ended. . .",
        "真的吗？！|太好了！|读《为什么？》吧。|价格是3.5元。",
        "他说：「好。」|『走。』|我們走了。",
        '他说:"好。"|我们走。|"不。"|她说。',
        "“快走！”，他喊道。|It rained.| 我们走.|他不走!|好",
    ],
)
def test_sentences(marked):
    expected = [sentence.strip() for sentence in marked.split("|")]
    assert split_sentences(marked.replace("|", "")) == expected


@pytest.mark.parametrize(
    ("criterion", "length", "marked"),
    [
        ("strong-punct", None, "The U.S. grew 3.5 times.| Mr.| Li asked why?!| See a.com/b?c now"),
        ("strong-punct", None, 'He said "go."| "No," she said (twice.)| Fine'),
        ("strong-punct", None, "he said `` go . ''| -lrb- ok . -rrb-| fine"),
        ("strong-punct", None, "他说：“下雨了。”|我们走！？|好"),
        ("sentence", None, "“下雨了 。 ”|徐兵称。"),
        ("strong-punct", None, "... a b .| c ! ! ?"),
        ("punct-max", 5, "a well-known pre- and| post-war tale -| x y z w"),
        ("punct-max", 6, "a , b ;| c d e f"),
        ("punct-max", 4, "今天下雨，|我们学习、|工作。"),
        ("punct-max", 4, "a b c d .| e"),
        ("punct-len", 6, "a b c d ,| e , f g h i j"),  # a tie goes to the earlier
        ("punct-len", 6, "a b . d e f| g h . j k"),  # marks at LEN/2 and 3 LEN/2 are outside
        ("punct-len", 6, "a b c d e f g h"),
        ("fixed", 3, "it cost |$3.5 million |in all"),  # a number keeps its sign and unit
        ("fixed", 1, "at |-12 °C |today"),
        ("fixed", 2, "上涨了|3.5%|以后"),
        ("fixed", 2, "he 's| not here ."),
        ("fixed", 2, "今天我们|学习中文"),
        ("fixed", 2, "今天我们 学 |习 中 |文 吧"),  # its own spaces divide tokenised Chinese
        ("given", None, "a. b.|\n\nc"),
    ],
)
def test_criteria(criterion, length, marked):
    expected = [piece.strip() for piece in marked.split("|")]
    assert segment(marked.replace("|", ""), criterion, length) == expected


@pytest.mark.parametrize("criterion", CRITERIA)
@settings(max_examples=300)
@given(text=TEXTS, length=st.integers(1, 8))
def test_segments_are_slices_that_rejoin_and_none_is_empty(criterion, text, length):
    rest = text
    segments = segment(text, criterion, length)
    for piece in segments:
        assert piece and piece == piece.strip() and rest.lstrip().startswith(piece)
        rest = rest.lstrip()[len(piece) :]
    assert not rest.strip()
    if criterion not in ("given", "sentence"):
        assert len(segments) < 2 or all(map(has_words, segments))


@given(TEXTS)
def test_punctuation_is_a_sentence_only_on_a_line_of_its_own(text):
    sentences = split_sentences(text.replace("\n", " "))
    assert len(sentences) < 2 or all(map(has_words, sentences))


@given(TOKENS, st.integers(2, 12))
def test_each_criterion_keeps_its_length_bounds(tokens, length):
    def cut(criterion):
        return [piece.split() for piece in segment(" ".join(tokens), criterion, length)]

    def within(piece, bound):  # a mark that would stand alone joins the piece before it
        return not has_words(" ".join(piece[bound:]))

    *full, last = cut("fixed")
    assert all(len(piece) == length for piece in full) and within(last, length)
    assert all(within(piece, length) and "." not in piece[1:-1] for piece in cut("punct-max"))
    *full, last = cut("punct-len")
    assert all(length / 2 < len(piece) < 3 * length / 2 for piece in full)
    assert within(last, (3 * length - 1) // 2)
    *full, last = cut("strong-punct")
    assert all(piece.index(".") == len(piece) - 1 for piece in full) and "." not in last[:-1]


def test_units():
    def spaced(text, *flags):
        return ncls("segment", *flags, stdin=[{"document": text}]).outputs[0]

    assert spaced("今天我们学习。\n好 AI", "--unit", "char") == "今 天 我 们 学 习 。\n好 A I"
    assert (
        spaced("今天我们学习。It's 3.5, ok", "--unit", "word") == "今天 我们 学习 。 It's 3.5 , ok"
    )
    assert spaced("今天我们", "--unit", "word", "--lang", "en") == "今天我们"
    assert spaced("Go on. 好。", "--unit", "word", "--criterion", "sentence") == [
        "Go on .",
        "好 。",
    ]
    pieces = spaced("Unfathomable 神经网络", "--unit", "subword").split()
    assert len(pieces) > 2 and "".join(pieces) == "▁Unfathomable▁神经网络"
    assert (spaced(""), spaced("", "--unit", "char")) == ([], "")
    assert spaced(["a. b.", " ", "c\nd"], "--criterion", "given") == ["a. b.", "c\nd"]


@pytest.mark.parametrize(
    "flags", ["--criterion fixed", "--len 5", "--criterion fixed --len 0", "--vocab v"]
)
def test_flags_that_do_not_go_together_exit_2(flags):
    assert flags.split()[-2] in ncls("segment", *flags.split(), status=2).stderr


@pytest.mark.parametrize(("language", "floor"), [("en", 98.5), ("zh", 97)])
def test_sentence_boundaries_of_ntrex(language, floor):
    documents = [record[language] for record in read(real_data("ntrex"))]
    assert boundary_f1(documents, language) >= floor


@pytest.mark.parametrize("phrase", ["Mr. Li", 'the "No. 1 Project"', "John F. Kennedy", "Jan. 5"])
def test_a_long_sentence_is_not_cut_for_a_translator_after_an_abbreviation(phrase):
    first, second = f"They met {phrase} {'and talked ' * 15}at length,", f"then {'went on ' * 15}."
    assert cut_to_fit(f"{first} {second}", lambda _: True, is_sentence=True) == [first, second]


def test_a_segment_that_a_translator_cannot_read_is_cut_between_its_sentences():
    text = 'He asked "why?" of Dr. Wu. She left! 他说：“好。”我们走。'
    expected = ['He asked "why?" of Dr. Wu.', "She left!", "他说：“好。”", "我们走。"]
    assert cut_to_fit(text, lambda piece: len(piece) < 30, is_sentence=False) == expected

"""What check finds by units, names, negations and lost clauses, and where it points."""

import pytest
from checkpoints import _CHINESE
from conftest import ncls
from hypothesis import given, settings
from hypothesis import strategies as st

from ncls_cli.checking.checker import Checker, Pair, number_warnings
from ncls_cli.checking.languages import language_of
from ncls_cli.text.glossary import Terms
from ncls_cli.text.rare_numerals import find_all_numerals


def found(source, output, is_translation=True):
    (warnings,) = Checker().check([Pair(output, source, is_translation=is_translation)])
    return [(each.kind, each.span, each.expected) for each in warnings]


@pytest.mark.parametrize("is_translation", [False, True])
@pytest.mark.parametrize(
    ("source", "form", "right", "wrong", "expected"),
    [
        ("出口额为3000亿美元。", "Exports were {}.", "$300 billion", "$30 billion", "3000亿美元"),
        (
            "The fine was 5 million euros.",
            "罚款为{}。",
            "500万欧元",
            "500万美元",
            "5 million euros",
        ),
        ("The road is 30 miles long.", "这条路长{}。", "48公里", "30公里", "30 miles"),
        ("It was -12 degrees at night.", "夜间气温为{}度。", "零下12", "12", "-12"),
        ("增速为-3.5%。", "The growth rate was {}.", "-3.5%", "3.5%", "-3.5%"),
        ("门票打八折。", "Tickets are {}.", "20% off", "80% off", "八折"),
        ("The shop closes at 9 p.m.", "商店{}关门。", "晚上9点", "上午9点", "9 p.m."),
        ("会议于3月5日举行。", "The meeting is on {}.", "5 March", "May 3", "3月5日"),
        ("会议于12月9日举行。", "The meeting is on {}.", "December 9", "September 9", "12月9日"),
        ("押金为伍万捌仟元整。", "The deposit is {}.", "58,000 yuan", "50,800 yuan", "伍万捌仟元"),
        ("有数十万人。", "There are {} of people.", "hundreds of thousands", "thousands", "数十万"),
        ("Tens of thousands came.", "来了{}人。", "数万", "数千", "Tens of thousands"),
        ("共有廿三人。", "There are {} people.", "23", "32", "廿三"),
        ("It has 23 rooms.", "有{}个房间。", "２３", "３２", "23"),
    ],
)
def test_a_wrong_number_is_given_with_the_sources_words(
    source, form, right, wrong, expected, is_translation
):
    assert found(source, form.format(right), is_translation) == []
    assert found(source, form.format(wrong), is_translation) == [("number", wrong, expected)]


@pytest.mark.parametrize(
    ("source", "form", "right", "wrong", "expected"),
    [
        ("The minister flew to France.", "部长飞往{}。", "法国", "德国", "France"),
        ("部长飞往巴黎。", "The minister flew to {}.", "Paris", "Berlin", "巴黎"),
        ("美国提高了关税。", "{} raised tariffs.", "The U.S.", "Canada", "美国"),
        ("張偉飛往英國。", "Zhang Wei flew to {}.", "Britain", "Spain", "英國"),
        ("Obama gave a speech.", "{}发表了演讲。", "奥巴马", "普京", "Obama"),
        ("微软发布了新产品。", "Today {} released a new product.", "Microsoft", "Google", "微软"),
    ],
)
def test_a_wrong_name_is_found_in_either_script(source, form, right, wrong, expected):
    assert found(source, form.format(right)) == []
    assert found(source, form.format(wrong)) == [("name", wrong, expected)]


def test_a_country_may_introduce_a_name_but_not_appear_from_nowhere():
    assert found("It was reported by the Guardian.", "这是英国《卫报》报道的。") == []
    assert found("The farmers protested.", "法国农民举行了抗议。") == [("name", "法国", None)]


def test_a_name_is_checked_by_its_pinyin():
    source = "教练张晓强对此很满意。"
    assert found(source, "The coach, Zhang Xiaoqiang, is pleased with it.") == []
    wrong = found(source, "The coach, Zhao Xinghua, is pleased with it.")
    assert wrong == [("name", "Zhao Xinghua", "张晓强")]


@pytest.mark.parametrize("is_translation", [False, True])
@pytest.mark.parametrize(
    ("negative", "its_translation", "positive"),
    [
        ("The court did not approve the plan.", "法院没有批准该计划。", "法院批准了该计划。"),
        ("公司不会提高价格。", "The firm won't raise prices.", "The firm will raise prices."),
    ],
)
def test_a_lost_or_added_negation(negative, its_translation, positive, is_translation):
    assert found(negative, its_translation, is_translation) == []
    ((kind, span, expected),) = found(negative, positive, is_translation)
    assert kind == "negation" and span in positive and expected in negative
    assert found(positive, negative, is_translation) == [("negation", expected, span)]


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("The firm failed to pay its workers.", "公司未能支付工人工资。"),
        ("他们不得不离开。", "They had to leave."),
        ("It is not only cheap but also fast.", "它既便宜又快。"),
        ("这是不可能的。", "This is impossible."),
    ],
)
def test_a_negation_may_be_put_in_other_words(source, output):
    assert found(source, output) == []


def test_only_a_translation_must_keep_every_clause_and_number():
    source = "The bridge was closed after the storm, and the police asked 300 drivers to stay home."
    records = [{"document": source, "output": "暴风雨过后，大桥被关闭。"}]
    assert ncls("check", stdin=records).records[0]["warnings"] == []
    number, clause = ncls("check", "--translation", stdin=records).records[0]["warnings"]
    assert number == {"kind": "number", "detail": 'the output leaves out "300"', "expected": "300"}
    assert clause["kind"] == "omission" and "span" not in clause
    assert clause["expected"] == "police asked 300 drivers to stay home"


def test_a_long_translation_that_stops_halfway():
    first = "The bridge was closed after the storm. " * 20, "暴风雨过后，大桥被关闭。" * 20
    second = "The police asked drivers to stay home. " * 20, "警方要求司机待在家里。" * 20
    assert found(first[0] + second[0], first[1] + second[1]) == []
    ((kind, _, expected),) = found(first[0] + second[0], first[1])
    assert kind == "omission" and expected.startswith("police asked")


def test_translate_checks_its_output_as_a_translation():
    flags = "translate", "-m", "cmd:sed s/.*/有很多房间。/", "--check"
    (record,) = ncls(*flags, stdin=[{"document": "It has 23 rooms."}]).records
    assert [warning["expected"] for warning in record["warnings"]] == ["23"]


def test_summarize_checks_each_line_against_its_own_sentence():
    text = "The old hotel has 23 rooms. The new hotel has 45 rooms."
    program = "cmd:sed -e s/.*old.*/旧酒店有23个房间。/ -e s/.*new.*/新酒店有23个房间。/"
    (record,) = ncls("summarize", "--translator", program, stdin=[{"document": text}]).records
    (warning,) = record["warnings"]
    assert (warning["line"], warning["span"], warning["expected"]) == (1, "23", "45")


def test_a_warning_names_its_line_in_an_output_of_several():
    pair = Pair("有150个房间。\n有15名员工。", "It has 150 rooms and a staff of 60.")
    assert [(each.span, each.line) for each in Checker().check([pair])[0]] == [("15", 1)]


_PIECES = "not no 不 没有 法国 France 美 US Zhang 张 3 ３ 万 $ 元 - % 月 May 点 pm ， ."
_PIECES += " the 人 \u200b é http://a.b"
_TEXTS = st.lists(st.sampled_from([*_PIECES.split(" "), " ", " ", "\n"]), max_size=12).map("".join)


@settings(derandomize=True, deadline=None)
@given(_TEXTS, _TEXTS, st.booleans())
def test_a_span_is_in_the_output_and_what_was_expected_is_in_the_source(output, source, whole):
    pair = Pair(output, source, is_translation=whole)
    for warning in (*Checker().check([pair])[0], *number_warnings(pair)):
        assert (warning.span or "") in output and (warning.expected or "") in source
    assert found(source, source, whole) == []


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("伍万捌仟元整", [58_000]),
        ("伍万", [50_000]),
        ("壹佰贰拾叁万", [1_230_000]),
        ("廿三日和卅天", [23, 30]),
        ("大陆元素与队伍", []),
    ],
)
def test_rare_numerals(text, values):
    assert [numeral.value for numeral in find_all_numerals(text)] == values


@pytest.mark.parametrize(
    ("term", "text", "matches"),
    [
        ("元", "价格是5美元", False),
        ("元", "第三单元的考试", False),
        ("元", "价格是5元", True),
        ("元", "价格是五万元左右", True),
        ("和服", "我们的产品和服务", False),
        ("和服", "她穿着和服参加婚礼", True),
        ("中国", "发展中国家的经济", False),
        ("苹果", "苹果公司发布了新产品", True),
        ("红隼湾", "开往红隼湾区域的渡轮", True),
        ("人工智能", "人工智能技术的发展", True),
    ],
)
def test_a_chinese_term_matches_at_word_boundaries(term, text, matches):
    assert bool(list(Terms([(term, "x")]).find(text))) == matches


def test_a_translation_must_keep_a_chinese_person():
    source = "记者王晓峰说，这座桥很安全。"
    assert found(source, "The reporter Wang Xiaofeng said that the bridge is safe.") == []
    assert found(source, "The reporter said that the bridge is safe.") == [("name", None, "王晓峰")]
    assert found(source, "The reporter said that the bridge is safe.", False) == []


def test_a_lost_person_is_not_blamed_on_another_of_that_surname():
    source = "研究员王贻芳获得物理奖，教授王小云获得数学奖。"
    output = "The researcher Wang Yifang won the physics prize, and a professor won the math prize."
    assert found(source, output) == [("name", None, "王小云")]


@pytest.mark.parametrize(
    ("source", "form", "right", "wrong", "span"),
    [
        ("他的电话5次被停机。", "His phone was cut off {}.", "5 times", "at 5:00", "5:00"),
        ("飞船于18日14时对接。", "The craft docked on the 18th, {}.", "at 14:00", "the 14th", "14"),
        (
            "她被骗走上百万元。",
            "She was cheated of {} of yuan.",
            "millions",
            "billions",
            "billions",
        ),
        ("活动走进万家。", "The event reached {} of homes.", "thousands", "millions", "millions"),
    ],
)
def test_a_time_is_no_count_and_a_vague_amount_keeps_its_size(source, form, right, wrong, span):
    assert found(source, form.format(right)) == []
    assert [each[:2] for each in found(source, form.format(wrong))] == [("number", span)]


def test_one_word_for_two_is_a_repetition():
    source = "我们重视安全和保障。"
    assert found(source, "We value safety and security.") == []
    assert found(source, "We value safety and safety.") == [
        ("repetition", "safety and safety", None)
    ]
    assert found("价格越来越高。", "Prices are higher and higher.") == []


def test_a_summary_is_not_told_of_a_number_that_has_nothing_to_do_with_its_own():
    source = "The town, founded in 1998, has a long and pleasant history of growing fruit for sale."
    assert found(source, "七个小镇", False) == [("number", "七", None)]


def test_an_encoder_points_at_words_of_a_translation(checkpoint):
    source = "We train a model and it predicts traffic."
    other = f"{source} {_CHINESE[0]}"
    flags = "check", "--encoder", checkpoint("bert"), "--min-support", 0
    records = [{"document": source, "output": each} for each in (source, other, source * 300)]
    (as_a_summary,) = ncls(*flags, stdin=records[1:2]).records
    assert "unsupported" not in [each["kind"] for each in as_a_summary["warnings"]]
    same, changed, too_long = ncls(*flags, "--translation", stdin=records).records
    assert same["warnings"] == []
    (span,) = (each["span"] for each in changed["warnings"] if each["kind"] == "unsupported")
    assert span in other.removeprefix(source)
    assert "unsupported" not in [each["kind"] for each in too_long["warnings"]]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("New high-speed railway opens", "en"),
        ("Tickets sold out in an hour.", "en"),
        ("Die neue Bahnstrecke wurde am Samstag in Betrieb genommen.", "de"),
        ("La nouvelle ligne de train est ouverte depuis samedi.", "fr"),
        ("El presidente visita la capital con una gran delegación.", "es"),
    ],
)
def test_plain_english_is_known_without_loading_a_model(text, language, monkeypatch):
    if language == "en":
        monkeypatch.setattr("ncls_cli.checking.languages.identify_language", None)
    assert language_of(text) == language

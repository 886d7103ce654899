"""A local model keeps its source's facts, however little it has learned."""

import random
import re
from itertools import product

import numpy as np
import pytest
from conftest import ncls
from loopback import Reply, google_reply, openai_reply
from test_search import SOURCES, forced_score, network  # noqa: F401

from ncls_cli.checking.checker import Pair, number_warnings
from ncls_cli.constraints.clauses import with_few_figures
from ncls_cli.constraints.facts import find_facts
from ncls_cli.constraints.faults import Standard
from ncls_cli.engines.torch_engine import TorchEngine
from ncls_cli.search.constrained import ConstrainedSearch, Phrase, Reserved
from ncls_cli.search.options import SearchOptions, SearchRules
from ncls_cli.text.chinese import with_chinese_punctuation
from ncls_cli.text.datelines import with_dateline_apart
from ncls_cli.text.measure_table import MEASURES
from ncls_cli.text.vocabulary import BOS

RESERVED = [8, 9]
PHRASES = [Phrase([(8, 5), (8, 6, 6)], True), Phrase([(9,)], True), Phrase([(9, 9)], False)]


def constrained(network, sources, phrases, limit, beam=8):  # noqa: F811
    options = SearchOptions(beam=beam, min_length=1, length_penalty=0.0)
    reserved = Reserved(np.array(RESERVED), after_a_phrase=frozenset({7}))
    decoding = TorchEngine(network).start(sources, "b")
    search = ConstrainedSearch(decoding, [BOS], options, SearchRules(), reserved)
    return search.run([phrases] * len(sources), [limit] * len(sources), 3)


def test_each_hypothesis_has_its_phrases_and_no_other_reserved_token(network):  # noqa: F811
    together = constrained(network, SOURCES, PHRASES, 9)
    for source, found in zip(SOURCES, together, strict=True):
        assert found
        for ended, placed in found:
            tokens, inside = ended.tokens, set()
            assert sorted(each.phrase for each in placed) in ([0, 1], [0, 1, 2])
            for start, end, phrase, spelling in placed:
                assert tuple(tokens[start:end]) == PHRASES[phrase].spellings[spelling]
                assert tokens[end : end + 1] != [7]
                inside |= set(range(start, end))
            assert all(place in inside for place, t in enumerate(tokens) if t in RESERVED)
            assert len(tokens) <= 9
            expected = forced_score(network, source, tokens)
            assert ended.log_probability == pytest.approx(expected, abs=1e-3)
        (alone,) = constrained(network, [source], PHRASES, 9)
        assert [each.tokens for each, _ in alone] == [each.tokens for each, _ in found]


def test_a_wide_beam_finds_the_best_output_that_fills_its_limit(network):  # noqa: F811
    every = [
        [*free[:place], 8, 5, *free[place:]]
        for free in product([4, 5, 6, 7], repeat=2)
        for place in range(3)
        if free[place : place + 1] != (7,)
    ]
    best = max(forced_score(network, SOURCES[0], tokens) for tokens in every)
    (found,) = constrained(network, SOURCES[:1], [Phrase([(8, 5)], True)], 4, beam=64)
    assert found[0][0].log_probability >= best - 1e-3


def test_phrases_that_are_longer_than_the_limit_give_nothing(network):  # noqa: F811
    assert constrained(network, SOURCES[:2], PHRASES, 2) == [[], []]


@pytest.mark.parametrize(
    ("text", "required"),
    [
        ("12月9日，对3000亿美元的商品加税。", ["December 9", "$300 billion"]),
        ("增长-3.5%，而2019-2020年是3%至5%。", ["-3.5%", "2019-2020", "3%", "5%"]),
        ("押金为伍万捌仟元，总额7．8亿。", ["58,000 yuan", "780 million"]),
        ("全长3万公里，门票打八折。", ["30,000 kilometers", "20% off"]),
        ("他十分喜欢iPhone，一月一次。", ["iPhone"]),
        ("A 1-mile walk at minus 12°C, by 9 p.m.", ["1英里", "-12摄氏度", "晚上9点"]),
        ("McCain moved GPT-4 to PostgreSQL in COVID-19 times.", ["GPT-4", "PostgreSQL"]),
        ("他每周三次跑步，周五休息。", ["Friday"]),
        ("二零一七年第七十二届，优惠0.5-0.7元。", ["2017", "72nd", "0.5", "0.7 yuan"]),
        ("第三天，他说两个月和十三年都不够，要四天。", ["two months", "13", "four days"]),
        ("歼-20的评分为-3。", ["20", "-3"]),
        ("面积是十五点二亿亩。", ["1.52 billion mu"]),
        ("数十万人和数十辆车花了数百年。", ["hundreds of thousands"]),
        ("Tens of thousands paid hundreds of millions.", ["数万", "数亿"]),
        ("In March, Theresa May met the November group.", ["3月", "11月"]),
        ("They won 3-1 and paid £2.5m.", ["3-1", "250万英镑"]),
    ],
)
def test_the_facts_that_a_translation_must_have(text, required):
    languages = ("zh", "en") if "。" in text else ("en", "zh")
    assert [f.renderings[0] for f in find_facts(text, *languages) if f.required] == required


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (
            "3000亿美元",
            "300 billion US dollars",
            ["$30 billion", "300 billion", "300 billion yuan"],
        ),
        ("12月9日", "on 9 Dec.", ["September 9", "in December", "September 12"]),
        ("星期天", "on Sunday", ["on Monday", "that day", "on Sunday and Monday"]),
        ("440.69亿元", "44.069 billion yuan", ["44.069 million yuan"]),
        ("69.8亿人", "6,980 million people", ["7 billion people"]),
        ("增长-3.5%", "minus 3.5 percent", ["3.5%", "-3.5"]),
        ("数十万人", "a few hundred thousand people", ["tens of thousands of people", "people"]),
        ("Hundreds of millions came.", "来了上亿人。", ["来了数百万人。"]),
        ("350万亩", "3.5 million mu", ["3.5 million acres", "as much as 3.5 million"]),
        ("It is 35 mu.", "有35亩。", ["有35英亩。"]),
        ("有30公里", "30 km", ["30 miles", "30", "30 km in 2019"]),
        (
            "We use PostgreSQL.",
            "我们用PostgreSQL。",
            ["用PostgregreSQL。", "用PostgreSQL和Oracle。"],
        ),
    ],
)
def test_a_fact_may_be_worded_freely_but_not_changed(text, right, wrong):
    languages = ("en", "zh") if text.isascii() else ("zh", "en")
    standard = Standard(text, *languages, is_translation=True)
    assert not standard.faults(right)
    assert [output for output in wrong if not standard.faults(output)] == []


@pytest.mark.parametrize("unit", [unit for unit in MEASURES if unit.english])
def test_check_accepts_every_unit_as_the_constraints_write_it(unit):
    texts = [(f"it is 35 {each} now.", "en", "zh") for each in unit.english]
    texts += [(f"现在是35{each}。", "zh", "en") for each in unit.chinese]
    for text, *languages in texts:
        standard = Standard(text, *languages, is_translation=True)
        for rendering in standard.facts[0].renderings:
            assert standard.faults(rendering) == []
            assert number_warnings(Pair(rendering, text, is_translation=True)) == ()


def test_the_constraints_accept_nothing_that_check_calls_a_lost_number():
    text, output = "他在那里住了三年。", "He lived there."
    assert number_warnings(Pair(output, text, is_translation=True))
    assert Standard(text, "zh", "en", is_translation=True).faults(output)


def test_a_large_amount_in_words_needs_a_source_too():
    standard = Standard("确权的有11.1亿亩，另有一百万户。", "zh", "en", is_translation=True)
    assert not standard.faults("1.11 billion mu and a million homes.")
    assert standard.faults("A billion fields of 1.11 billion mu and a million homes.")
    vague = Standard("数百万人和数十亿只鸟。", "zh", "en", is_translation=True)
    assert not vague.faults("Millions of people and billions of birds.")
    assert not Standard("Millions came.", "en", "zh", is_translation=True).faults("数百万人来了。")


def test_a_headline_may_leave_a_number_out_but_not_round_one():
    standard = Standard("It cost $6.98 billion in 2019.", "en", "zh", is_translation=False)
    assert not standard.faults("花费巨大") and not standard.faults("花费69.8亿美元")
    assert standard.faults("花费70亿美元") and standard.faults("2018年花费巨大")


@pytest.mark.parametrize(
    ("text", "output", "tidied"),
    [
        ("一日游", "A one day-day tour of the of the city.", "A one day tour of the city."),
        ("记者李丽报道", "Li Li had had a win-win deal.", "Li Li had had a win-win deal."),
        ("the department", "从宣传部宣传部获悉，并并非", "从宣传部获悉，并并非"),
        ("志愿者来了。", "volunteers came.", "Volunteers came."),
        ("跨国联盟", "A nationalnational couscous club", "A national couscous club"),
        ("我国集成电路进口再创新高", "our imports hit a record", "Our imports hit a record"),
        ("志愿者", "volunteers", "volunteers"),
        ("the Belt and Road", "“一一带一路”与“一一对应的”", "“一带一路”与“一一对应的”"),
        ("the largest", "世界上最最大的第第二届，变更更新", "世界上最大的第二届，变更更新"),
        ("its aim", "目的的和和一个一个", "目的的和一个一个"),
    ],
)
def test_a_doubled_word_is_written_once_unless_it_is_meant(text, output, tidied):
    languages = ("en", "zh") if text.isascii() else ("zh", "en")
    assert Standard(text, *languages, is_translation=True).tidied(output) == tidied


@pytest.mark.parametrize(
    ("text", "output", "tidied"),
    [
        ("被骗上百万元", "Lost millions of dollars", "Lost millions of yuan"),
        ("收入近千元", "Pay of $ nearly a thousand dollars", "Pay of nearly a thousand yuan"),
        ("被骗上百万美元", "Lost millions of dollars", "Lost millions of dollars"),
        ("香港人被骗上百万元", "Lost millions of dollars", "Lost millions of dollars"),
        ("几元或几美元", "A few yuan or dollars", "A few yuan or dollars"),
    ],
)
def test_yuan_do_not_become_dollars(text, output, tidied):
    assert Standard(text, "zh", "en", is_translation=True).tidied(output) == tidied


def test_starter_keeps_any_amount_and_date():
    rng, records = random.Random(0), []
    for _ in range(6):
        amount, day = rng.randint(10**6, 10**7) + rng.randint(11, 19) / 100, rng.randint(13, 28)
        text = f"11月{day}日，该公司称利润为{amount:,.2f}元，增幅为-{day}.5%。"
        records.append({"document": text, "facts": [f"{amount:,.2f}", f"-{day}.5"]})
        text = f"It paid ${day}.7 billion for {amount:,.0f} MySQL licences on March {day}."
        records.append({"document": text, "facts": [f"{day}7亿美元", f"3月{day}日", "MySQL"]})
    for record in ncls("translate", "-m", "starter", "--check", stdin=records).records:
        assert all(fact in record["output"] for fact in record["facts"]), record
        numbers = [each["detail"] for each in record["warnings"] if each["kind"] == "number"]
        assert all("made to write" in each for each in numbers), record


@pytest.mark.parametrize("flags", [[], ["--precision", "fp32"]])
def test_a_model_that_cannot_even_spell_a_fact_writes_it(tmp_path, flags):
    pairs = [{"document": "the cat sat", "target": "猫坐着"}] * 8
    ncls("train", "--preset", "tiny", "--mode", "mt", "--steps", 12, stdin=pairs)
    (tmp_path / "terms.csv").write_text("en,zh\ndog,狗\n", "utf-8")
    records = [{"document": "the dog sat on 3 May for $2.5 million"}]
    command = ["translate", "-m", "model", "--glossary", "terms.csv", *flags]
    (record,) = ncls(*command, stdin=records).records
    assert all(fact in record["output"] for fact in ("狗", "5月3日", "250万美元"))
    assert ("number", "5月3日") in [(each["kind"], each.get("span")) for each in record["warnings"]]
    assert not re.search(r"\d", ncls(*command, "--unconstrained", stdin=records).outputs[0])


def test_a_marian_checkpoint_is_constrained_too(checkpoint):
    command = [
        "translate",
        "-m",
        checkpoint("marian"),
        "--source-lang",
        "en",
        "--target-lang",
        "zh",
    ]
    (output,) = ncls(*command, stdin=[{"document": "It rose 4.5% to $3 billion."}]).outputs
    assert sorted(re.findall(r"[\d.]*\d", output)) == ["30", "4.5"]
    assert "4.5%" in output and "30亿美元" in output


def test_what_needs_no_translation_is_left_alone():
    segments = ["Number of seats", "42", "3.5%", "欢迎参观我们的学校。"]
    command = ["translate", "-m", "starter", "--source-lang", "en", "--target-lang", "zh"]
    (output,) = ncls(*command, stdin=[{"document": segments}]).outputs
    assert output[1:] == segments[1:] and output[0] != segments[0]


def test_a_sentence_full_of_figures_is_cut_between_its_clauses():
    clauses = ["2019年5月3日，收入1,200元，", "利润增长3%，他说，亏损5元；", "共7人。"]
    assert with_few_figures("".join(clauses)) == clauses
    assert with_few_figures("It rose 1%, 2%, 3% and 4%.") == ["It rose 1%, 2%, 3% and 4%."]


@pytest.mark.parametrize(
    ("dateline", "apart"),
    [
        ("新华社北京12月9日电（记者王小明）", "新华社，北京，12月9日（记者王小明）。"),
        ("中新网12月9日电 (王小明 李华)", "China News Service，12月9日(王小明 李华)。"),
        ("路透东京12月9日 - ", "路透，东京，12月9日。"),
        ("据新华社12月9日消息，", None),
        ("电网12月9日电力不足，", None),
    ],
)
def test_a_dateline_is_translated_apart_from_its_news(dateline, apart):
    news = "大桥8日通车。"
    assert with_dateline_apart(dateline + news) == ([apart, news] if apart else [dateline + news])


def test_starter_keeps_a_score_with_a_wide_colon_whole():
    records = [{"document": f"继首战3{colon}0获胜后，她们又以25{colon}23获胜。"} for colon in ":："]
    narrow, wide = ncls("translate", "-m", "starter", stdin=records).outputs
    assert narrow == wide and re.findall(r"\d+[:-]\d+", wide.replace("-", ":")) == ["3:0", "25:23"]


def test_starter_does_not_go_on_spelling_after_a_unit():
    record = {
        "document": "已达二十八个，实测承包地面积十五点二亿亩，其中完成确权的有十一点一亿亩。"
    }
    (output,) = ncls("translate", "-m", "starter", stdin=[record]).outputs
    assert re.findall(r"billion (\w+)", output) == ["mu", "mu"]


def test_starter_leaves_no_chinese_in_english():
    records = [{"document": "他们审议了确权和掘砌的饕餮问题。"}, {"document": "鳜鱼在滹沱河洄游。"}]
    assert "".join(ncls("translate", "-m", "starter", stdin=records).outputs).isascii()


def test_capitals_are_translated_as_ordinary_case_is():
    text = "The city council in London didn't approve the EU budget."
    records = [{"document": text}, {"document": text.upper()}]
    ordinary, capitals = ncls("translate", "-m", "starter", stdin=records).outputs
    assert ordinary == capitals


def test_ascii_marks_become_chinese_only_in_chinese():
    text = "他问:你好吗? 价格是1,200.5元,见a.com (官网)."
    assert with_chinese_punctuation(text) == "他问：你好吗？价格是1,200.5元，见a.com（官网）。"


FINE = [{"document": "The fine was $3 billion."}]


@pytest.mark.parametrize(
    ("second", "kept"),
    [("罚款为30亿美元。", "罚款为30亿美元。"), ("罚款为4亿美元。", "罚款为3亿美元。")],
)
def test_an_llm_is_told_its_fault_once_and_the_better_reply_stays(service, second, kept):
    service.script += [Reply(body=openai_reply(text)) for text in ("罚款为3亿美元。", second)]
    command = ["translate", "-m", "openai:m", "--base-url", service.url, "--check"]
    for _ in range(2):
        (record,) = ncls(*command, "--cache", "cache.db", stdin=FINE).records
        assert record["output"] == kept and bool(record["warnings"]) == (second != kept)
    _, again = service.calls
    *_, reply, objection = again.body["messages"]
    assert reply["content"] == "罚款为3亿美元。" and "3亿" in objection["content"]


def test_a_translation_service_is_sent_the_number_converted(service):
    service.script += [Reply(body=google_reply(t)) for t in ("罚款3亿美元。", "罚款30亿美元。")]
    found = ncls("translate", "-m", "google", "--base-url", service.url, stdin=FINE)
    assert found.outputs == ["罚款30亿美元。"] and service.texts[1] == "The fine was 30亿美元."


def test_a_second_request_that_fails_costs_nothing(service):
    service.script += [Reply(body=openai_reply("罚款为3亿美元。")), Reply(body=openai_reply(""))]
    found = ncls("translate", "-m", "openai:m", "--base-url", service.url, stdin=FINE)
    assert found.outputs == ["罚款为3亿美元。"] and len(service.calls) == 2


@pytest.mark.parametrize(
    "right",
    [
        "An official saw an unexpected rise, an early one (an in-house one), in an urban area.",
        "A user of a unique, a European, a unanimous and a one-day plan",
        "Plan A ends where a is a and b, for a UAE firm with data in China",
    ],
)
def test_an_english_article_agrees_with_the_next_word(right):
    wrong = re.sub(r"\b([Aa])n ", r"\1 ", right)
    assert Standard("他说。", "zh", "en", is_translation=True).tidied(wrong) == right

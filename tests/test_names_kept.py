"""An English translation has the names of its Chinese source, as that spells them."""

from pathlib import Path

import pytest
from conftest import ncls
from loopback import Reply, openai_reply

from ncls_cli.constraints.faults import Standard
from ncls_cli.constraints.own_spellings import with_own_spellings
from ncls_cli.constraints.second_search import is_worth_a_name
from ncls_cli.search.beam import Ended
from ncls_cli.text.glossary import Terms
from ncls_cli.text.placeholders import Span

SPELLED = "教练尼尔·布莱克（Neil Black）表扬了队员。"


def standard(text, terms=()):
    return Standard(text, "zh", "en", is_translation=True, terms=terms, keeps_names=True)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("俱乐部签下了内马尔。", "The club signed Neymar.", "The club signed him."),
        ("俱樂部簽下了內馬爾。", "The club signed Neymar.", "The club signed him."),
        ("戴维斯说了。", "Davies said so.", "Daniel said so."),
        ("爱尔兰政府同意了。", "The Irish government agreed.", "The government agreed."),
        ("伊朗同意了。", "Iran agreed.", "Iraq agreed."),
        ("我们见了Eilidh Doyle。", "We met Eilidh Doyle.", "We met Hayride Doyle."),
    ],
)
def test_a_name_may_take_another_form_but_not_be_lost(text, right, wrong):
    assert not standard(text).lost_names(right)
    assert len(standard(text).lost_names(wrong)) == 1
    assert not Standard(text, "zh", "en", is_translation=True).lost_names(wrong)


def test_a_name_with_many_right_translations_is_not_required():
    assert not standard("国会通过了法案。").lost_names("Parliament passed the bill.")
    assert not standard("他在大峡谷（Canyon）。").lost_names("He is in the gorge.")
    term = Span(0, 3, "the striker", "term")
    assert not standard("内马尔来了。", [term]).lost_names("Here is the striker.")


def test_no_name_is_won_at_the_price_of_a_figure():
    held = standard("内马尔进了12个球。")
    outputs = ["Neymar scored goals.", "He scored 12 goals.", "Neymar scored 12 goals."]
    found = [(output, None) for output in outputs]
    assert held.faultless_first(found)[0][0] == found[2]
    assert held.faultless_first(found[:2])[0][0] == found[1]
    assert [fact.kind for fact in held.owed_after("He scored goals.")] == ["quantity"]
    assert [fact.kind for fact in held.owed_after(outputs[1])] == ["quantity", "name"]


def test_a_name_is_not_worth_a_translation_that_the_model_is_much_against():
    first, near, far = (Ended([], total, total, False) for total in (-20, -25, -50))
    assert is_worth_a_name(first, near) and not is_worth_a_name(first, far)


def test_a_model_that_has_learned_nothing_writes_a_name_or_says_that_it_is_lost():
    pairs = [{"document": "猫坐着", "target": "the cat sat"}] * 8
    ncls("train", "--preset", "tiny", "--mode", "mt", "--hints", "--steps", 12, stdin=pairs)
    records = [{"document": "猫和内马尔坐着"}]
    (record,) = ncls("translate", "-m", "model", stdin=records).records
    (warning,) = [each for each in record["warnings"] if each["kind"] == "name"]
    assert "Neymar" in warning["detail"]
    assert ("Neymar" in record["output"]) == ("made to write" in warning["detail"])
    (alone,) = ncls("translate", "-m", "model", "--unconstrained", stdin=records).records
    assert "Neymar" not in str(alone)


@pytest.mark.parametrize(
    ("text", "output", "mended"),
    [
        ("他去了浙江。", "He went to Zhejiiang.", "He went to Zhejiang."),
        ("Eddie McGuire说", "Eddie McGuuire's words", "Eddie McGuire's words"),
        ("Mark Lee说", "Marc Lee said", "Mark Lee said"),
        ("戴维斯说", "Davies said", "Davies said"),
        ("伊朗和Martin", "Iranian Martial law and Iraq", "Iranian Martial law and Iraq"),
    ],
)
def test_a_wrongly_copied_name_is_mended_but_no_other_word(text, output, mended):
    assert standard(text).tidied(output) == mended


def test_a_users_own_spelling_is_not_mended():
    assert standard("布莱克说").tidied("Blakke said") == "Blake said"
    assert (
        standard("布莱克说", [Span(0, 3, "Blakke", "term")]).tidied("Blakke said") == "Blakke said"
    )


@pytest.mark.parametrize(
    ("sentence", "respelled"),
    [
        (SPELLED, "教练Neil Black表扬了队员。"),
        ("布莱克说，尼尔·布莱克会留任。", "Black说，Neil Black会留任。"),
        ("布萊克說，這個隊贏了。", "Black說，這個隊贏了。"),
        ("布莱克本队赢了。", "布莱克本队赢了。"),
        ("布莱克写了`布莱克`。", "Black写了`布莱克`。"),
        ("总裁库克 (Tim Cook) 说", "总裁Tim Cook 说"),
        ("茉莉·西尔斯（Jasmine Seales）说", "茉莉·Seales说"),
        ("议员约翰·史密斯（John Smith）说", "议员John Smith说"),
        ("议员约翰·史密斯（Labour Party）说", "议员约翰·史密斯（Labour Party）说"),
        ("瑞典移民局（Migrationsverket）说", "瑞典移民局（Migrationsverket）说"),
    ],
)
def test_a_name_is_spelled_as_its_document_spells_it(sentence, respelled):
    assert with_own_spellings(sentence, SPELLED, Terms([])) == respelled


def test_characters_that_a_document_spells_in_two_ways_are_left():
    document = "安妮·戴维斯（Anne Davis）见了汤姆·戴维斯（Tom Davies）。"
    assert with_own_spellings("戴维斯笑了。", document, Terms([])) == "戴维斯笑了。"


def test_a_summary_has_a_spelling_from_outside_its_lines():
    text = "布莱克星期一表扬了国家队的年轻队员。\n\n图为教练尼尔·布莱克（Neil Black）。"
    command = ["summarize", "--translator", "starter", "-n", 1]
    (record,) = ncls(*command, stdin=[{"document": text}]).records
    assert record["evidence"] == [text.split()[0]]
    assert "Black" in record["output"] and "Blake" not in record["output"]


def test_a_spelling_in_brackets_is_written_once_and_gives_way_to_the_glossary():
    records = [{"document": SPELLED}]
    (output,) = ncls("translate", "-m", "starter", stdin=records).outputs
    assert output.count("Neil") == output.count("Neil Black") == 1
    Path("terms.csv").write_text("zh,en\n布莱克,Blaque\n", "utf-8")
    (output,) = ncls("translate", "-m", "starter", "--glossary", "terms.csv", stdin=records).outputs
    assert "Blaque" in output


def test_a_service_is_sent_the_text_as_it_is(service):
    service.script += [Reply(body=openai_reply("Coach Neil Black praised the team."))]
    ncls("translate", "-m", "openai:m", "--base-url", service.url, stdin=[{"document": SPELLED}])
    assert "布莱克" in service.texts[0]

"""What `summarize` chooses must stand alone. All the texts here are model-written."""

import random
from pathlib import Path

import pytest
from conftest import ncls
from loopback import Reply, openai_reply

from ncls_cli.text.criteria import clauses
from ncls_cli.text.datelines import without_dateline
from ncls_cli.text.extraction import METHODS, Extractor

ZH_TITLE = "青岚港新码头投入使用"
ZH = [
    "青岚港的新码头周一投入使用，每年可多装卸四十万个集装箱。",
    "港务局表示，新码头历时三年建成，总投资十二亿元。",
    "附近的渔民担心，码头扩建会影响近海捕捞。",
]
EN_TITLE = "Port of Marlow opens a new terminal"
EN = [
    "The port of Marlow opened a new terminal on Monday, which will handle 400,000 containers.",
    "The terminal took three years to build and cost $120 million, the port authority said.",
    "Fishermen fear that the larger port will harm their catch.",
]


def summarize(record, *flags):
    (found,) = ncls("summarize", "--translator", "cmd:cat", *flags, stdin=[record]).records
    return found


def chosen(lines, count=20, title=""):
    return Extractor("salience", count).summarize("\n".join(lines), title).split("\n")


@pytest.mark.parametrize(
    "scrap",
    [
        "青岚港新码头投入使用！",
        "新码头带来新气象",
        "图为青岚港的新码头。",
        "工人在青岚港新码头装卸集装箱。王小明摄",
        "12月9日，货轮停靠青岚港新码头。新华社记者 王小明 摄",
        "本报记者 王小明",
        "2024-12-09 08:30 来源：青岚日报",
        "登录后可以查看新码头的全部评论。",
        "本文仅代表作者个人观点，不代表本网立场。",
        "各位记者朋友，大家上午好！",
        "（文中的渔民均为化名。）",
        "一名码头工人告诉记者。",
        "青岚港-G312-S229-北惠路-海港大道-新码头。",
        "Dear port users,",
        "Good morning, and welcome to the new terminal.",
        "Let me know if you have any questions about the new terminal.",
        "This email and any attachments are confidential.",
        "By Ann Lee and Bob Ray",
        "Photo: A ship at the new terminal in the port of Marlow.",
        "The port's director, Ann Lee (left), opened the terminal.",
        "Sign in to read more about the port of Marlow.",
        "Ann Lee contributed to this report.",
    ],
)
def test_a_scrap_is_not_chosen_however_much_room_there_is(scrap):
    body = EN if scrap.isascii() else ZH
    assert chosen([scrap, *body, scrap], title=ZH_TITLE) == body


@pytest.mark.parametrize(
    "sentence",
    [
        "外交部表示，这名议员的言论不代表政府立场。",
        "纪录片在青岚港的新码头完成拍摄。",
        "12月9日电力供应恢复正常，码头重新开工。",
        "据港务局12月9日消息，码头已经重新开工。",
        "腾讯宣布投资青岚港的新码头。",
        "新航线途经青岚-宁波-上海-青岛-大连，每周开行两班。",
        "港务局认为，各公司都应该提前申报货物。",
        "Thanks to the new terminal, ships wait less.",
        "This week the port will hire 50 workers.",
        "It is likely that the port will grow again.",
        "COVID-19 delayed the terminal by a year.",
    ],
)
def test_a_sentence_that_only_looks_like_a_scrap_stays_whole(sentence):
    body = EN if sentence.isascii() else ZH
    assert chosen([sentence, *body]) == [sentence, *body]


@pytest.mark.parametrize(
    "dateline",
    [
        "新华社北京12月9日电（记者王小明、李华）",
        "新华社北京12月9日电 ",
        "中新网12月9日电(记者 王小明) ",
        "本报讯（通讯员 李华）",
        "青岚日报讯 王小明、李华报道：",
        "解放军报北京8月14日电 记者王小明报道：",
        "【环球网报道 记者 王小明】",
        "IT之家9月30日消息 ",
        "LONDON (Reuters) - ",
        "BEIJING, Dec. 9 (Xinhua) -- ",
        "MARLOW, Ohio (AP) — ",
        "WASHINGTON — ",
        "Atlanta (CNN) ",
    ],
)
def test_a_dateline_is_cut_off(dateline):
    body = EN if dateline[0].isascii() and "日" not in dateline else ZH
    assert without_dateline(dateline + body[0]) == body[0]
    assert chosen([dateline + body[0], *body[1:]]) == body


def test_paragraphs_that_were_joined_by_spaces_are_told_apart():
    parts = ["港口换新颜——", "码头通向世界", "■王 明 本报记者 李 华", ZH[0], "工人在作业。赵 翔摄"]
    assert chosen([" ".join([*parts, *ZH[1:]])]) == ZH


@pytest.mark.parametrize(
    ("named", "leaning"),
    [
        ("Ann Lee is the director.", "She said that the new terminal at the port will grow."),
        ("Ann Lee is the director.", '"The new terminal will make the port grow," she said.'),
        ("海达公司去年才成立。", "该公司将在青岚港的新码头装卸集装箱。"),
        ("海达公司去年才成立。", "目前，该公司正在青岚港的新码头装卸集装箱。"),
        ("王小明去年才上任。", "他表示，青岚港的新码头可以装卸更多集装箱。"),
    ],
)
def test_a_pronoun_comes_only_with_what_it_points_at(named, leaning):
    body = EN if named.isascii() else ZH
    for seed in range(6):
        lines = random.Random(seed).sample(body, 3)
        lines[seed % 4 : seed % 4] = [named, leaning]
        for count in range(1, 5):
            found = chosen(lines, count)
            assert len(found) == count and (named in found or leaning not in found)
        assert chosen(lines) == lines
    assert chosen([leaning, *body]) == body


@pytest.mark.parametrize("between", ["\n", " "])
@pytest.mark.parametrize(
    ("asks", "answers", "body"),
    [("记者：码头何时完工？", "王小明：", ZH), ("HOST: What is newest?", "Ann Lee: ", EN)],
)
def test_a_speaker_keeps_their_name(between, asks, answers, body):
    text = between.join([asks, answers + body[0], body[1], asks, answers + body[2]])
    assert chosen([text], 3) == [answers + sentence for sentence in body]


def test_a_speaker_may_be_named_on_a_line_with_the_time():
    lines = ["主持人 00:01", "码头何时完工？", "王小明 00:09", *ZH[:2], "李华 01:30", ZH[2]]
    assert chosen(lines, 3) == [f"王小明：{ZH[0]}", f"王小明：{ZH[1]}", f"李华：{ZH[2]}"]


def test_a_text_with_no_whole_sentence_still_has_a_summary():
    slides = ["Port of Marlow in figures", "New terminal opened in May", "Traffic up by a third"]
    assert chosen([*slides, "Thank you."]) == slides
    assert chosen(["She left early.", "She never came back."], 1) != [""]


@pytest.mark.parametrize("method", METHODS)
def test_the_title_is_translated_apart_and_takes_no_place(method):
    caption = "A ship lies at the new terminal in the port of Marlow."
    record = {
        "title": EN_TITLE,
        "document": "\n".join([EN_TITLE, caption, *EN]),
        "roles": {"caption": [caption]},
    }
    found = summarize(record, "--method", method, "--translator", "cmd:tr a-z A-Z")
    assert found["output_title"] == EN_TITLE.upper() and found["models"][0] == method
    assert found["evidence"] == EN and found["output"] == "\n".join(EN).upper()


@pytest.mark.parametrize("method", METHODS)
def test_a_method_chooses_as_in_lexrank(method):
    record = {"document": " ".join(["Snow fell on Tuesday.", *EN])}
    (expected,) = ncls("lexrank", "--method", method, "-n", 2, stdin=[record]).outputs
    assert summarize(record, "--method", method, "-n", 2)["output"] == expected


def test_a_plain_texts_headline_is_its_title():
    Path("a.txt").write_text("\n".join([ZH_TITLE, *ZH]))
    Path("b.txt").write_text("\n".join(["Dear all,", *EN]))
    first, second = ncls("summarize", "--translator", "cmd:cat", "a.txt", "b.txt").records
    assert first["title"] == first["output_title"] == ZH_TITLE and first["evidence"] == ZH
    assert "title" not in second and "output_title" not in second


def test_a_wrong_figure_in_a_title_is_warned_of():
    record = {"title": "Port hires 50 workers", "document": EN[2]}
    found = summarize(record, "--translator", "cmd:sed s/50/60/", "--target-lang", "de")
    (warning,) = [each for each in found["warnings"] if each["kind"] == "number"]
    assert (warning["field"], warning["span"], warning["expected"]) == ("output_title", "60", "50")


def test_a_sentence_that_runs_on_is_translated_in_clauses_and_stays_one_line():
    parts = [f"第{n}号码头本月装卸了煤炭、铁矿石、粮食和木材等货物" for n in range(1, 9)]
    sentence = "，".join(parts) + "。"
    found = summarize({"document": sentence}, "--translator", "cmd:sed s/.*/<&>/")
    pieces = found["output"].strip("<>").split("> <")
    assert found["evidence"] == [sentence] and "".join(pieces) == sentence
    assert pieces == clauses(sentence, 32) and len(pieces) > 2
    assert all(piece[-1] in "，。" for piece in pieces)


def test_only_translate_counts_the_sentences_that_it_cut():
    record = {"document": "; ".join(each.rstrip(".") for each in EN * 2) + "."}
    assert "in pieces" in ncls("translate", "-m", "starter", stdin=[record]).stderr
    assert "in pieces" not in ncls("summarize", "--translator", "starter", stdin=[record]).stderr


def test_an_llms_lines_get_their_source_sentences_and_it_translates_the_title(service):
    lines = ["Fishermen worry about fishing.", "Zebras yodel.", "It took three years to build."]
    service.script += [Reply(body=openai_reply(text)) for text in ("\n".join(lines), "New dock")]
    record = {"title": ZH_TITLE, "document": "\n".join([ZH_TITLE, *ZH])}
    (found,) = ncls(
        "summarize", "-m", "openai:m", "--base-url", service.url, stdin=[record]
    ).records
    assert found["evidence"] == [ZH[2], "", ZH[1]]
    assert found["output_title"] == "New dock" and found["models"] == ["openai:m"]

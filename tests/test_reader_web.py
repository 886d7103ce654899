"""Saved pages and mail: the article, what is said about it, and nothing of the site."""

from email.message import EmailMessage
from pathlib import Path

import documents as made
import pytest
from conftest import ncls

from ncls_cli.documents.article import read_record
from ncls_cli.documents.dates import find_date

FIRST, SECOND, THIRD, FOURTH = (f"<p>{each}</p>" for each in made.PARAGRAPHS)
CHINESE = "".join(f"<p>{each}</p>" for each in made.CHINESE)


def page(markup):
    return read_record("html", markup.encode(), "utf-8")


@pytest.mark.parametrize(
    "markup",
    [
        f"<article>{FIRST}{SECOND}{THIRD}</article><article>{FOURTH}</article>",
        f'<div class="part">{FIRST}{SECOND}</div><div class="ad">Buy now</div>'
        f'<div class="part">{THIRD}{FOURTH}</div>',
        f'<main>{FIRST}<div id="share-price">{SECOND}</div><aside>{THIRD}</aside>{FOURTH}</main>',
        f"<div>{FIRST}{SECOND}{THIRD}<pre>{made.PARAGRAPHS[3]}</pre></div>",
        f'<form><div class="layout-sidebar">{FIRST}{SECOND}{THIRD}{FOURTH}</div></form>',
        f"<table><tr><td><a href=/>Home</a><td>{'<br><br>'.join(made.PARAGRAPHS)}</table>",
        f'<div style="visibility: hidden">{FIRST}{SECOND}{THIRD}{FOURTH}</div>',
        f"<style>.x {{display: none}} @media print {{ .y {{display: none}} }}</style><div>{FIRST}"
        f'<p class="x">You have been signed out.</p>{SECOND}<div class="y">{THIRD}</div>{FOURTH}',
        f'<div>{FIRST}{SECOND}{THIRD}{FOURTH}</div><div class="comments">{FIRST * 9}</div>',
        f'<div>{FIRST}<div id="comments-by-the-mayor">{SECOND}</div>{THIRD}{FOURTH}</div>',
        f'<div id="app"></div><noscript>{FIRST}{SECOND}{THIRD}{FOURTH}</noscript>',
        f'<?xml version="1.0"?><html><head><script src="a"/></head>{FIRST}{SECOND}{THIRD}{FOURTH}',
    ],
)
def test_the_whole_article_is_read_however_it_is_laid_out(markup):
    assert page(markup)["document"].split("\n") == made.PARAGRAPHS


@pytest.mark.parametrize(
    "after",
    [
        "<p>责任编辑：王明</p><p>扫一扫，在手机上打开当前页面</p></div>",
        "<p>【打印本页】【关闭窗口】</p><p>上一篇：<a href=/1>秋粮收购价格公布</a></p></div>",
        "<p>免责声明：本文仅代表作者个人观点，与本网无关。</p></div>",
        "<p>主办单位：青禾县人民政府，邮编：100000。</p><p>关于我们 | 联系我们</p></div>",
        "<p>（原标题：渡轮回来了）</p><p>发布日期：2024-12-09 浏览次数：31</p></div>",
        "</div><h3>相关新闻</h3><p>城东菜市场下月搬迁，摊主已陆续收到通知，新址就在车站旁边。</p>",
        "</div><ul>" + "<li><a href=/1>周末气温骤降</a> 气象台提醒，市民出行请注意添衣……</li>" * 4,
        "</div><div><p>主办：青禾县人民政府 地址：青禾县人民路1号</p><p>青ICP备0000号</p></div>",
    ],
)
def test_what_a_site_puts_after_an_article_is_left_out(after):
    document = page(f"<h1>{made.CHINESE_TITLE}</h1><div>{CHINESE}{after}")["document"]
    assert document.split("\n") == [made.CHINESE_TITLE, *made.CHINESE]


@pytest.mark.parametrize(
    "last",
    [
        "法院认定，这家公司未经授权使用了渡轮的照片，应向版权所有者赔偿。",
        "海港委员会郑重声明，票价不会上涨。",
        "相关部门已申请第二艘渡轮的经费。",
        "更多乘客开始关注渡轮的安全。",
        "扫码支付已经覆盖了全部航线。",
        "打开微信，王先生发现船票已经售完。",
    ],
)
def test_a_last_paragraph_that_only_has_a_notices_words_stays(last):
    assert page(f"<div>{CHINESE}<p>{last}</p></div>")["document"].endswith(last)


@pytest.mark.parametrize("style", ["display:block", "display: inline-block", "margin-right: 8px"])
def test_numbers_that_a_style_sets_apart_are_not_joined(style):
    figures = f'<p>The fares were <span style="{style}">12</span><span>34</span> dollars.</p>'
    assert "12 34" in page(f"<div>{FIRST}{figures}{SECOND}</div>")["document"]


@pytest.mark.parametrize("opening", ["<!-- note", "```"])
def test_markdown_that_is_never_closed_hides_nothing(opening):
    text = "\n\n".join([made.PARAGRAPHS[0], opening, *made.PARAGRAPHS[1:]])
    assert read_record("markdown", text, "utf-8")["document"].endswith(made.PARAGRAPHS[3])


def test_what_is_not_running_text_is_listed_by_its_role():
    record = page(
        f"<article><h1>Ferry</h1><p>By Ann Lee</p>{FIRST}<h2>Costs</h2>{SECOND}<figure><img src=a>"
        f"<figcaption>The quay.</figcaption></figure><pre>fare = max(a, b);</pre>{THIRD}</article>"
    )
    assert record["roles"] == {
        "byline": ["By Ann Lee"],
        "heading": ["Costs"],
        "caption": ["The quay."],
        "code": ["fare = max(a, b);"],
    }
    assert all(line in record["document"].split("\n") for (line,) in record["roles"].values())


def test_a_cell_stays_in_its_column():
    rows = "<tr><th>Year<th>Out<th>In<tr><td rowspan=2>2030<td><td>5<tr><td colspan=1>6<td>7"
    lines = page(f"<div>{FIRST}<table>{rows}</table>{SECOND}</div>")["document"].split("\n")
    assert lines[1:4] == ["Year | Out | In", "2030 | | 5", "| 6 | 7"]


@pytest.mark.parametrize(
    ("head", "dateline", "fields"),
    [
        ('<meta property="article:published_time" content="2026-03-05T23:00-08:00">', "", {"date"}),
        (
            '<script type="application/ld+json">{"datePublished": "2026-03-05"}</script>',
            "",
            {"date"},
        ),
        ("", "<div>2026年3月5日 09:30 来源：海港日报</div>", {"date"}),
        ("", "<div>05/03/2026</div>", set()),
        ('<link rel="canonical" href="https://a.example/1">', "", {"url"}),
        ("<!-- saved from url=(0019)https://a.example/1 -->", "", {"url"}),
        ('<link rel="canonical" href="javascript:alert(1)">', "", set()),
    ],
)
def test_a_date_and_an_address_are_given_only_where_the_page_states_them(head, dateline, fields):
    record = page(f"{head}<h1>{made.CHINESE_TITLE}</h1>{dateline}<div>{CHINESE}</div>")
    stated = {"date": "2026-03-05", "url": "https://a.example/1"}
    assert {k: record[k] for k in stated if k in record} == {k: stated[k] for k in fields}


@pytest.mark.parametrize(("days", "date"), [([5], "2026-03-05"), ([5, 6], None)])
def test_a_labelled_date_under_the_article_counts_if_it_is_the_only_one(days, date):
    foot = "".join(f"<div>发布日期：2026-03-0{day} 14:34</div>" for day in days)
    record = page(f"<h1>{made.CHINESE_TITLE}</h1><div>{CHINESE}</div><footer>{foot}</footer>")
    assert record.get("date") == date


@pytest.mark.parametrize("text", ["5 March 2026", "Mar. 5th, 2026", "2026/3/509:30", "20260305"])
def test_a_date_in_any_plain_form(text):
    assert find_date(text) == "2026-03-05"


@pytest.mark.parametrize("transfer", ["quoted-printable", "base64"])
def test_a_page_saved_as_one_file_reads_as_the_page(transfer):
    markup = made.html(made.CHINESE_TITLE, made.CHINESE, "gb2312")
    archive = EmailMessage()
    archive["Date"] = "Mon, 9 Mar 2026 08:00:00 +0000"  # when it was saved
    archive["Snapshot-Content-Location"] = "https://a.example/1"
    archive.add_related(markup, "text", "html", cte=transfer)
    archive.add_related(FIRST * 9, "html")  # a frame
    Path("a.mhtml").write_bytes(archive.as_bytes())
    Path("b.shtml").write_bytes(markup)
    saved, plain = ncls("import", "--format", "auto", ".").records
    assert saved == plain | {"id": "a.mhtml", "url": "https://a.example/1"}


@pytest.mark.parametrize("as_html", [False, True])
def test_a_mail_gives_its_subject_date_and_text_and_names_its_attachments(as_html):
    mail = EmailMessage()
    mail["Subject"], mail["Date"] = made.CHINESE_TITLE, "Thu, 5 Mar 2026 23:30:00 -0800"
    mail.set_content("\n".join(made.CHINESE), charset="gb2312")
    if as_html:
        mail.add_alternative(f'<p style="display:none">Preview</p>{CHINESE}', "html")
    mail.add_attachment(b"%PDF", "application", "pdf", filename="票价.pdf")
    (record,) = ncls("import", "--format", "mail", stdin=mail.as_bytes()).records
    assert record["document"].split("\n") == [made.CHINESE_TITLE, *made.CHINESE]
    assert record["date"] == "2026-03-05" and "票价.pdf" in record["warnings"][0]["detail"]


def test_a_little_chinese_in_a_large_page_is_never_garbled():
    data = f"<script>{'var a = 1;' * 9000}</script>{CHINESE}".encode("gbk")
    assert "--encoding" in ncls("import", "--format", "html", stdin=data, status=1).stderr

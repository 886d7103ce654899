"""All the visible text that goes into a file comes out, in order, and no two numbers are joined."""

import re
import unicodedata
from pathlib import Path

import documents as made
from conftest import ncls
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ncls_cli.documents.article import read_record
from ncls_cli.text.layout import layout_of, without_code

# Each wraps one token. Those with {hidden} also have a number that nobody sees, or that is struck.
WORD_RUNS = [
    made.run(" {} "),
    made.run(" {} ", '<w:vanish w:val="0"/><w:strike w:val="false"/>'),
    made.run("{}", '<w:vertAlign w:val="superscript"/>') + made.run(" "),
    made.run("{}", '<w:vertAlign w:val="subscript"/>') + made.run(" "),
    made.run("{hidden}", "<w:strike/>") + made.run("{}"),
    made.run("{hidden}", '<w:rStyle w:val="Struck"/>') + made.run("{}"),
    made.run("{hidden}", "<w:vanish/>") + made.run(" {}"),
    f"<w:del>{made.run('{hidden}')}</w:del><w:ins>{made.run(' {}')}</w:ins>",
    f"<w:hyperlink><w:smartTag>{made.run(' {}')}</w:smartTag></w:hyperlink>",
    f"<w:sdt><w:sdtContent>{made.run(' {}')}</w:sdtContent></w:sdt>",
    *(f"<w:r><w:{mark}/><w:t>{{}}</w:t></w:r>" for mark in ("tab", "br", "cr", "drawing")),
    "<m:oMath><m:r><m:t>{}</m:t></m:r></m:oMath>",
    '<w:r><w:fldChar w:fldCharType="begin"/></w:r>'
    "<w:r><w:instrText>REF {hidden}</w:instrText></w:r>"
    f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{made.run(" {}")}'
    '<w:r><w:fldChar w:fldCharType="end"/></w:r>',
    f"<w:r><w:ruby><w:rt>{made.run('{hidden}')}</w:rt>"
    f"<w:rubyBase>{made.run(' {}')}</w:rubyBase></w:ruby></w:r>",
]
WORD_BLOCKS = [
    "<w:p>{}</w:p>",
    *(
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{{}}</w:p>'
        for style in ("Header", "Source Code", "toc 1", "Table of Rates")
    ),
    "<w:tbl><w:tr><w:tc><w:p/></w:tc><w:tc><w:p>{}</w:p></w:tc></w:tr></w:tbl>",
    "<w:sdt><w:sdtContent><w:p>{}</w:p></w:sdtContent></w:sdt>",
    "<w:p><w:r><mc:AlternateContent>"
    "<mc:Choice><w:drawing><w:txbxContent><w:p>{0}</w:p></w:txbxContent></w:drawing></mc:Choice>"
    "<mc:Fallback><w:pict><w:txbxContent><w:p>{0}</w:p></w:txbxContent></w:pict></mc:Fallback>"
    "</mc:AlternateContent></w:r></w:p>",
]
WORD_STYLES = (
    '<w:style w:styleId="Base"><w:rPr><w:dstrike/></w:rPr></w:style>'
    '<w:style w:styleId="Struck"><w:basedOn w:val="Base"/></w:style>'
)
HTML_RUNS = [
    *(" {} ", "<br>{}", "<sup>{}</sup> ", "<sub>{}</sub> ", " <b>{}</b>", "<time>{}</time>"),
    *("<del>{hidden}</del>{}", "<s>{hidden}</s>{}", " <!-- {hidden} -->{}", "<img src=a>{}"),
    *("<span hidden>{hidden}</span> {}", " <ruby>{}<rt>{hidden}</rt></ruby>"),
]
HTML_BLOCKS = [
    *("<p>{}</p>", "<font size=2><p>{}", "<h2>{}</h2>", "<ul><li>{}</ul>", "</html><div>{}</div>"),
    *("<table><tr><td><td>{}</table>", '<section id="social-cost"><h3>{}</h3></section>'),
]
MARKDOWN_RUNS = [*HTML_RUNS, " **{}** ", " `{}` ", " [{}](http://a.example/9) ", " ~~{hidden}~~ {}"]
MARKDOWN_BLOCKS = [
    *("So{}", "## So{}", "> So{}", "- So{}", "<!-- a note --> So{}", "<div>\n\nSo{}\n\n</div>"),
    "| | |\n|-|-|\n| | So{} |",
    "".join(f"{'  ' * depth}- So\n" for depth in range(30)) + "\nSo{}",
]
TEXT_RUNS = [" {}", " it`s {}", ". Then {}", "\n{}", " `90s {}"]
TEXT_BLOCKS = ["So{}.", "So{}\n~~~~~~~~", "~~~~~\nSo{}.", "    So{}.", "\u3000\u3000So{}。"]

quick = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def files(draw, runs, blocks, between=""):
    """A file's markup, and the tokens that a person sees in it."""
    tokens, parts = [], []
    for block in draw(st.lists(st.sampled_from(blocks), min_size=1, max_size=6)):
        inside = ""
        for run in draw(st.lists(st.sampled_from(runs), min_size=1, max_size=5)):
            number = 100 + len(tokens)
            tokens.append(draw(st.sampled_from([f"{number}", f"w{number}", f"渡{number}"])))
            inside += run.format(tokens[-1], hidden=777)
        parts.append(block.format(inside))
    return between.join(parts), tokens


def seen(text):
    plain = re.sub("[⁰¹²³⁴-⁹]+", lambda m: " " + unicodedata.normalize("NFKC", m[0]), text)
    return re.findall(r"[w渡]?\d{3,}", plain)


@quick
@given(files(WORD_RUNS, WORD_BLOCKS))
def test_word(file):
    body, tokens = file
    data = made.word_xml(body, styles=WORD_STYLES)
    assert seen(read_record("docx", data, "utf-8")["document"]) == tokens


@quick
@given(files(MARKDOWN_RUNS, MARKDOWN_BLOCKS, "\n\n"))
def test_markdown(file):
    text, tokens = file
    assert seen(read_record("markdown", text, "utf-8")["document"]) == tokens


@quick
@given(files(HTML_RUNS, HTML_BLOCKS))
def test_the_middle_of_a_web_article(file):
    markup, tokens = file
    first, last = (f"<p>{each}</p>" for each in made.PARAGRAPHS[1:3])
    page = f"<article><h1>Ferry</h1>{first}{markup}{last}</article>"
    assert seen(read_record("html", page.encode(), "utf-8")["document"]) == tokens


@quick
@given(files(TEXT_RUNS, TEXT_BLOCKS, "\n\n"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_plain_text(file, encoding):
    text, tokens = file
    Path("a.txt").write_text(text, encoding, newline="\r\n")
    document = ncls("import", "--format", "auto", "a.txt").records[0]["document"]
    assert seen(without_code(document)) == tokens
    layout = layout_of(document)
    assert layout.filled(layout.sentences) == document

"""Small files in each format that is read, made by other libraries than those that read them."""

import io
import textwrap
import zipfile

import docx
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

TITLE = "Harbour ferry returns after repairs"
PARAGRAPHS = [
    "The Kestrel Bay ferry returned to service on Monday after 14 weeks of repairs. The ferry "
    "carries about 3,000 passengers a day between the island and the harbour.",
    "Engineers replaced both of the engines of the ferry, and the repairs cost 2 million dollars. "
    "The harbour council said that fares would not rise this year.",
    "Island shops had lost much of their trade while the ferry was away. Their owners welcomed "
    "the first passengers with free coffee on the quay.",
    "A second ferry has been ordered, and it should reach the harbour in 2031. Until then the "
    "council will hire a smaller boat in the summer.",
]
CHINESE_TITLE = "海港渡轮维修后复航"
CHINESE = [
    "红隼湾渡轮经过十四周的维修，于周一恢复运营。这艘渡轮每天在小岛和海港之间运送约三千名乘客。",
    "工程师更换了渡轮的两台发动机，维修共花费两百万美元。海港委员会表示，今年的票价不会上涨。",
    "渡轮停航期间，岛上的商店失去了大量生意。店主们在码头用免费咖啡迎接第一批乘客。",
]


def html(title, paragraphs, charset="utf-8"):
    body = "".join(f"<p>{textwrap.fill(each, 60)}</p>" for each in paragraphs)
    return (
        f'<!DOCTYPE html><html><head><meta charset="{charset}"><title>{title} - Daily</title>'
        '<script>var menu = "script text";</script></head><body><nav><a href="/">Menu</a></nav>'
        f'<article><h1>{title}</h1>{body}<img src="http://x.invalid/a">'
        "</article><footer>Copyright footer</footer></body></html>"
    ).encode("gb18030" if charset == "gb2312" else charset)


def markdown(title, paragraphs):
    body = "\n\n".join(textwrap.fill(each, 40) for each in paragraphs).replace("ferry ", "*ferry* ")
    return (
        f"---\nlayout: post\n---\n# {title}\n{body}\n\n```\ncode block\n```\n![a](b.png)\n".encode()
    )


def word(title, paragraphs, table=()):
    document, stream = docx.Document(), io.BytesIO()
    document.sections[0].header.paragraphs[0].text = "Running header"
    document.add_heading(title, 0)
    for each in paragraphs:
        document.add_paragraph(each)
    if table:
        grid = document.add_table(len(table), len(table[0]))
        for row, texts in zip(grid.rows, table, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text
    document.save(stream)
    return stream.getvalue()


def pdf(title, paragraphs, password=None, rows=4):
    """Two columns, drawn across the page line by line, with a running header and page numbers."""
    stream, font = io.BytesIO(), "Helvetica" if title.isascii() else "STSong-Light"
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(stream, (600, 800), encrypt=password and StandardEncryption(password))
    width = 48 if title.isascii() else 20
    lines = [
        (20 * (not place), line)
        for each in paragraphs
        for place, line in enumerate(textwrap.wrap("  " + each, width))
    ]
    for page, start in enumerate(range(0, len(lines), 2 * rows), 1):
        canvas.setFont(font, 9)
        canvas.drawString(50, 770, "Running header")
        canvas.drawString(295, 30, str(page))
        if page == 1:
            canvas.setFont(font, 18)
            canvas.drawCentredString(300, 690, title)
        canvas.setFont(font, 10)
        own = list(enumerate(lines[start : start + 2 * rows]))
        for place, (indent, line) in sorted(own, key=lambda each: each[0] % rows):
            canvas.drawString(
                50 + 260 * (place // rows) + indent, 650 - 12 * (place % rows), line.strip()
            )
        canvas.showPage()
    if not lines:
        canvas.rect(50, 50, 400, 600, fill=1)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def word_xml(body, **parts):
    """A Word file with this XML as its body. Each of `parts`, such as styles, has its content."""
    spaces = " ".join(f'xmlns:{prefix}="urn:example:{prefix}"' for prefix in ("w", "m", "mc"))
    relations = "".join(f'<Relationship Type="x/{name}" Target="{name}.xml"/>' for name in parts)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/_rels/document.xml.rels", f"<all>{relations}</all>")
        for name, xml in {"document": f"<w:body>{body}</w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {spaces}>{xml}</w:{name}>")
    return stream.getvalue()


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def drawn(*pages):
    """A PDF of 600 by 800 points. Each page is a function that draws on a canvas in size 10."""
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(stream := io.BytesIO(), (600, 800))
    for draw in pages:
        canvas.setFont("Helvetica", 10)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def scan(lines):
    """A picture of these lines of text, a little askew."""
    picture = Image.new("RGB", (900, 400), "white")
    for place, line in enumerate(lines):
        font = ImageFont.load_default(28)
        ImageDraw.Draw(picture).text((40, 90 + 40 * place), line, "black", font)
    return picture.rotate(1.5, Image.Resampling.BICUBIC, fillcolor="white")

"""Files in other formats, read as records. A format is a function, and a line of this table."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any, NamedTuple

from ncls_cli.inputs import Entry, Files


class Format(NamedTuple):
    reader: str  # its module and function. The module is imported only when it is needed.
    help: str
    options: tuple[str, ...] = ()  # what it takes besides the files: flags, or the format's `kind`

    def read(self, files: Files, **options: Any) -> Iterator[Entry]:
        """Call the format's reader, with those of the options that it takes."""
        module, _, function = self.reader.partition(".")
        own = {name: options[name] for name in self.options if name in options}
        return getattr(import_module(f"{__name__}.{module}"), function)(files, **own)


FORMATS = {
    "ncls": Format(
        "tagged.read_ncls", "the En2ZhSum and Zh2EnSum corpora of Zhu et al. 2019", ("lcsts",)
    ),
    "lcsts": Format("tagged.read_lcsts", "the LCSTS corpus", ("min_label",)),
    "story": Format(
        "stories.read_stories", "CNN/DailyMail .story files, or folders", ("kind", "urls")
    ),
    "msmo": Format("stories.read_stories", "MSMO articles, or folders of them", ("kind", "urls")),
    "crosssum": Format("multilingual.read_crosssum", "CrossSum's JSONL files, or folders of them"),
    "xwikis": Format("multilingual.read_xwikis", "the XWikis corpus, as released in GEM"),
    "csv": Format(
        "table.read_csv", "CSV or TSV with a header", ("delimiter", "no_quotes", "wanted")
    ),
    "xlsx": Format("table.read_xlsx", "a sheet of an Excel workbook", ("sheet", "wanted")),
    "parquet": Format("parquet.read_parquet", "Parquet files (needs pyarrow)"),
    "json": Format("plain.read_json", "a JSON array of objects"),
    "jsonl": Format("plain.read_jsonl", "records whose fields or encoding need changing"),
    "text": Format(
        "plain.read_text", "text files, or folders of .txt files: one document per file"
    ),
    "parallel": Format(
        "plain.read_parallel", "line-aligned files: document, target, target_2, ..."
    ),
    "outputs": Format("plain.read_outputs", "records, then a text file with each one's output"),
    "markdown": Format("articles.read_articles", "the prose of Markdown pages", ("kind",)),
    "html": Format("articles.read_articles", "the articles of saved web pages", ("kind",)),
    "mhtml": Format("articles.read_articles", "web pages saved as a single file", ("kind",)),
    "mail": Format("articles.read_articles", "e-mail messages, saved as .eml", ("kind",)),
    "pdf": Format("articles.read_articles", "PDF files (scans need the extra ocr)", ("kind",)),
    "docx": Format("articles.read_articles", "Word documents", ("kind",)),
    "image": Format("articles.read_articles", "pictures of pages (needs the extra ocr)", ("kind",)),
    "auto": Format(
        "articles.read_auto", "any of the seven above, text or jsonl, by each file's extension"
    ),
}

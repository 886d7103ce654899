"""The day that a document says it was published, in ISO 8601."""

import re
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"\b(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# A form such as 03/04/2024 is left out, because nothing says which number is the month.
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?<!\d){_YEAR} ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?{_DAY}(?:(?!\d)|(?=\d\d:))",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"(?<!\d){_DAY} {_MONTH},? {_YEAR}",
        rf"^{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:$|T|\d{{4,6}}$)",
    )
]


def find_date(text: str) -> str:
    """The first whole date in the text, as YYYY-MM-DD, or else the empty string."""
    found = [match for form in _FORMS if (match := form.search(text))]
    for match in sorted(found, key=re.Match.start):
        month = match["month"].lower()
        number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
        try:
            return date(int(match["year"]), number, int(match["day"])).isoformat()
        except ValueError:
            continue
    return ""

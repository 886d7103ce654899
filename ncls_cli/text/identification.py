"""Which language a text is in: py3langid's answer, where the text is long enough to be sure of."""

import re
from functools import cache
from typing import Any

from ncls_cli.text.script import HAN_CHARACTER, Script, detect_script
from ncls_cli.text.verbatim import without_addresses
from ncls_cli.text.vocabulary import without_surrogates

_SAMPLE_CHARACTERS = 600
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]")
_WORD = re.compile(r"[^\W\d_]+")
_END_OF_LATIN = "\u0250"
_KANA_SHARE = 0.25  # with fewer, it may be Chinese that quotes a Japanese name
# Common in English and in no other large language. With them, most English needs no py3langid.
_ENGLISH = frozenset(["the", "and", "that", "with", "this", "which", "from", "were", "have"])
_ENGLISH |= {"said", "been", "would", "they", "their", "you", "its", "what", "when", "there", "she"}
_ENGLISH_SHARE = 0.05
# Headlines and names look like many languages, so another must be far likelier than English.
_FEWEST_WORDS, _LEAST_PROBABILITY, _ODDS_OVER_ENGLISH = 3, 0.3, 30
_SINITIC = ("zh", "yue", "wuu")
_TAKEN_FOR_ENGLISH = ("pcm", "zxx")  # Nigerian Pidgin, and "no language"


def identify_language(text: str, least_probability: float = _LEAST_PROBABILITY) -> str | None:
    """The language's code, or None with no letters. Latin text too short to tell is "en"."""
    sample = without_addresses(without_surrogates(text.lstrip()[:_SAMPLE_CHARACTERS]))
    if (script := detect_script(text)) is None:
        return None
    if script == Script.HAN:
        kana = len(_KANA.findall(sample))
        if kana >= _KANA_SHARE * (kana + len(HAN_CHARACTER.findall(sample))) > 0:
            return "ja"
        return "ja" if kana and _probabilities(sample)["ja"] > 0.5 else "zh"
    words = _WORD.findall(sample.lower())
    latin = sum(word[0] < _END_OF_LATIN for word in words) >= len(words) / 2
    english = sum(word in _ENGLISH for word in words) > _ENGLISH_SHARE * len(words)
    if latin and (english or len(words) < _FEWEST_WORDS):
        return "en"
    probabilities = _probabilities(sample)
    best, probability = next(iter(probabilities.items()))
    unsure = probability < max(least_probability, _ODDS_OVER_ENGLISH * probabilities["en"])
    # Its script has said that the text is not Chinese, whatever Chinese names it holds.
    return "en" if (latin and unsure) or best in (*_TAKEN_FOR_ENGLISH, *_SINITIC) else best


def language_probability(text: str, language: str) -> float:
    """py3langid's probability that the text is in this language."""
    sample = without_surrogates(text.lstrip()[:_SAMPLE_CHARACTERS])
    return float(_probabilities(sample).get(language, 1.0))  # it cannot judge one that it lacks


def _probabilities(text: str) -> dict[str, float]:
    """The likeliest first."""
    return dict(_identifier().rank(text))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

"""The metrics, the keys of a score record, and what people call them."""

METRICS = ("rouge", "bleu", "chrf", "nist")
SCORES = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "bleu": "BLEU",
    "chrf": "chrF",
    "nist": "NIST",
}
DIAGNOSTICS = {
    "count": "records",
    "output_length": "length",
    "reference_length": "ref. length",
    "empty": "empty %",
    "repetitive": "repeats %",
    "wrong_script": "wrong script %",
}

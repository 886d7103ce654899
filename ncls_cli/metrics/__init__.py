"""Scores of outputs. A metric is a subclass of `Metric`, and a line of this table."""

# The module and the class of each. A module is imported only when its metric is asked for.
METRICS = {
    "rouge": "rouge.Rouge",
    "bleu": "translation.Bleu",
    "chrf": "translation.Chrf",
    "nist": "translation.Nist",
    "bertscore": "bertscore.BertScore",
    "lase": "lase.Lase",
    "support": "support.Support",
    "judge": "judge.LlmJudge",
}

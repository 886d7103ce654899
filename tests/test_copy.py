"""train --copy and --lexicon."""

import random
from pathlib import Path

import pytest
import torch
from conftest import digit_records, ncls, write
from training import DIGITS, TINY, assert_same_weights, load_folder, mode_flags, train

from benchmarks.survival import survival
from ncls_cli.model.config import LEXICON_ENTRIES
from ncls_cli.model.copying import Copier
from ncls_cli.model.head import OutputHead

CHINESE = "零一二三四五六七八九"
UNITS = "--source-unit word --target-unit char"


def lexicon(folder="model", task="cls"):
    """For each source token, its translations, the strongest first."""
    model = load_folder(folder)
    own = model.config.tasks[task]
    copier = model.network.decoder(own.decoder).head.copier
    source, target = (
        model.vocabularies[n].tokens for n in (model.config.source_vocabulary, own.vocabulary)
    )
    return {
        token: [target[i] for i in copier.tokens[row, 1:][copier.strengths[row, 1:] > 0]]
        for row, token in enumerate(source)
    }


@pytest.fixture
def head(device):
    torch.manual_seed(0)
    head = OutputHead(
        torch.nn.Embedding(400, 8), torch.nn.Parameter(torch.randn(400)), Copier(8, 9)
    )
    for parameter in head.copier.parameters():
        parameter.data.normal_(std=0.3)
    head.embedding.weight.data /= 4
    head.copier.tokens.random_(400)
    head.copier.strengths.uniform_(0, 0.3)
    return head.to(device)


def batch(head):
    device = head.bias.device
    tokens = torch.tensor([[5, 6, 5, 3], [8, 3, 0, 0]], device=device)
    encoded, states = torch.randn(2, 4, 8, device=device), torch.randn(2, 3, 8, device=device)
    places = torch.tensor([0, 1, 2, 3, 5], device=device)
    return tokens, encoded, states, places, torch.randint(400, (5,), device=device)


@torch.no_grad()
def test_the_head_computes_its_formula_in_search_and_in_training(head):
    tokens, encoded, states, places, labels = batch(head)
    copier, logits = head.copier, states @ head.embedding.weight.T + head.bias
    for row, length in enumerate((4, 2)):
        scores = copier.query(states[row]) @ copier.key(encoded[row, :length]).T / 8**0.5
        gates = copier.gates(states[row]).sigmoid()
        for token, attention in zip(tokens[row, :length], scores.softmax(dim=1).T, strict=True):
            for entry in range(LEXICON_ENTRIES):
                bonus = 24 * gates[:, min(entry, 1)] * attention * copier.strengths[token, entry]
                logits[row, :, copier.tokens[token, entry]] += bonus
    source, expected = head.read(tokens, encoded), logits.log_softmax(dim=2)
    torch.testing.assert_close(head.log_probs(states, source), expected)
    _, loss = head.loss(states, source, places, labels, 0.1)
    torch.testing.assert_close(loss, -expected.flatten(0, 1)[places, labels].sum())


@torch.no_grad()
def test_a_sampled_softmax_estimates_the_whole_one(head):
    tokens, encoded, states, places, labels = batch(head)
    head.copier.strengths /= 10  # so that the tokens which are left out matter
    arguments = states, head.read(tokens, encoded), places, labels, 0.0
    _, exact = head.loss(*arguments)
    torch.testing.assert_close(head.loss(*arguments, torch.ones_like(head.bias))[1], exact)
    chances = torch.empty_like(head.bias).uniform_(0.2, 0.5)
    samples = (chances * (torch.rand_like(chances) < chances) for _ in range(100))
    estimates = torch.stack([head.loss(*arguments, sample)[1] for sample in samples])
    assert estimates.std() > 0.05 and abs(estimates.mean() - exact) < 0.2


def test_the_lexicon_is_learned_from_the_pairs():
    train(f"--copy --steps 1 {UNITS}")
    assert "".join(lexicon()[digit][0] for digit in "0123456789") == CHINESE


def test_a_token_that_one_pair_alone_shows_gets_no_translation():
    train(f"--copy --steps 1 {UNITS}", [*DIGITS, {"document": "ten", "target": "十"}])
    assert lexicon()["ten"] == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terms.jsonl", '{"id": 1, "en": "ten", "zh": "十"}\n{"en": "1"}\n'),
        ("terms.csv", "\ufeffEN,zh-CN,note\r\n ten ,十,a number\r\n1,,\r\n"),
        ("terms.TSV", "zh\ten\n十\tten"),
    ],
)
def test_a_lexicon_file_gives_what_the_pairs_cannot(name, text):
    Path(name).write_bytes(text.encode())
    records = [*DIGITS, {"document": "ten", "target": "九"}, {"document": "9", "target": "十"}]
    train(f"--lexicon {name} --steps 1 {UNITS}", records)
    assert lexicon()["ten"] == ["十"] and lexicon()["1"][0] == "一"
    Path(name).write_bytes(text.replace("ten", "one").encode())
    assert "--lexicon files changed" in train(f"--lexicon {name} {UNITS}", records, 1).stderr


def test_a_lexicon_in_other_languages_is_refused():
    Path("terms.csv").write_text("ten,十\none,一\n", "utf-8")
    assert "must be language codes" in train("--lexicon terms.csv", status=1).stderr
    Path("terms.csv").write_text("en,de\nten,zehn\n", "utf-8")
    assert "no entry with both" in train("--lexicon terms.csv", status=1).stderr
    assert "no task changes" in train("--lexicon terms.csv --mode ms --steps 1").stderr


def test_words_that_training_never_showed_survive_only_with_copy():
    rng = random.Random(0)
    words = [f"w{number}" for number in range(400)]

    def records(choices, count):
        picked = (rng.sample(choices, 4) for _ in range(count))
        return [{"document": " ".join(each), "target": " ".join(each[:2])} for each in picked]

    known, new = records(words[:300], 600), records(words[300:], 30)
    Path("v.jsonl").write_text(ncls("vocab", "--unit", "word", stdin=known + new).stdout, "utf-8")
    flags = "--source-vocab v.jsonl --target-vocab v.jsonl --steps 80 --set joint_vocab=false"
    kept = {}
    for copy in ("", "--copy"):
        train(f"{flags} {copy} --overwrite", known)
        decoded = ncls("decode", "--max-length", 2, "--unconstrained", stdin=new).records
        kept[copy] = survival(decoded)["names"]["percent"]
    assert kept[""] < 10 and kept["--copy"] > 40


@pytest.mark.parametrize("mode", ["cls+ms", "cls+mt"])
def test_every_kind_of_task_copies_and_resumes_exactly(mode):
    write(Path("valid.jsonl"), digit_records(4, seed=2))
    flags = f"{mode_flags(mode)} --copy --device cpu --set width=8 --valid valid.jsonl"
    flags += " --valid-every 2 --max-target-length 12 --set weights_dtype=float16"
    train(f"{flags} --steps 6 --out whole")
    train(f"{flags} --steps 4")
    assert "copy was true" in train(flags.replace("--copy", ""), status=1).stderr
    train(f"{flags} --steps 6")
    for name in ("state/training", "checkpoints/averaged"):
        assert_same_weights(f"whole/{name}.safetensors", f"model/{name}.safetensors")
    for decoder in load_folder("model", "averaged").network.decoders:
        assert decoder.head.copier.gates.weight.any() and decoder.head.copier.strengths.any()


@pytest.mark.parametrize("parent", ["ours", "marian"])
def test_fine_tuning_can_add_copying_and_then_keeps_it(parent, digits_model, checkpoint):
    parent = digits_model if parent == "ours" else checkpoint(parent)
    train(f"--init {parent} --copy --steps 2 --out child")
    ncls(*TINY, "--init", "child", "--steps", 1, stdin=DIGITS[:3])
    child, grandchild = (load_folder(n).network.decoders[0].head.copier for n in ("child", "model"))
    assert child.strengths[:, 1].any() and child.gates.weight.any()
    assert grandchild.tokens.equal(child.tokens) and grandchild.strengths.equal(child.strengths)


def test_new_translations_join_the_inherited_ones():
    train(f"--copy --steps 1 {UNITS} --out parent")
    write(Path("terms.jsonl"), [{"en": "1", "zh": "九"}])
    train("--init parent --lexicon terms.jsonl --steps 1", [{"document": "2", "target": "二"}])
    assert set(lexicon()["1"][:2]) == {"一", "九"} and lexicon()["3"] == lexicon("parent")["3"]

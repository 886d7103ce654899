"""Two routes to one answer must agree. The network is random, and its search is not trivial."""

from itertools import product

import numpy as np
import pytest
import torch

from ncls_cli.engines.torch_engine import TorchEngine
from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.transformer import Transformer, pad
from ncls_cli.search.allowance import WithAllowances, allowances, total_penalty
from ncls_cli.search.beam import beam_search, length_penalty, score_outputs
from ncls_cli.search.options import SearchOptions, SearchRules
from ncls_cli.text.vocabulary import BOS, EOS, PAD, UNK

BANNED = [PAD, UNK, BOS]
SOURCES = [[5, 6, 7, 8, 9, EOS], [9, EOS], [4, 4, 6, EOS], [7, 5, 7, 5, 8, 8, 6, 4, EOS], [6, EOS]]
STARTS = [[BOS], [UNK, BOS]]


@pytest.fixture(
    params=[{}, {"rotary": True}, {"rotary": True, "copy": True}],
    ids=["sinusoids", "rotary", "copy"],
)
def network(device, request):
    torch.manual_seed(3)
    config = NetworkConfig(32, 4, 64, 2, 2, 10, {"a": 10, "b": 10}, **request.param)
    network = Transformer(config).eval()
    for name, weight in network.weights().items():
        if name.endswith("copier.tokens"):
            weight.random_(4, 10)
        elif name.endswith("copier.strengths"):
            weight.uniform_(0, 0.1)
        elif "norm" not in name:
            weight.normal_(std=0.2 if "embedding" in name or weight.ndim == 1 else 0.3)
    decoder = network.decoder("b")  # make the end token likely enough that inputs finish apart
    decoder.norm.bias.data += 4 * decoder.embedding.weight.data[EOS]
    return network.requires_grad_(False).to(device)


def encode(network, sources):
    return network.encoder(pad(sources).to(network.device))


def search(network, sources, start=(BOS,), limits=None, **options):
    options = SearchOptions(**{"max_length": 12, **options})
    limits = limits or [options.max_length] * len(sources)
    return beam_search(
        TorchEngine(network).start(sources, "b"), start, limits, options, SearchRules()
    )


def forced_log_probs(network, source, inputs):
    decoder = network.decoder("b")
    encoded = encode(network, [source])
    states = decoder(torch.tensor([inputs], device=network.device), encoded)
    return decoder.head.log_probs(states, decoder.head.read(encoded.tokens, encoded.states))[0]


def forced_score(network, source, tokens, start=(BOS,)):
    log_probs = forced_log_probs(network, source, [*start, *tokens])[len(start) - 1 :]
    return sum(log_probs[place, token].item() for place, token in enumerate([*tokens, EOS]))


def test_cached_steps_equal_the_full_forward_pass(network):
    decoder, encoded = network.decoder("a"), encode(network, SOURCES)
    tokens = torch.randint(4, 10, (len(SOURCES), 70), device=network.device)  # outgrows the cache
    cache = decoder.start(encoded)
    stepped = torch.cat([decoder.step(column, cache) for column in tokens.split(1, dim=1)], dim=1)
    torch.testing.assert_close(stepped, decoder(tokens, encoded), atol=1e-4, rtol=1e-4)


def test_attention_for_training_equals_attention_for_inference(network):
    plain = encode(network, SOURCES).states
    trained = encode(network.requires_grad_(True), SOURCES).states
    assert trained.requires_grad
    torch.testing.assert_close(trained, plain, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("alpha", [0.0, 0.6, 2.0])
def test_beam_1_is_greedy(network, alpha):
    found = search(network, SOURCES, beam=1, min_length=0, length_penalty=alpha)
    for source, (hypothesis,) in zip(SOURCES, found, strict=True):
        greedy = []
        while len(greedy) < 12:
            log_probs = forced_log_probs(network, source, [BOS, *greedy])[-1]
            log_probs[BANNED] = -torch.inf
            if (token := log_probs.argmax().item()) == EOS:
                break
            greedy.append(token)
        assert hypothesis.tokens == greedy


@pytest.mark.parametrize("beam", [1, 2, 4])
def test_a_batch_equals_one_at_a_time(network, beam):
    limits = [12, 3, 9, 1, 6]  # so that inputs leave the batch at different steps
    together = search(network, SOURCES, limits=limits, beam=beam, min_length=7)
    lengths = {max(len(each.tokens) for each in found) for found in together}
    assert len(lengths) > 1, "no input was dropped early"
    for source, limit, found in zip(SOURCES, limits, together, strict=True):
        (alone,) = search(network, [source], limits=[limit], beam=beam, min_length=7)
        assert [each.tokens for each in found] == [each.tokens for each in alone]
        assert [e.score for e in found] == pytest.approx([e.score for e in alone], abs=1e-4)


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize(
    "options", [{}, {"min_length": 5, "no_repeat_ngram": 2}, {"max_length": 2}]
)
def test_the_search_score_is_the_teacher_forced_score(network, start, options):
    found = search(network, SOURCES, start, beam=4, length_penalty=0.6, **options)
    for source, hypotheses in zip(SOURCES, found, strict=True):
        assert len({tuple(each.tokens) for each in hypotheses}) == 4
        for each in hypotheses:
            forced = forced_score(network, source, each.tokens, start)
            assert each.log_probability == pytest.approx(forced, abs=1e-3)
            assert each.score == pytest.approx(
                forced / ((6 + len(each.tokens)) / 6) ** 0.6, abs=1e-3
            )


@pytest.mark.parametrize("start", STARTS)
def test_scoring_given_outputs_equals_teacher_forcing(network, start):
    outputs = [[4, 9, 9], [], [5], [8, 7, 6, 5, 4, 4], [6, 6]]
    found = score_outputs(TorchEngine(network).start(SOURCES, "b"), start, outputs)
    expected = [forced_score(network, *pair, start) for pair in zip(SOURCES, outputs, strict=True)]
    assert found == pytest.approx(expected, abs=1e-3)


def test_a_beam_that_attends_in_groups_equals_one_that_does_not(network, monkeypatch):
    whole = search(network, SOURCES, beam=11, min_length=9)
    monkeypatch.setattr("ncls_cli.model.decoder_cache._GROUP", 3)
    for one, other in zip(whole, search(network, SOURCES, beam=11, min_length=9), strict=True):
        assert [each.tokens for each in one] == [each.tokens for each in other]
        assert [e.score for e in one] == pytest.approx([e.score for e in other], abs=1e-4)


def test_a_beam_that_holds_everything_equals_brute_force(network):
    every = [list(tokens) for n in (1, 2, 3) for tokens in product(range(4, 10), repeat=n)]
    scores = [forced_score(network, SOURCES[0], t) / length_penalty(len(t) + 1, 1.0) for t in every]
    (found,) = search(network, SOURCES[:1], beam=300, max_length=3, length_penalty=1.0)
    assert [each.score for each in found] == pytest.approx(sorted(scores, reverse=True), abs=1e-3)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_constraints_hold(network, size):
    found = search(network, SOURCES, min_length=5, max_length=9, no_repeat_ngram=size)
    for tokens in (each.tokens for hypotheses in found for each in hypotheses):
        ngrams = [tuple(tokens[i : i + size]) for i in range(len(tokens) - size + 1)]
        assert 5 <= len(tokens) <= 9 and len(set(ngrams)) == len(ngrams)
        assert min(tokens) > EOS


def test_constraints_that_cannot_be_met_still_give_an_answer(network):
    for hypotheses in search(network, SOURCES, min_length=10, no_repeat_ngram=1):
        assert sorted(hypotheses[0].tokens) == list(range(4, 10))


def test_the_cost_counts_the_hypotheses_that_were_extended(network, monkeypatch):
    greedy = search(network, SOURCES, beam=1)
    assert [found[0].cost for found in greedy] == [len(found[0].tokens) + 1 for found in greedy]
    together = [found[0].cost for found in search(network, SOURCES, beam=3)]
    decoder, widths = network.decoder("b"), []
    step = decoder.step
    monkeypatch.setattr(decoder, "step", lambda *a: widths.append(a[0].numel()) or step(*a))
    for source, cost in zip(SOURCES, together, strict=True):
        widths.clear()
        search(network, [source], beam=3)
        assert cost == sum(widths)


def test_a_word_is_free_as_often_as_the_source_or_a_hint_calls_for_it():
    listed = np.array([[1, 2, -1], [3, 2, 4], [3, 2, 4]])
    words = np.array([True, True, True, True, False, True])
    allowed = allowances(listed, np.array([1, 3, 3, 5, 5, -1]), words)
    assert allowed[words].tolist() == [1, 1, 3, 2, 2]
    assert total_penalty([0, 2, 2, 2, *[4] * 50], allowed) == 0
    assert total_penalty([0, 0, 0], allowed) == 2 * total_penalty([3, 3, 3], allowed) > 0


def test_a_search_with_allowances_pays_for_each_surplus_word(network):
    allowed = np.random.default_rng(0).integers(1, 3, (len(SOURCES), 10))
    decoding = WithAllowances(TorchEngine(network).start(SOURCES, "b"), allowed)
    options, limits = SearchOptions(min_length=7), [12, 3, 9, 1, 10]
    found = beam_search(decoding, [BOS], limits, options, SearchRules())
    plain = search(network, SOURCES, limits=limits, min_length=7)

    def paid(results):
        pairs = zip(results, allowed, strict=True)
        return sum(total_penalty(own[0].tokens, row) for own, row in pairs)

    assert paid(found) > 0
    if network.config.copy:  # the others are too sure of one token to be moved
        assert paid(found) < paid(plain)
    for source, row, own in zip(SOURCES, allowed, found, strict=True):
        for each in own:
            expected = forced_score(network, source, each.tokens) - total_penalty(each.tokens, row)
            assert each.log_probability == pytest.approx(expected, abs=1e-3)

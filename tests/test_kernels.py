"""Each compiled kernel against torch, in every instruction set that this processor has."""

import copy
import math
import os
import platform
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import EN2ZH, ROOT, ZH2EN, ncls, read
from ncls_cli.engines.compiled.network import compile_network
from ncls_cli.model.packing import Int8Linear, ready_for_inference
from torch import nn
from torch.nn import functional as F

from ncls_cli.engines.compiled import library as libraries
from ncls_cli.engines.compiled.attention import Attention, spans_of
from ncls_cli.engines.compiled.head import CompiledHead
from ncls_cli.engines.compiled.linear import CompiledLinear, Fused
from ncls_cli.model import transformer
from ncls_cli.model.config import NetworkConfig, SearchRules
from ncls_cli.model.head import Bans, OutputHead
from ncls_cli.model.positions import rotate, rotations
from ncls_cli.model.transformer import Transformer, pad
from ncls_cli.search.beam import beam_search
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.vocabulary import BOS, EOS

CPU = torch.device("cpu")
CPU_FLAGS = {
    "amx": "amx_int8",
    "avx512_vnni": "avx512_vnni",
    "avx_vnni": "avx_vnni",
    "avx512": "avx512bw",
    "avx2": "avx2",
    "neon": "asimddp",
}
RECORDS = [*read(EN2ZH)[:6], *read(ZH2EN)[:3], *read(ROOT / "examples" / "news.jsonl")]


@pytest.fixture(params=libraries.INSTRUCTION_SETS)
def library(request, monkeypatch):
    if not (loaded := libraries.load(request.param)):
        pytest.skip(f"no {request.param} here")
    monkeypatch.setenv("NCLS_KERNELS", request.param)
    torch.manual_seed(0)
    with torch.no_grad():
        yield loaded


@pytest.fixture
def compiled():
    if libraries.chosen_library() is None:
        pytest.skip("the kernels were not built")


@contextmanager
def threads(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def random_norm(width):
    norm = nn.LayerNorm(width)
    norm.weight.normal_(1, 0.2), norm.bias.normal_(0, 0.2)
    return norm


def whole_numbers(rows, columns, low, high):
    """With both ends of the range in each row, so that quantising them loses nothing."""
    values = torch.randint(low, high + 1, (rows, columns)).float()
    values[:, 0], values[:, -1] = low, high
    return values


def exact_weights(outputs, inputs):
    """Whole numbers whose step is 1, by either rule of `weight_step` in quantization.h."""
    weights = torch.randint(-31, 32, (outputs, inputs)).float()
    weights[:, :8] *= torch.tensor([0, 0, 1, 1, 0, 0, 1, 1])[:inputs]
    weights[:, 0] = 126 if libraries.chosen_set() in ("avx512", "avx2") else 127
    return weights


@pytest.mark.skipif(
    platform.machine() != "x86_64" or platform.system() != "Linux" or not shutil.which("gcc"),
    reason="needs Linux on x86, with GCC",
)
def test_a_machine_with_a_compiler_has_every_build_that_its_processor_can_run():
    flags = Path("/proc/cpuinfo").read_text().split()
    expected = [name for name in libraries.INSTRUCTION_SETS if CPU_FLAGS[name] in flags]
    found = [name for name in libraries.INSTRUCTION_SETS if libraries.load(name)]
    # An older GCC lacks the newest two, and a sandbox may refuse AMX.
    optional = set() if os.environ.get("NCLS_STRICT_BUILD") else {"avx_vnni"}
    assert set(expected) - optional - {"amx"} <= set(found) <= set(expected), "run make install"


@pytest.mark.parametrize("rows", [1, 3, 4, 5, 16, 17, 33, 36, 261])
@pytest.mark.parametrize(("inputs", "outputs"), [(2, 1), (7, 33), (64, 32), (100, 95), (515, 70)])
def test_products_of_whole_numbers_are_exact(library, rows, inputs, outputs):
    weight, bias = exact_weights(outputs, inputs), torch.randint(-9, 9, (outputs,)).float()
    states = whole_numbers(rows, inputs, -100, 155)
    assert CompiledLinear(weight, bias, library)(states).equal(F.linear(states, weight, bias))


@pytest.mark.parametrize("pattern", [[1, 1], [-1, -1], [1, -1], [1, 0], [63.5, 63.5], [0.3, 0.7]])
def test_the_largest_bytes_do_not_overflow(library, pattern):
    weight, states = torch.tensor(pattern).float().repeat(3, 4096), torch.full((9, 8192), 255.0)
    states[:, 0] = 0
    found, expected = CompiledLinear(weight, None, library)(states), F.linear(states, weight)
    # Without VNNI, four equal weights are 31.5 steps each, and so are rounded by 1 part in 63.
    torch.testing.assert_close(found, expected, rtol=0.016, atol=1)


def test_rows_of_any_scale_are_close_and_do_not_disturb_each_other(library):
    weight, bias = torch.randn(70, 96), torch.randn(70) * 1e-20
    weight[3] = 0
    states = torch.randn(7, 96) * torch.tensor([1e-15, 1e-4, 1, 1e4, 1e15, 0, 0])[:, None]
    states[6] = 5
    layer, expected = CompiledLinear(weight, bias, library), F.linear(states, weight, bias)
    assert ((layer(states) - expected).norm(dim=1) <= 0.02 * expected.norm(dim=1)).all()
    assert layer(states).equal(torch.cat([layer(row[None]) for row in states]))


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_what_is_not_finite_is_not_hidden(library, bad):
    weight, states = torch.randn(40, 70), torch.randn(6, 70)
    weight[33, 69] = states[2, 17] = bad
    found = Fused(CompiledLinear(weight, None, library), activation="relu")(states)
    assert found.isfinite().equal(F.linear(states, weight).isfinite())


@pytest.mark.parametrize("activation", [None, "relu", "gelu", "silu"])
@pytest.mark.parametrize("outputs", [37, 64])
def test_activation_residual_and_closing_norm_equal_torch(library, activation, outputs):
    weight, bias = exact_weights(outputs, 21) / 4096, torch.randn(outputs)
    bias[:4] = torch.tensor([-1e4, -90, 90, 1e4])
    states, residual = whole_numbers(300, 21, -128, 127), torch.randn(300, outputs)
    layer, norm = CompiledLinear(weight, bias, library), random_norm(outputs)
    expected = getattr(F, activation or "", lambda same: same)(F.linear(states, weight, bias))
    torch.testing.assert_close(Fused(layer, None, activation)(states), expected)
    with threads(3):
        found = Fused(layer, None, activation, True, norm)(states, residual.clone())
    torch.testing.assert_close(found, norm(expected + residual))


@pytest.mark.parametrize("width", [2, 19, 64])
def test_an_opening_norm_equals_torch(library, width):
    layer, norm = CompiledLinear(torch.eye(width), None, library), random_norm(width)
    states = torch.randn(9, width) * 5 + 100
    expected = norm(states)
    half_a_step = (expected.amax(1, True) - expected.amin(1, True)) / 510
    assert ((Fused(layer, norm)(states) - expected).abs() <= half_a_step + 1e-4).all()


def plain_attention(query, key, value, heads):
    parts = (each.unflatten(1, (heads, -1)).transpose(0, 1) for each in (query, key, value))
    return F.scaled_dot_product_attention(*parts).transpose(0, 1).flatten(1)


@pytest.mark.parametrize(("heads", "head_width"), [(1, 2), (3, 5), (2, 24), (2, 64), (1, 112)])
@pytest.mark.parametrize("scale", [1, 300])
def test_attention_equals_torch(library, heads, head_width, scale):
    width, lengths = heads * head_width, [1, 15, 16, 17, 3, 50, 131]
    projected = (torch.randn(sum(lengths), 3 * width) * scale).half().float()
    attention, spans = Attention(library, width, heads), spans_of(np.array(lengths))
    memory = attention.memory_for(spans).fill_(math.nan)
    with threads(3):
        attention.remember(projected, spans, memory)
        found = attention.attend(projected, spans, memory)
    texts = projected.double().split(lengths)
    expected = torch.cat([plain_attention(*text.chunk(3, dim=1), heads) for text in texts])
    torch.testing.assert_close(found, expected.float(), rtol=1e-3, atol=1e-4 * scale**1.5)


def test_keys_and_values_too_large_for_float16_are_clipped(library):
    attention, spans = Attention(library, 4, 1), spans_of(np.array([2]))
    projected, memory = torch.full((2, 12), 1e6), attention.memory_for(spans)
    attention.remember(projected, spans, memory)
    assert attention.attend(projected, spans, memory).eq(65504).all()


def test_the_weights_of_one_head_equal_torch(library):
    attention, lengths = Attention(library, 38, 1), [33, 2]
    keys, queries = torch.randn(35, 38).half().float(), torch.randn(10, 38)
    spans = spans_of(np.array(lengths))
    attention.remember(keys, spans, memory := attention.memory_for(spans))
    spans["first_query"], spans["queries"] = [0, 5], 5
    found = attention.weigh(queries, spans, memory)
    for weights, asking, own in zip(
        found.split(5), queries.split(5), keys.split(lengths), strict=True
    ):
        torch.testing.assert_close(weights[:, : len(own)], (asking @ own.T / 38**0.5).softmax(1))


@pytest.mark.parametrize("head_width", [2, 6, 16, 40])
def test_rotation_equals_torch(library, head_width):
    projected, turns = torch.randn(7, 9 * head_width), rotations(0, 9, head_width, CPU)
    positions = np.array([0, 8, 3, 3, 1, 2, 7])
    heads = projected.view(1, 7, 9, -1).transpose(1, 2)
    expected = torch.cat([rotate(heads[:, :6], turns[positions]), heads[:, 6:]], dim=1)
    Attention(library, 3 * head_width, 3).rotate(projected, turns, positions)
    torch.testing.assert_close(heads, expected)


@pytest.mark.parametrize(("heads", "head_width"), [(1, 2), (3, 5), (2, 64), (1, 88)])
def test_attending_to_ancestors_equals_torch(library, heads, head_width):
    width, rows, steps = heads * head_width, 5, 19
    attention = Attention(library, width, heads)
    slots = attention.allocate(rows * steps).fill_(math.nan)
    projected, ancestry = (torch.randn(rows * steps, 3 * width) * 3).half().float(), None
    for new in np.arange(rows * steps, dtype=np.int32).reshape(steps, rows, 1):
        parents = torch.randint(rows, (rows,)).numpy()
        ancestry = new if ancestry is None else np.hstack([ancestry[parents], new])
        with threads(2):
            found = attention.attend_to_ancestors(projected[new[:, 0]], ancestry, slots)
        for row, line in zip(found, ancestry, strict=True):
            queries, keys, values = projected[line].chunk(3, dim=1)
            expected = plain_attention(queries[-1:], keys, values, heads)[0]
            torch.testing.assert_close(row, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("size", [5, 256, 257, 3001])
@pytest.mark.parametrize("renormalize", [False, True])
@pytest.mark.parametrize("scale", [1, 1e4])
def test_the_shortlist_is_the_best_of_torchs_log_probabilities(library, size, renormalize, scale):
    head = OutputHead(nn.Embedding(size, 24), nn.Parameter(torch.randn(size)), None)
    head.pack(lambda weight, bias: CompiledLinear(weight, bias, library))
    states = torch.randn(87, 3, 24) * scale
    likeliest = head.log_probs(states, None).topk(3).indices
    likeliest[:, :, 1] = -1
    bans = Bans(torch.tensor([0, EOS][: 1 + renormalize]), likeliest, renormalize)
    expected = head.shortlist(states, None, bans, 6)
    found = CompiledHead(head).shortlist(states, None, bans, 6)
    best = expected.log_probs.topk(min(6, size))
    close = {"rtol": 1e-5, "atol": 2e-5 * scale}
    torch.testing.assert_close((found.log_probs, found.end), (best.values, expected.end), **close)
    allowed = best.values.isfinite()
    listed = expected.log_probs.gather(2, found.tokens)
    torch.testing.assert_close(listed[allowed], best.values[allowed], **close)
    with threads(3):
        assert all(map(torch.equal, found, CompiledHead(head).shortlist(states, None, bans, 6)))


NETWORKS = {
    "paper": {},
    "starter": {"rotary": True, "copy": True},
    "bart": {"pre_norm": False, "embedding_norm": True, "activation": "gelu"}
    | {"learned_positions": 400, "output_bias": True, "scale_embedding": False},
}
SOURCES = [[*range(4, 4 + length), EOS] for length in (20, 1, 290, 7, 33)]


@pytest.fixture(params=NETWORKS)
def networks(library, request):
    """One in fp32, and the same in int8."""
    config = NetworkConfig(36, 3, 50, 2, 2, 600, {"a": 600}, **NETWORKS[request.param])
    network = Transformer(config).requires_grad_(False)
    for name, weight in network.weights().items():
        if name.endswith("copier.tokens"):
            weight.random_(4, 600)
        elif name.endswith("copier.strengths"):
            weight.uniform_(-1, 1).relu_()
        else:
            weight.normal_("norm.weight" in name, 0.15)
    quantized = copy.deepcopy(network)
    ready_for_inference(quantized, CPU, "int8")
    return network, compile_network(quantized)


def search(network, sources, **options):
    options = SearchOptions(**{"beam": 5, "max_length": 30, "no_repeat_ngram": 2, **options})
    limits = [min(30, len(source) + 5) for source in sources]  # so that they finish apart
    encoded = network.encode(pad(sources))
    return beam_search(network.decoder("a"), encoded, [BOS, 9], options, SearchRules(), limits)


def forced(network, source, tokens):
    decoder, encoded = network.decoder("a"), network.encode(pad([source]))
    states = decoder(pad([[BOS, 9, *tokens]]), encoded)[:, 1:]
    scores = decoder.head.log_probs(states, decoder.head.read(encoded.tokens, encoded.states))
    return scores[0].gather(1, torch.tensor([*tokens, EOS])[:, None]).sum().item()


def test_a_compiled_search_reports_what_the_torch_network_gives_its_outputs(networks):
    plain, fast = networks
    found = zip(SOURCES, search(fast, SOURCES), strict=True)
    ended = [(source, each) for source, listed in found for each in listed]
    assert len(ended) == 5 * len(SOURCES)
    ratios = [forced(plain, s, each.tokens) / each.log_probability for s, each in ended]
    assert np.abs(np.array(ratios) - 1).mean() < 0.004


def test_scores_are_the_same_to_the_bit_in_any_batch_on_any_threads(networks):
    _, fast = networks
    with threads(1):
        together = search(fast, SOURCES)
    with threads(3):
        assert together == [search(fast, [source])[0] for source in SOURCES]


def test_starter_writes_the_same_in_any_batch(compiled):
    flags = ["decode", "-m", "starter", "--precision", "int8", "--nbest", "2"]
    assert (
        ncls(*flags, stdin=RECORDS).records
        == ncls(*flags, "--batch-size", 1, stdin=RECORDS).records
    )


@pytest.mark.parametrize("command", ["decode -m starter", "summarize --translator starter"])
def test_int8_runs_on_the_kernels_alone(compiled, monkeypatch, command):
    for owner, name in [
        (F, "linear"),
        (Int8Linear, "forward"),
        (CompiledLinear, "forward"),
        (transformer, "attend"),
        (OutputHead, "log_probs"),
    ]:
        monkeypatch.setattr(owner, name, None)
    assert all(ncls(*command.split(), "--precision", "int8", stdin=RECORDS[:1]).outputs)


def test_summarize_chooses_int8_only_with_vnni(library, monkeypatch):
    kernel, calls = library.ncls_shortlist, []
    monkeypatch.setattr(library, "ncls_shortlist", lambda *given: calls.append(kernel(*given)))
    ncls("summarize", "-n", 1, "--translator", "starter", "--device", "cpu", stdin=RECORDS[:1])
    assert bool(calls) == (libraries.chosen_set() not in ("avx512", "avx2"))


def test_the_path_in_use_is_told_and_can_be_chosen(compiled, monkeypatch):
    fastest = next(filter(libraries.load, libraries.INSTRUCTION_SETS))
    for named, told in (("", fastest), ("avx2", "avx2"), ("torch", "torch")):
        monkeypatch.setenv("NCLS_KERNELS", named)
        assert ncls("--kernels").stdout.split(":")[0] == told
    monkeypatch.setenv("NCLS_KERNELS", "neon")
    assert "can only run: " + fastest in ncls("--kernels", status=2).stderr


def test_a_build_is_found_under_a_newer_pythons_suffix(compiled, monkeypatch):
    shutil.copy(libraries.load("avx2")._name, "libavx2.abi3-x86_64-linux-gnu.so")
    monkeypatch.setenv("NCLS_KERNEL_FOLDER", str(Path.cwd()))
    assert libraries.load.__wrapped__("avx2") and not libraries.load.__wrapped__("avx512")

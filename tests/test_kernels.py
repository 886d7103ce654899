"""Each compiled kernel against torch, in every instruction set that this processor has."""

import math
import os
import platform
import shutil
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from conftest import ncls
from torch import nn
from torch.nn import functional as F

from ncls_cli.engines.compiled import library as libraries
from ncls_cli.engines.compiled.attention import Attention, spans_of
from ncls_cli.engines.compiled.engine import CompiledEngine
from ncls_cli.engines.compiled.head import CompiledHead
from ncls_cli.engines.compiled.layers import LayerReader
from ncls_cli.engines.compiled.linear import Int8Linear, LayerNorm
from ncls_cli.engines.torch_engine import TorchEngine
from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.positions import rotate, rotations
from ncls_cli.model.storage import weights_bytes
from ncls_cli.model.transformer import Transformer
from ncls_cli.model.weights import StoredArray, WeightsFile
from ncls_cli.search.beam import beam_search, score_outputs
from ncls_cli.search.decoding import Bans
from ncls_cli.search.options import SearchOptions, SearchRules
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


def threads(count):
    return mock.patch.dict(os.environ, OMP_NUM_THREADS=str(count))


def compiled_linear(library, weight, bias=None, **fused):
    """The kernel, from tensors to a tensor."""
    for name, part in fused.items():
        if isinstance(part, nn.LayerNorm):
            fused[name] = LayerNorm(part.weight.numpy(), part.bias.numpy())
    bias = None if bias is None else bias.numpy()
    layer = Int8Linear(library, StoredArray(weight.numpy()), bias, **fused)
    return lambda *tensors: torch.from_numpy(layer(*(each.numpy() for each in tensors)))


def stored(weights, dtype=torch.float32):
    Path("weights").write_bytes(weights_bytes(weights, dtype))
    return WeightsFile(Path("weights"))


def unwritten(memory):
    """A kernel that read what it had not written would give NaN."""
    memory.fill(math.nan)
    return memory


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
    assert compiled_linear(library, weight, bias)(states).equal(F.linear(states, weight, bias))


@pytest.mark.parametrize("pattern", [[1, 1], [-1, -1], [1, -1], [1, 0], [63.5, 63.5], [0.3, 0.7]])
def test_the_largest_bytes_do_not_overflow(library, pattern):
    weight, states = torch.tensor(pattern).float().repeat(3, 4096), torch.full((9, 8192), 255.0)
    states[:, 0] = 0
    found, expected = compiled_linear(library, weight)(states), F.linear(states, weight)
    # Without VNNI, four equal weights are 31.5 steps each, and so are rounded by 1 part in 63.
    torch.testing.assert_close(found, expected, rtol=0.016, atol=1)


def test_rows_of_any_scale_are_close_and_do_not_disturb_each_other(library):
    weight, bias = torch.randn(70, 96), torch.randn(70) * 1e-20
    weight[3] = 0
    states = torch.randn(7, 96) * torch.tensor([1e-15, 1e-4, 1, 1e4, 1e15, 0, 0])[:, None]
    states[6] = 5
    layer, expected = compiled_linear(library, weight, bias), F.linear(states, weight, bias)
    assert ((layer(states) - expected).norm(dim=1) <= 0.02 * expected.norm(dim=1)).all()
    assert layer(states).equal(torch.cat([layer(row[None]) for row in states]))


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_what_is_not_finite_is_not_hidden(library, bad):
    weight, states = torch.randn(40, 70), torch.randn(6, 70)
    weight[33, 69] = states[2, 17] = bad
    found = compiled_linear(library, weight, activation="relu")(states)
    assert found.isfinite().equal(F.linear(states, weight).isfinite())


@pytest.mark.parametrize("activation", [None, "relu", "gelu", "silu"])
@pytest.mark.parametrize("outputs", [37, 64])
def test_activation_residual_and_closing_norm_equal_torch(library, activation, outputs):
    weight, bias = exact_weights(outputs, 21) / 4096, torch.randn(outputs)
    bias[:4] = torch.tensor([-1e4, -90, 90, 1e4])
    states, residual = whole_numbers(300, 21, -128, 127), torch.randn(300, outputs)
    layer = partial(compiled_linear, library, weight, bias, activation=activation)
    norm = random_norm(outputs)
    expected = getattr(F, activation or "", lambda same: same)(F.linear(states, weight, bias))
    torch.testing.assert_close(layer()(states), expected)
    with threads(3):
        found = layer(adds=True, after=norm)(states, residual.clone())
    torch.testing.assert_close(found, norm(expected + residual))


@pytest.mark.parametrize("width", [2, 19, 64])
def test_an_opening_norm_equals_torch(library, width):
    norm = random_norm(width)
    layer = compiled_linear(library, torch.eye(width), before=norm)
    states = torch.randn(9, width) * 5 + 100
    expected = norm(states)
    half_a_step = (expected.amax(1, True) - expected.amin(1, True)) / 510
    assert ((layer(states) - expected).abs() <= half_a_step + 1e-4).all()


def plain_attention(query, key, value, heads):
    parts = (each.unflatten(1, (heads, -1)).transpose(0, 1) for each in (query, key, value))
    return F.scaled_dot_product_attention(*parts).transpose(0, 1).flatten(1)


@pytest.mark.parametrize(("heads", "head_width"), [(1, 2), (3, 5), (2, 24), (2, 64), (1, 112)])
@pytest.mark.parametrize("scale", [1, 300])
def test_attention_equals_torch(library, heads, head_width, scale):
    width, lengths = heads * head_width, [1, 15, 16, 17, 3, 50, 131]
    projected = (torch.randn(sum(lengths), 3 * width) * scale).half().float()
    attention, spans = Attention(library, width, heads), spans_of(np.array(lengths))
    memory = unwritten(attention.memory_for(spans))
    with threads(3):
        attention.remember(projected.numpy(), spans, memory)
        found = torch.from_numpy(attention.attend(projected.numpy(), spans, memory))
    texts = projected.double().split(lengths)
    expected = torch.cat([plain_attention(*text.chunk(3, dim=1), heads) for text in texts])
    torch.testing.assert_close(found, expected.float(), rtol=1e-3, atol=1e-4 * scale**1.5)


def test_keys_and_values_too_large_for_float16_are_clipped(library):
    attention, spans = Attention(library, 4, 1), spans_of(np.array([2]))
    projected, memory = np.full((2, 12), 1e6, np.float32), attention.memory_for(spans)
    attention.remember(projected, spans, memory)
    assert (attention.attend(projected, spans, memory) == 65504).all()


def test_the_weights_of_one_head_equal_torch(library):
    attention, lengths = Attention(library, 38, 1), [33, 2]
    keys, queries = torch.randn(35, 38).half().float(), torch.randn(10, 38)
    spans = spans_of(np.array(lengths))
    attention.remember(keys.numpy(), spans, memory := attention.memory_for(spans))
    spans["first_query"], spans["queries"] = [0, 5], 5
    found = torch.from_numpy(attention.weigh(queries.numpy(), spans, memory))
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
    Attention(library, 3 * head_width, 3).rotate(projected.numpy(), turns.numpy(), positions)
    torch.testing.assert_close(heads, expected)


@pytest.mark.parametrize(("heads", "head_width"), [(1, 2), (3, 5), (2, 64), (1, 88)])
def test_attending_to_ancestors_equals_torch(library, heads, head_width):
    width, rows, steps = heads * head_width, 5, 19
    attention = Attention(library, width, heads)
    slots = unwritten(attention.allocate(rows * steps))
    projected, ancestry = (torch.randn(rows * steps, 3 * width) * 3).half().float(), None
    for new in np.arange(rows * steps, dtype=np.int32).reshape(steps, rows, 1):
        parents = torch.randint(rows, (rows,)).numpy()
        ancestry = new if ancestry is None else np.hstack([ancestry[parents], new])
        with threads(2):
            found = attention.attend_to_ancestors(projected[new[:, 0]].numpy(), ancestry, slots)
        for row, line in zip(torch.from_numpy(found), ancestry, strict=True):
            queries, keys, values = projected[line].chunk(3, dim=1)
            expected = plain_attention(queries[-1:], keys, values, heads)[0]
            torch.testing.assert_close(row, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("size", [7, 256, 257, 2001])
@pytest.mark.parametrize("renormalize", [False, True])
@pytest.mark.parametrize("scale", [1, 1e4])
def test_the_shortlist_is_the_best_of_torchs_log_probabilities(library, size, renormalize, scale):
    config = NetworkConfig(24, 1, 24, 1, 1, size, {"a": size}, output_bias=True)
    halves = exact_weights(size // 2, 24) / 32
    embedding = torch.cat([halves, -halves, torch.zeros(size % 2, 24)])  # centring changes nothing
    bias, states = torch.randn(size), whole_numbers(87 * 3, 24, -128, 127) * scale / 128
    reader = LayerReader(config, stored({"a.output_bias": bias}), library)
    head = CompiledHead(reader, "a", StoredArray(embedding.half().numpy()), None, None)
    expected = F.linear(states, embedding, bias).view(87, 3, size).log_softmax(2)
    always, by_beam = [0, EOS] if renormalize else [0], expected.topk(3).indices
    watched = torch.cat([by_beam[:, :, :1], torch.randint(size, (87, 3, 2))], dim=2)
    allowed = expected.scatter(2, by_beam[:, :, ::2], -math.inf)
    allowed[:, :, always] = -math.inf
    by_beam[:, :, 1] = -1
    if renormalize:
        expected = allowed = allowed.log_softmax(2)
    bans = Bans(np.array(always), by_beam.numpy(), renormalize)
    shortlist = partial(head.best_tokens, states.numpy(), None, None, bans, 9, watched.numpy())

    log_probs, tokens, watched_log_probs = map(torch.from_numpy, shortlist())
    best, close = allowed.topk(min(9, size)).values, {"rtol": 1e-5, "atol": 2e-5 * scale}
    torch.testing.assert_close(log_probs, best, **close)
    torch.testing.assert_close(watched_log_probs, expected.gather(2, watched), **close)
    listed = best.isfinite()
    torch.testing.assert_close(allowed.gather(2, tokens)[listed], best[listed], **close)
    with threads(3):
        assert all(map(np.array_equal, (log_probs, tokens, watched_log_probs), shortlist()))


@pytest.mark.parametrize("dtype", [torch.float16, torch.int8])
@pytest.mark.parametrize("width", [18, 64])
def test_the_listed_tokens_are_scored_without_the_error_of_int8(library, dtype, width):
    config, norm = NetworkConfig(width, 1, 8, 1, 1, 500, {"a": 500}), random_norm(width)
    weights = stored({"a.embedding.weight": torch.randn(500, width) + 1}, dtype)
    reader = LayerReader(config, weights, library)
    embedding, states = reader.embedding("a", 500), torch.randn(20, width)
    head = CompiledHead(
        reader, "a", embedding, LayerNorm(norm.weight.numpy(), norm.bias.numpy()), None
    )
    expected = F.linear(norm(states), torch.from_numpy(embedding.floats())).log_softmax(1)
    bans = Bans(np.empty(0, int), np.empty((20, 1, 0), int), False)
    watched = expected.argmax(1).numpy()[:, None, None]
    found = head.best_tokens(states.numpy(), None, None, bans, 2, watched)
    log_probs, tokens, watched_log_probs = (torch.from_numpy(each[:, 0]) for each in found)
    errors = log_probs - expected.gather(1, tokens)
    assert (errors - errors[:, :1]).abs().max() < 1e-4  # the unlisted ones shift them all alike
    assert errors.abs().max() < 0.02 and (log_probs.diff() <= 0).all()
    assert watched_log_probs.equal(log_probs[:, :1])
    banned = Bans(np.empty(0, int), watched, False)
    *_, unlisted = head.best_tokens(states.numpy(), None, None, banned, 2, watched)
    assert unlisted[:, 0] == pytest.approx(watched_log_probs.numpy(), abs=0.01)


NETWORKS = {
    "paper": {},
    "starter": {"rotary": True, "copy": True},
    "bart": {"pre_norm": False, "embedding_norm": True, "activation": "gelu"}
    | {"learned_positions": 400, "output_bias": True, "scale_embedding": False},
}
SOURCES = [[*range(4, 4 + length), EOS] for length in (20, 1, 290, 7, 33)]


@pytest.fixture(params=NETWORKS)
def engines(library, request):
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
    return TorchEngine(network), CompiledEngine(config, stored(network.weights()), library)


def search(engine, sources):
    options = SearchOptions(beam=5, no_repeat_ngram=2)
    limits = [min(30, len(source) + 5) for source in sources]  # so that they finish apart
    return beam_search(engine.start(sources, "a"), [BOS, 9], limits, options, SearchRules())


def forced(engine, sources, outputs):
    return np.array(score_outputs(engine.start(sources, "a"), [BOS, 9], outputs))


def test_a_compiled_search_reports_what_the_torch_network_gives_its_outputs(engines):
    plain, fast = engines
    ended = [each for listed in search(fast, SOURCES) for each in listed]
    sources, outputs = [each for each in SOURCES for _ in range(5)], [e.tokens for e in ended]
    reported = np.array([each.log_probability for each in ended])
    assert np.abs(forced(plain, sources, outputs) / reported - 1).mean() < 0.004
    # A search bans tokens, so others are listed, and add their exact logits to the softmax's total.
    assert forced(fast, sources, outputs) == pytest.approx(reported, rel=1e-3)


@pytest.mark.parametrize("engines", ["starter"], indirect=True)
def test_both_engines_read_the_same_lexicon(engines):
    plain, fast = (engine.lexicon(SOURCES[2], "a") for engine in engines)
    assert plain.tolist() == fast.tolist()
    assert 0.4 < (plain < 0).mean() < 0.6  # half of the random strengths are 0


def test_scores_are_the_same_to_the_bit_in_any_batch_on_any_threads(engines):
    _, fast = engines
    with threads(1):
        together = search(fast, SOURCES)
    with threads(3):
        assert together == [search(fast, [source])[0] for source in SOURCES]


@pytest.mark.parametrize("command", ["decode -m", "translate -m", "summarize -n 1 --translator"])
def test_every_command_chooses_the_kernels_on_a_cpu(library, monkeypatch, command):
    kernel, calls = library.ncls_shortlist, []
    monkeypatch.setattr(library, "ncls_shortlist", lambda *given: calls.append(kernel(*given)))
    monkeypatch.setattr(Transformer, "encode", None)
    ncls(*command.split(), "starter", "--device", "cpu", stdin=[{"document": "It rained."}])
    assert calls


def test_the_path_in_use_is_told_and_can_be_chosen(compiled, monkeypatch):
    fastest, *_ = usable = list(filter(libraries.load, libraries.INSTRUCTION_SETS))
    for named, told in (("", fastest), (usable[-1], usable[-1]), ("torch", "torch")):
        monkeypatch.setenv("NCLS_KERNELS", named)
        assert ncls("--kernels").stdout.split(":")[0] == told
    monkeypatch.setenv("NCLS_KERNELS", "avx2" if fastest == "neon" else "neon")
    assert "can only run: " + fastest in ncls("--kernels", status=2).stderr


def test_a_build_is_found_under_a_newer_pythons_suffix(compiled, monkeypatch):
    name = libraries.chosen_set()
    shutil.copy(libraries.load(name)._name, f"lib{name}.abi3-linux-gnu.so")
    monkeypatch.setenv("NCLS_KERNEL_FOLDER", str(Path.cwd()))
    assert list(filter(libraries.load.__wrapped__, libraries.INSTRUCTION_SETS)) == [name]

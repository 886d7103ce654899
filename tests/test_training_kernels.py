"""The compiled training kernels, against torch in fp32."""

import numpy as np
import pytest
import torch
from conftest import digit_records, ncls
from torch import nn
from torch.nn import functional as F

from ncls_cli.engines.compiled.library import load
from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.operations import NO_DROPOUT, Dropout
from ncls_cli.model.positions import rotate, rotations
from ncls_cli.model.transformer import Transformer, merge_heads, pad, split_heads
from ncls_cli.training import updates
from ncls_cli.training.batches import Batch, Target
from ncls_cli.training.fused import library, operations
from ncls_cli.training.fused.network import can_fuse, fused_losses
from ncls_cli.training.updates import task_losses


@pytest.fixture(autouse=True, params=["amx", "avx512_vnni", "avx2"])
def each_build(request, monkeypatch):
    if not load(request.param):
        pytest.skip(f"needs {request.param}")
    monkeypatch.setenv("NCLS_KERNELS", request.param)
    torch.manual_seed(0)


def assert_near(ours, theirs, share=0.02):
    """bf16 is right to 0.4%, and a wrong row or column would be far beyond this."""
    assert ours.shape == theirs.shape
    assert (ours.float() - theirs.float()).abs().max() <= share * theirs.abs().max() + 1e-6


def assert_same_gradients(ours, theirs, leaves):
    assert_near(ours, theirs)
    grad = torch.randn_like(ours)
    found = torch.autograd.grad(ours, leaves, grad)
    for one, other in zip(found, torch.autograd.grad(theirs, leaves, grad), strict=True):
        assert_near(one, other)


@pytest.mark.parametrize("before", ["nothing", "norm", "relu"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("rows", "inputs", "outputs"), [(1, 32, 1), (33, 64, 47), (256, 96, 256), (531, 288, 600)]
)
def test_a_projection_equals_torchs(before, dtype, rows, inputs, outputs):
    linear, norm = nn.Linear(inputs, outputs), nn.LayerNorm(inputs)
    nn.init.normal_(norm.weight)
    nn.init.normal_(norm.bias)
    states = (torch.randn(rows, inputs) * 3 + 1).to(dtype).requires_grad_()
    leaves = [states, *linear.parameters(), *(norm.parameters() if before == "norm" else ())]
    options = {"norm": norm if before == "norm" else None, "rectifies": before == "relu"}
    prepare = {"nothing": nn.Identity(), "norm": norm, "relu": F.relu}[before]
    ours = operations.project(states, linear, **options)
    assert_same_gradients(ours, linear(prepare(states.float())), leaves)
    residual = torch.randn(rows, outputs, requires_grad=True)
    ours = operations.project(states, linear, residual=residual, **options)
    assert ours.dtype == torch.float32
    assert_same_gradients(ours, residual + linear(prepare(states.float())), [*leaves, residual])


def test_rows_of_any_size_keep_their_precision_and_do_not_overflow():
    linear = nn.Linear(2048, 40, bias=False)
    nn.init.ones_(
        linear.weight
    )  # each row is then parallel to each weight, which is the worst case
    sizes = torch.tensor([0, 1e-12, 1e-3, 1, -1, 1e12])
    ours = operations.project(sizes[:, None].repeat(1, 2048), linear)
    torch.testing.assert_close(
        ours.float(), 2048 * sizes[:, None].expand(-1, 40), rtol=0.01, atol=0
    )


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_what_is_not_finite_stays_so_in_its_own_row(value):
    states = torch.randn(3, 64)
    states[1, 5] = value
    outputs = operations.project(states, nn.Linear(64, 32))
    assert outputs.isfinite().sum(dim=1).tolist() == [32, 0, 32]


@pytest.mark.parametrize("width", [16, 48, 64])
@pytest.mark.parametrize("length", [1, 17, 32, 70])
@pytest.mark.parametrize("kind", ["padded", "causal", "cross"])
def test_attention_equals_torchs(kind, length, width):
    lengths = torch.tensor([length, 1, (length + 1) // 2])
    if kind == "cross":
        projected = [torch.randn(3, 37, 2 * width), torch.randn(3, length, 4 * width)]
    else:
        projected = [torch.randn(3, length, 6 * width)]
    projected = [each.bfloat16().requires_grad_() for each in projected]
    query, key, value = (
        part
        for each in projected
        for part in split_heads(each.float(), each.size(2) // width // 2, 2)
    )
    rotation = None if kind == "cross" else rotations(0, length, width, query.device)
    if rotation is not None:
        query, key = rotate(query, rotation), rotate(key, rotation)
    if kind == "causal":
        attention = operations.Attention(2, None, causal=True, rotation=rotation)
        theirs = F.scaled_dot_product_attention(query, key, value, is_causal=True)
    else:
        attention = operations.Attention(2, lengths, rotation=rotation)
        mask = (torch.arange(length) < lengths[:, None])[:, None, None]
        theirs = F.scaled_dot_product_attention(query, key, value, mask)
    assert_same_gradients(operations.attend(attention, *projected), merge_heads(theirs), projected)


def random_network(**options):
    sizes = {"source_size": 90, "decoders": {"one": 301}}
    network = Transformer(NetworkConfig(64, 2, 96, 2, 2, **sizes, **options))
    for name, weight in network.named_parameters():
        mean = 1.0 if name.endswith("norm.weight") else 0.0
        nn.init.normal_(weight, mean, 0.08)
    if copier := network.decoder("one").head.copier:
        copier.tokens.random_(301)
        copier.strengths.uniform_(0, 0.3)
    return network


def random_batch(sampled):
    rng = np.random.default_rng(0)
    source = pad([rng.integers(4, 90, length).tolist() for length in (40, 3, 33, 21)])
    targets = {}
    for name, lengths in {"first": (9, 35, 1, 20), "second": (4, 4, 4, 4)}.items():
        inputs = pad([rng.integers(4, 301, length).tolist() for length in lengths])
        places = inputs.flatten().nonzero()[:, 0]
        sample = (torch.rand(301) < 0.4) * 0.4 if sampled else None
        targets[name] = Target("one", inputs, places, torch.randint(301, places.shape), sample)
    return Batch(source, True, targets)


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rotary": True, "copy": True, "output_bias": True},
        {"pre_norm": False, "activation": "gelu", "learned_positions": 50, "embedding_norm": True},
        {"dropout": 0.2, "activation": "silu", "copy": True},
    ],
    ids=["plain", "as starter", "as bart", "dropout"],
)
def test_a_networks_losses_and_gradients_equal_torchs(monkeypatch, options, sampled):
    monkeypatch.setattr(operations, "_CHUNK_LOGITS", 5000)
    network, batch = random_network(**options), random_batch(sampled)
    assert can_fuse(network.config)
    trained = {name: p for name, p in network.named_parameters() if p.requires_grad}

    def run(find_losses):
        rate = network.config.dropout
        dropout = Dropout(rate, [1], network.device) if rate else NO_DROPOUT
        losses = find_losses(network, batch, 0.1, dropout)
        total = losses["first"][0] + 0.3 * losses["second"][0]
        gradients = torch.autograd.grad(total, list(trained.values()))
        return torch.tensor([[each.item() for each in pair] for pair in losses.values()]), gradients

    (our_losses, ours), (their_losses, theirs) = run(fused_losses), run(task_losses)
    torch.testing.assert_close(our_losses, their_losses, rtol=3e-3, atol=0)
    for name, one, other in zip(trained, ours, theirs, strict=True):
        one, other = one.to_dense(), other.to_dense()
        # Rounding switches a few ReLUs. The bias of the copier's keys has no gradient at all.
        assert (one - other).norm() <= 0.08 * other.norm() + 1e-2, name


def test_other_widths_are_left_to_torch():
    def config(width, heads, feed_forward):
        return NetworkConfig(width, heads, feed_forward, 1, 1, 10, {"one": 10})

    assert can_fuse(config(96, 2, 32))
    assert not any(can_fuse(config(*sizes)) for sizes in [(48, 1, 32), (96, 4, 32), (96, 2, 40)])


def test_naming_other_kernels_turns_these_off(monkeypatch):
    monkeypatch.setenv("NCLS_KERNELS", "torch")
    assert not library.is_available()


def test_train_learns_on_the_kernels_as_it_does_on_torch(monkeypatch):
    calls = []
    monkeypatch.setattr(updates, "fused_losses", lambda *a: calls.append(1) or fused_losses(*a))
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)  # so that each worker has one

    def losses(precision):
        flags = f"--preset tiny --precision {precision} --device cpu --copy --steps 30 --overwrite"
        settings = "--set width=64 --set heads=2 --set dropout=0 --set log_every=10"
        result = ncls("train", *flags.split(), *settings.split(), stdin=digit_records(120, seed=1))
        return [record["loss"] for record in result.records if record["event"] == "train"]

    ours, made = losses("auto"), len(calls)
    theirs = losses("fp32")
    assert len(calls) == made >= 30
    assert ours[-1] < 0.9 * ours[0] and ours == pytest.approx(theirs, rel=0.03)

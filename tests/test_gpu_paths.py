"""What only a GPU would bring about, forced on whatever device is at hand."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from conftest import EN2ZH, ncls, read, write
from torch.nn import functional as F
from training import DIGITS, TINY, load_folder

from ncls_cli.backends.names import STARTER_FOLDER
from ncls_cli.engines import torch_engine
from ncls_cli.engines.memory import gpu_batch_size
from ncls_cli.model import operations
from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.positions import rotate, rotations
from ncls_cli.model.transformer import Encoder, Transformer, pad
from ncls_cli.training import ranks, updates
from ncls_cli.training.optimizers import Muon
from ncls_cli.training.settings import Settings
from ncls_cli.workers import Workers

RECORDS = read(EN2ZH)[:7]
DECODE = ["decode", "-m", "starter", "--precision", "fp32", "--beam", "2"]


def run_out(*_, **__):
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


def test_a_batch_that_does_not_fit_is_halved_until_it_does(monkeypatch):
    expected, encode, sizes = ncls(*DECODE, stdin=RECORDS).outputs, Transformer.encode, []

    def at_most_two(network, tokens):
        sizes.append(len(tokens))
        return encode(network, tokens) if len(tokens) <= 2 else run_out()

    monkeypatch.setattr(Transformer, "encode", at_most_two)
    assert ncls(*DECODE, "--batch-size", 7, stdin=RECORDS).outputs == expected
    assert sizes == [7, 3, 1, 2, 4, 2, 2]


@pytest.mark.parametrize(
    ("owner", "name", "advice"),
    [(Transformer, "encode", "a smaller --beam"), (Transformer, "to", "--device cpu")],
)
def test_running_out_of_memory_for_good_is_one_line(monkeypatch, owner, name, advice):
    monkeypatch.setattr(owner, name, run_out)
    (line,) = ncls(*DECODE, stdin=RECORDS, status=1).stderr.splitlines()
    assert "ran out of memory" in line and advice in line


def test_training_that_runs_out_of_memory_says_what_would_fit(monkeypatch):
    monkeypatch.setattr(Encoder, "forward", run_out)
    stderr = ncls(*TINY, "--batch-tokens", 600, stdin=DIGITS, status=1).stderr
    assert "try --batch-tokens 300 --set accumulate=2" in stderr.splitlines()[-1]


def test_a_gpus_batch_follows_its_memory_and_the_models_size(monkeypatch):
    def config(width):
        return NetworkConfig(width, 8, 4 * width, 6, 6, 50_000, {"a": 50_000})

    def batch(width, gigabytes, beam=4):
        return gpu_batch_size(config(width), beam, 128, gigabytes * 2**30)

    assert 1 == batch(1024, 0) < batch(1024, 4, beam=40) < batch(1024, 4) < batch(512, 4)
    assert batch(512, 4) < batch(512, 16) < batch(512, 80) == batch(512, 140)
    network = SimpleNamespace(config=config(1024), device=torch.device("cuda"))
    monkeypatch.setattr(torch_engine, "describe_arithmetic", lambda _: "fp32 on cuda")
    monkeypatch.setattr(torch_engine, "free_bytes", lambda _: 4 * 2**30)
    assert torch_engine.TorchEngine(network).batch_size(4, 128) == batch(1024, 4)


def test_a_step_brings_only_its_shortlist_back_from_the_device(monkeypatch):
    to_host, shortlist, sizes, steps = torch.Tensor.cpu, torch_engine.best_continuations, [], []
    monkeypatch.setattr(torch.Tensor, "cpu", lambda own: sizes.append(own.numel()) or to_host(own))
    monkeypatch.setattr(
        torch_engine, "best_continuations", lambda *a: steps.append(1) or shortlist(*a)
    )
    ncls(*DECODE, stdin=RECORDS[:1])
    assert len(sizes) == len(steps) > 1 and max(sizes) < 50


def test_int8_takes_the_cpu_unless_a_gpu_was_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr("ncls_cli.engines.selection._has_a_gpu", lambda: True)
    int8 = ["decode", "-m", "starter", "--precision", "int8"]
    assert all(ncls(*int8, stdin=RECORDS[:1]).outputs)
    assert "--device cpu" in ncls(*int8, "--device", "cuda", stdin=RECORDS[:1], status=2).stderr


@pytest.mark.parametrize("padded", [False, True])
def test_attention_gets_a_mask_only_for_padding(device, monkeypatch, padded):
    network, calls, fused = load_folder(STARTER_FOLDER).network, [], F.scaled_dot_product_attention
    network.requires_grad_(False).to(device)
    monkeypatch.setattr(
        F, "scaled_dot_product_attention", lambda *a, **k: calls.append(k) or fused(*a, **k)
    )
    source = pad([[50, 60, 70, 3], [80, 90, 3] if padded else [80, 90, 40, 3]]).to(device)
    network.decoders[0](source[:, :3], network.encode(source))
    causal = [call for call in calls if call == {"is_causal": True}]
    assert len(causal) == network.config.decoder_layers < len(calls)
    assert {call["attn_mask"] is not None for call in calls if "attn_mask" in call} == {padded}


@pytest.mark.parametrize("mask", [None, "causal"])
def test_attention_without_a_mask_equals_attention_with_one(device, mask):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 2, 5, 8, device=device)
    explicit = torch.ones(5, 5, dtype=torch.bool, device=device).tril(0 if mask else 5)
    expected = F.scaled_dot_product_attention(query, key, value, explicit)
    for own in (query, query.clone().requires_grad_()):  # a CPU trains by another route
        torch.testing.assert_close(operations.attend(own, key, value, mask), expected)


def test_log_probabilities_are_fp32_in_a_bf16_network(device):
    head = load_folder(STARTER_FOLDER).network.decoders[0].head.to(device, torch.bfloat16)
    states = torch.randn(1, 4, head.embedding.embedding_dim).to(device, torch.bfloat16)
    with torch.no_grad():
        found = head.log_probs(states, head.read(pad([[50, 60, 70, 3]]).to(device), states))
    assert not found.equal(found.bfloat16().float())
    torch.testing.assert_close(found.exp().sum(dim=2), torch.ones(1, 4, device=device))


def test_ranks_sum_gradients_while_the_backward_pass_goes_on(monkeypatch):
    """One process poses as the first of two ranks, and notes when each bucket is sent."""
    sent, grad, backward = [], torch.autograd.grad, []

    def noting(*arguments, **options):
        backward.append(True)
        found = grad(*arguments, **options)
        backward.pop()
        return found

    def start_reducing(_, tensor, **options):
        sent.extend([bool(backward)] * ("group" in options))
        return lambda: None

    monkeypatch.setattr(torch.autograd, "grad", noting)
    monkeypatch.setattr(ranks, "_BUCKET_BYTES", 20_000)
    monkeypatch.setattr(ranks.Ranks, "start_reducing", start_reducing)
    monkeypatch.setattr(ranks.Ranks, "copy_from_leader", lambda *_: None)
    monkeypatch.setattr(ranks, "Ranks", lambda device, real=ranks.Ranks: real(device, 0, 2))
    monkeypatch.setattr(updates, "torch_workers", lambda *_: Workers(1, 1))
    ncls(*TINY, write(Path("data.jsonl"), DIGITS), "--steps", 1)
    assert sum(sent) >= len(sent) - 1 > 5


def test_muon_moves_matrices_together_as_it_moves_each_alone(device):
    torch.manual_seed(0)
    start, gradients = (
        torch.randn(3, 40, 16, device=device),
        torch.randn(2, 3, 40, 16, device=device),
    )
    results = []
    for together in (False, True):
        matrices = [matrix.clone() for matrix in start]
        muon = Muon(matrices, Settings(weight_decay=0.5), torch.float32, Workers(1, 1))
        for matrix in matrices:
            muon.state[matrix]["momentum"] = torch.zeros_like(matrix)
        for step in gradients:
            for matrix, gradient in zip(matrices, step, strict=True):
                matrix.grad = gradient.clone()
                if not together:
                    muon._move(0.1, matrix)
            if together:
                muon._move_together(0.1, matrices)
        results.append(torch.stack(matrices))
    assert not results[0].allclose(start, atol=0.01)
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_a_compiler_is_given_the_same_rotation_in_real_numbers(device, monkeypatch):
    heads, turns = torch.randn(2, 3, 5, 8, device=device), rotations(4, 5, 8, device)
    expected = rotate(heads, turns)
    monkeypatch.setattr(torch.compiler, "is_compiling", lambda: True)
    monkeypatch.setattr(torch, "view_as_complex", None)
    torch.testing.assert_close(rotate(heads, turns), expected)

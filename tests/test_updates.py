"""The arithmetic of training: losses, batches, updates and schedules."""

import numpy as np
import pytest
import torch
from conftest import digit_records, write
from torch.nn import functional as F

from ncls_cli.errors import NclsError
from ncls_cli.training import loss
from ncls_cli.training.batches import BatchStream, make_batch, plan_batches
from ncls_cli.training.optimizers import learning_rate, orthogonalize
from ncls_cli.training.plan import Inputs, make_plan
from ncls_cli.training.presets import resolve_settings
from ncls_cli.training.startup import open_run
from ncls_cli.training.updates import accumulate_gradients


@pytest.fixture
def new_run(tmp_path, device):
    def build(mode, **flags):
        data = [str(write(tmp_path / "data.jsonl", digit_records(200, seed=1)))]
        flags |= {"mode": mode, "source_unit": "word", "target_unit": "char"}
        _, settings = resolve_settings(None, flags, "tiny")
        plan = make_plan(settings, Inputs(data, mt_data=data if mode == "cls+mt" else ()))
        with open_run(settings, plan, tmp_path / "model", device, torch.float32) as run:
            for weight in run.updater.model.network.weights().values():
                weight.add_(torch.randn_like(weight), alpha=0.05)  # no zeros to hide behind
            return run

    return build


def gradients(network, batches, weights):
    network.zero_grad()
    losses = accumulate_gradients(network, batches, weights, 0.1, torch.float32)
    return losses, torch.cat(
        [
            (torch.zeros_like(p) if p.grad is None else p.grad).flatten()
            for p in network.parameters()
        ]
    )


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 1e-5), (True, 2e-2)])
def test_the_fused_loss_equals_torchs(device, monkeypatch, smoothing, bf16, tolerance):
    monkeypatch.setitem(loss._CHUNK_LOGITS, device.type, 500)
    torch.manual_seed(0)
    states = torch.randn(37, 16, device=device, requires_grad=True)
    weight = (torch.randn(50, 16, device=device) / 2).requires_grad_()
    bias = torch.randn(50, device=device) + 1
    labels = torch.randint(50, (37,), device=device)
    with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
        smoothed, plain = loss.cross_entropy(states, weight, bias, labels, smoothing)
    logits = states @ weight.T + bias
    expected = F.cross_entropy(logits, labels, label_smoothing=smoothing, reduction="sum")
    assert smoothed.item() == pytest.approx(expected.item(), rel=tolerance)
    assert plain.item() == pytest.approx(F.cross_entropy(logits, labels).item() * 37, rel=tolerance)
    ours, theirs = (
        torch.autograd.grad(3 * each, [states, weight]) for each in (smoothed, expected)
    )
    for mine, wanted in zip(ours, theirs, strict=True):
        assert (mine - wanted).norm() < tolerance * wanted.norm()


def test_cls_ms_sums_two_losses_from_one_encoder_pass(new_run):
    run = new_run("cls+ms")
    model, (stream,) = run.updater.model, run.updater.streams
    passes = []
    model.network.encoder.register_forward_hook(lambda *_: passes.append(1))
    assert set(run.updater.update(run.plan.group(0, 0.0), rate=0.0).losses) == {"cls", "ms"}
    assert len(passes) == 1

    def of(*names, weight=1.0):
        batch = make_batch(stream.dataset, np.arange(9), {n: model.config.tasks[n] for n in names})
        return gradients(model.network, [batch], {"cls": 1.0, "ms": weight})

    (both, summed), (cls, cls_only), (ms, ms_only) = of("cls", "ms"), of("cls"), of("ms")
    torch.testing.assert_close(dict(both), {**cls, **ms})
    torch.testing.assert_close(summed, cls_only + ms_only)
    torch.testing.assert_close(of("cls", "ms", weight=0.5)[1], cls_only + 0.5 * ms_only)


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_cls_mt_alternates_and_leaves_the_idle_decoder_untouched(new_run, optimizer):
    run = new_run("cls+mt", optimizer=optimizer, weight_decay=0.1)
    network = run.updater.model.network
    parts = {"encoder": network.encoder, **{name: network.decoder(name) for name in ("cls", "mt")}}

    def snapshot():
        return {n: torch.nn.utils.parameters_to_vector(p.parameters()) for n, p in parts.items()}

    for step, expected in enumerate(["cls", "mt", "cls", "mt"]):
        before = snapshot()
        assert list(run.updater.update(run.plan.group(step, 0.0), rate=0.01).losses) == [expected]
        changed = {name for name, now in snapshot().items() if not now.equal(before[name])}
        assert changed == {"encoder", expected}


def test_accumulated_batches_of_uneven_length_equal_one_large_batch(new_run):
    run = new_run("cls+ms")
    model, dataset = run.updater.model, run.updater.streams[0].dataset
    rows = np.argsort(dataset.source.lengths[:30])
    whole, parts = (
        gradients(
            model.network,
            [make_batch(dataset, part, model.config.tasks) for part in np.split(rows, cuts)],
            {"cls": 1.0, "ms": 1.0},
        )
        for cuts in ([], [3, 20])
    )
    torch.testing.assert_close(parts[1], whole[1])
    torch.testing.assert_close(dict(parts[0]), dict(whole[0]))


def test_an_update_takes_as_many_batches_as_it_accumulates(new_run):
    run = new_run("tncls", accumulate=3, batch_tokens=64)
    run.updater.update(["cls"], rate=0.01)
    assert run.updater.streams[0].taken == 3


def test_a_loss_that_is_not_finite_never_reaches_the_weights(new_run):
    run = new_run("tncls")
    weights = run.updater.model.network.weights()
    weights["decoders.0.norm.bias"][0] = torch.inf
    before = weights["encoder.norm.weight"].clone()
    with pytest.raises(NclsError, match="not finite"):
        run.updater.update(["cls"], rate=0.01)
    assert weights["encoder.norm.weight"].equal(before)


def test_an_epoch_has_each_row_once_in_batches_that_fit(new_run):
    run = new_run("cls+ms")
    dataset, tasks = run.updater.streams[0].dataset, run.updater.model.config.tasks
    plan = plan_batches(dataset, 50, np.random.default_rng(0))
    assert sorted(np.concatenate(plan)) == list(range(len(dataset)))
    stream = BatchStream(dataset, 50, seed=(1,))
    epochs = [[stream.take(tasks) for _ in plan] for _ in range(2)]
    for batch in epochs[0] + epochs[1]:
        assert max(batch.source.numel(), *(t.inputs.numel() for t in batch.targets.values())) <= 50
    assert sum(b.tokens for b in epochs[0]) == sum(b.tokens for b in epochs[1])
    assert [b.source.tolist() for b in epochs[0]] != [b.source.tolist() for b in epochs[1]]


@pytest.mark.parametrize("shape", [(16, 64), (64, 16)])
def test_orthogonalizing_approaches_the_polar_factor(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 1e-4
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    in_its_basis = left.T @ orthogonalize(matrix) @ right.T
    torch.testing.assert_close(in_its_basis, torch.eye(16), atol=0.35, rtol=0)
    assert orthogonalize(torch.zeros(shape)).eq(0).all()


@pytest.mark.parametrize("step", [1, 500, 16_000, 64_000, 999_999])
def test_the_papers_schedule_is_noam(step):
    _, settings = resolve_settings(None, {}, "paper-en2zh")
    expected = 512**-0.5 * min(step**-0.5, step * 16_000**-1.5)
    assert learning_rate(settings, step, step / 1e6) == pytest.approx(expected)


@pytest.mark.parametrize("preset", ["small", "paper-en2zh"])
def test_a_schedule_fits_itself_to_a_short_time_budget(preset):
    _, settings = resolve_settings(None, {"minutes": 1}, preset)
    rates = [learning_rate(settings, step + 1, step / 50) for step in range(50)]
    assert rates[0] < rates[5] == pytest.approx(settings.learning_rate)
    assert 0 < rates[-1] < 0.4 * settings.learning_rate

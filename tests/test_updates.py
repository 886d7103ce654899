"""The arithmetic of training: losses, batches, updates and schedules."""

import numpy as np
import pytest
import torch
from conftest import digit_records, write
from torch.nn import functional as F

from ncls_cli.errors import NclsError
from ncls_cli.model import cross_entropy as fused
from ncls_cli.model.operations import Dropout
from ncls_cli.training.batches import BatchStream, Selection, cut_into_batches
from ncls_cli.training.optimizers import learning_rate, orthogonalize
from ncls_cli.training.plan import Inputs, make_plan
from ncls_cli.training.presets import resolve_settings
from ncls_cli.training.ranks import Ranks
from ncls_cli.training.startup import Launch, open_run
from ncls_cli.training.updates import task_losses
from ncls_cli.workers import Workers


@pytest.fixture
def new_run(tmp_path, device):
    def build(mode, **flags):
        data = [str(write(tmp_path / "data.jsonl", digit_records(200, seed=1)))]
        flags |= {"mode": mode, "source_unit": "word", "target_unit": "char"}
        _, settings = resolve_settings(None, flags, lambda _: "tiny")
        plan = make_plan(settings, Inputs(data, mt_data=data if mode == "cls+mt" else ()))
        launch = Launch(tmp_path / "model", "fp32", Ranks(device))
        with open_run(settings, plan, launch) as run:
            for weight in run.updater.model.network.parameters():
                weight.data.add_(torch.randn_like(weight), alpha=0.05)  # no zeros to hide behind
            return run

    return build


def gradients(updater, batches):
    losses, network = updater.set_gradients(batches), updater.model.network
    return losses, torch.cat(
        [
            (torch.zeros_like(p) if p.grad is None else p.grad).flatten()
            for p in network.parameters()
        ]
    )


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 1e-5), (True, 2e-2)])
def test_the_fused_loss_equals_torchs(device, monkeypatch, smoothing, bf16, tolerance):
    monkeypatch.setitem(fused._CHUNK_LOGITS, device.type, 500)
    torch.manual_seed(0)
    states = torch.randn(800, 16, device=device, requires_grad=True)
    weight = (torch.randn(50, 16, device=device) / 2).requires_grad_()
    bias = torch.randn(50, device=device) + 1
    labels = torch.randint(50, (800,), device=device)
    tokens = torch.randint(50, (800, 6), device=device)
    values = torch.rand(800, 6, device=device, requires_grad=True)
    with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
        smoothed, plain = fused.cross_entropy(
            states, weight, bias, labels, smoothing, tokens, values
        )
    logits = (states @ weight.T + bias).scatter_add(1, tokens, values)
    expected = F.cross_entropy(logits, labels, label_smoothing=smoothing, reduction="sum")
    assert smoothed.item() == pytest.approx(expected.item(), rel=tolerance)
    assert plain.item() == pytest.approx(
        F.cross_entropy(logits, labels).item() * 800, rel=tolerance
    )
    ours, theirs = (
        torch.autograd.grad(3 * each, [states, weight, values]) for each in (smoothed, expected)
    )
    for mine, wanted in zip(ours, theirs, strict=True):
        assert (mine - wanted).norm() < tolerance * wanted.norm()


def test_the_fused_loss_survives_cudas_autocast_of_softmax(monkeypatch):
    softmax = torch.Tensor.softmax
    monkeypatch.setattr(
        torch.Tensor, "softmax", lambda self, dim, dtype=torch.float32: softmax(self, dim, dtype)
    )
    test_the_fused_loss_equals_torchs(torch.device("cpu"), monkeypatch, 0.1, True, 2e-2)


def test_cls_ms_sums_two_losses_from_one_encoder_pass(new_run):
    run = new_run("cls+ms")
    model, (stream,) = run.updater.model, run.updater.streams
    passes, run.updater.workers = [], Workers(1, 1)
    model.network.encoder.register_forward_hook(lambda *_: passes.append(1))
    assert set(run.updater.update(run.plan.group(0, 0.0), rate=0.0).losses) == {"cls", "ms"}
    assert len(passes) == 1

    def of(*names, weight=1.0):
        batch = Selection(stream.dataset, np.arange(9), {n: model.config.tasks[n] for n in names})
        run.updater._weights = {"cls": 1.0, "ms": weight}
        return gradients(run.updater, [batch])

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


@pytest.mark.parametrize("workers", [1, 4])
def test_uneven_batches_among_workers_equal_one_large_batch_by_plain_autograd(new_run, workers):
    updater = new_run("cls+ms", label_smoothing=0.0).updater
    network, tasks, dataset = (
        updater.model.network,
        updater.model.config.tasks,
        updater.streams[0].dataset,
    )
    rows = np.argsort(dataset.source.lengths[:30])
    whole = Selection(dataset, rows, tasks).made(network.device)
    losses = {
        name: total / len(whole.targets[name].labels)
        for name, (total, _) in task_losses(network, whole, 0.0).items()
    }
    expected = torch.autograd.grad(sum(losses.values()), list(network.parameters()))
    updater.workers = Workers(workers, workers)
    found = gradients(
        updater, [Selection(dataset, part, tasks) for part in np.split(rows, [3, 20])]
    )
    flat = torch.cat([each.to_dense().flatten() for each in expected])
    torch.testing.assert_close(found, (losses, flat))


def test_dropout_keeps_the_mean_and_follows_its_seed(device):
    def dropped(*seed):
        return Dropout(0.2, seed, ones.device)(ones)

    ones = torch.ones(333, 301, device=device)
    assert dropped(1, 2).unique().tolist() == [0, 1.25]
    assert dropped(1, 2).mean().item() == pytest.approx(1, abs=0.01)
    assert dropped(1, 2).equal(dropped(1, 2)) and not dropped(1, 2).equal(dropped(1, 3))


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
    plan = cut_into_batches(dataset, 50, np.random.default_rng(0))
    assert sorted(np.concatenate(plan)) == list(range(len(dataset)))
    stream = BatchStream(dataset, 50, seed=(1,))
    epochs = [[stream.take(tasks) for _ in plan] for _ in range(2)]
    for selection in epochs[0] + epochs[1]:
        batch = selection.made(torch.device("cpu"))
        targets = batch.targets.values()
        assert max(batch.source.numel(), *(target.inputs.numel() for target in targets)) <= 50
        assert selection.tokens == batch.source.count_nonzero() + sum(
            len(t.labels) for t in targets
        )
    assert sum(b.tokens for b in epochs[0]) == sum(b.tokens for b in epochs[1])
    assert [b.rows.tolist() for b in epochs[0]] != [b.rows.tolist() for b in epochs[1]]


@pytest.mark.parametrize("shape", [(16, 64), (64, 16), (16, 31)])
def test_orthogonalizing_approaches_the_polar_factor(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 1e-4
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    in_its_basis = left.T @ orthogonalize(matrix) @ right.T
    torch.testing.assert_close(in_its_basis, torch.eye(16), atol=0.35, rtol=0)
    assert orthogonalize(torch.zeros(shape)).eq(0).all()


@pytest.mark.parametrize("step", [1, 500, 16_000, 64_000, 999_999])
def test_the_papers_schedule_is_noam(step):
    _, settings = resolve_settings(None, {}, lambda _: "paper-en2zh")
    expected = 512**-0.5 * min(step**-0.5, step * 16_000**-1.5)
    assert learning_rate(settings, step, step / 1e6) == pytest.approx(expected)


@pytest.mark.parametrize("preset", ["small", "paper-en2zh"])
def test_a_schedule_fits_itself_to_a_short_time_budget(preset):
    _, settings = resolve_settings(None, {"minutes": 1}, lambda _: preset)
    rates = [learning_rate(settings, step + 1, step / 50) for step in range(50)]
    assert rates[0] < rates[5] == pytest.approx(settings.learning_rate)
    assert 0 < rates[-1] < 0.4 * settings.learning_rate


@pytest.mark.parametrize("workers", [2, 3, 4])
def test_in_bf16_workers_take_whole_batches_and_every_row_once(new_run, workers):
    updater = new_run("tncls").updater
    updater.workers, updater.dtype = Workers(workers, workers), torch.bfloat16
    dataset, tasks = updater.streams[0].dataset, updater.model.config.tasks
    batches = [Selection(dataset, part, tasks) for part in np.split(np.arange(30), [5, 20])]
    dealt = [b.rows[rows] for share in range(workers) for b, rows in updater._dealt(batches, share)]
    assert sorted(np.concatenate(dealt)) == list(range(30))
    assert len(dealt) == {2: 4, 3: 3, 4: 12}[workers]

"""Each of torch's fast paths against the plain computation that it replaces."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch
from conftest import EN2ZH, ncls, read

from ncls_cli.engines.torch_engine import best_continuations
from ncls_cli.metrics.rouge import Rouge
from ncls_cli.model import hardware, products
from ncls_cli.model.hardware import autocast, torch_workers

RECORDS = read(EN2ZH)[:6]
DECODE = ["decode", "-m", "starter", "--device", "cpu"]


@pytest.fixture(scope="module")
def plain_outputs():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hardware, "count_workers", lambda _: 1)
        return ncls(*DECODE, "--precision", "fp32", stdin=RECORDS).outputs


def likeness(outputs, plain):
    pairs = zip(outputs, plain, strict=True)
    return sum(Rouge().score(ours, [theirs], "zh")[0] for ours, theirs in pairs) / len(plain)


def test_workers_change_no_output(monkeypatch, plain_outputs):
    monkeypatch.setattr(hardware, "count_workers", lambda _: 3)
    assert ncls(*DECODE, "--precision", "fp32", stdin=RECORDS).outputs == plain_outputs


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_low_precision_writes_nearly_the_same(plain_outputs, precision):
    outputs = ncls(*DECODE, "--precision", precision, stdin=RECORDS).outputs
    assert likeness(outputs, plain_outputs) > 0.8


@pytest.mark.parametrize("precision", ["auto", "int8"])
def test_a_machine_without_the_kernels_is_served_in_floats(monkeypatch, plain_outputs, precision):
    monkeypatch.setenv("NCLS_KERNELS", "torch")
    monkeypatch.setattr(hardware, "has_bf16", lambda _: False)
    result = ncls(*DECODE, "--precision", precision, stdin=RECORDS)
    assert result.outputs == plain_outputs
    assert ("using floats" in result.stderr) == (precision == "int8")


@pytest.mark.parametrize("rows", [1, 127, 128, 300])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.bfloat16, 0.01), (torch.float32, 1e-6)])
def test_our_products_give_the_gradients_of_a_plain_layer(rows, dtype, tolerance, monkeypatch):
    monkeypatch.setattr(products, "is_amd_with_avx512", lambda: True)
    monkeypatch.setattr(products, "_WORTH_ONEDNN", 0)
    torch.manual_seed(rows)
    inputs = [torch.randn(*shape, requires_grad=True) for shape in ((1, rows, 24), (9, 24), (9,))]
    upstream, plain = torch.randn(1, rows, 9), torch.nn.functional.linear(*inputs)
    monkeypatch.setattr(torch.nn.functional, "linear", None)
    with autocast(torch.device("cpu"), dtype):
        ours = products.linear(*inputs)
    assert ours.dtype == dtype
    routes = [[y, *torch.autograd.grad(y.float(), inputs, upstream)] for y in (ours, plain)]
    for found, expected in zip(*routes, strict=True):
        assert (found - expected).norm() < tolerance * expected.norm()


@pytest.mark.parametrize("size", [7, 128, 129, 1000, 40_000])
@pytest.mark.parametrize("beam", [1, 4])
def test_searching_the_best_columns_equals_a_full_top_k(device, size, beam):
    torch.manual_seed(size)
    log_probs, totals = torch.randn(9, beam, size).to(device), torch.randn(9, beam).to(device)
    log_probs[0, :, -1] = 9  # in the part that does not fill a row of the table
    values, places = (log_probs + totals[:, :, None]).flatten(1).topk(2 * beam)
    found = best_continuations(log_probs, totals, 2 * beam)
    torch.testing.assert_close(found, (values, places // size, places % size))


def test_workers_share_the_cores_and_give_them_back_even_after_a_fault(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(4)
    workers = torch_workers(torch.device("cpu"), most=2)
    assert list(workers.map(lambda _: torch.get_num_threads(), [1, 2])) == [2, 2]
    with pytest.raises(ZeroDivisionError):
        list(workers.map(lambda number: 1 / number, [1, 0, 2]))
    with ThreadPoolExecutor(1) as later:  # it is a new thread that would inherit a worker's share
        assert later.submit(torch.get_num_threads).result() == 4

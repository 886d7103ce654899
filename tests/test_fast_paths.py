"""Each of torch's fast paths against the plain computation that it replaces."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch
from conftest import EN2ZH, NCLS, jsonl, ncls, read
from ncls_cli.search.continuations import best_continuations
from torch.multiprocessing.reductions import StorageWeakRef

from ncls_cli.backends.names import STARTER_FOLDER
from ncls_cli.engines.workers import Workers
from ncls_cli.metrics.rouge import Rouge
from ncls_cli.model import kernels, packing, products
from ncls_cli.model.hardware import autocast
from ncls_cli.model.head import Shortlist
from ncls_cli.model.storage import load_model

RECORDS = read(EN2ZH)[:8]
DECODE = ["decode", "-m", "starter", "--device", "cpu"]

needs_avx = pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="no x86 with AVX2"
)


@pytest.fixture(autouse=True)
def without_the_compiled_kernels(monkeypatch):
    monkeypatch.setenv("NCLS_KERNELS", "torch")


@pytest.fixture(scope="module")
def plain_outputs():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "_packer", lambda *_: None)
        patch.setattr("ncls_cli.backends.loading.count_workers", lambda _: 1)
        return ncls(*DECODE, "--precision", "fp32", stdin=RECORDS).outputs


def likeness(outputs, plain):
    pairs = zip(outputs, plain, strict=True)
    return sum(Rouge().score(ours, [theirs], "zh")[0] for ours, theirs in pairs) / len(plain)


@pytest.mark.parametrize("workers", [1, 3])
def test_packed_weights_and_workers_change_no_output(monkeypatch, plain_outputs, workers):
    monkeypatch.setattr("ncls_cli.backends.loading.count_workers", lambda _: workers)
    assert ncls(*DECODE, "--precision", "fp32", stdin=RECORDS).outputs == plain_outputs


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_low_precision_writes_nearly_the_same(plain_outputs, precision):
    outputs = ncls(*DECODE, "--precision", precision, stdin=RECORDS).outputs
    assert likeness(outputs, plain_outputs) > 0.8


@needs_avx
def test_int8_multiplies_integers_in_every_layer(monkeypatch):
    monkeypatch.setattr(torch.nn.functional, "linear", None)
    monkeypatch.setattr(packing.PackedLinear, "forward", None)
    result = ncls(*DECODE, "--precision", "int8", stdin=RECORDS[:1])
    assert all(result.outputs) and "int8" not in result.stderr


@needs_avx
@pytest.mark.parametrize(("onednn", "aten"), [("AVX2", "avx2"), ("SSE41", "default")])
def test_a_processor_without_bf16_or_vnni_is_served(plain_outputs, onednn, aten):
    forced = {**os.environ, "ONEDNN_MAX_CPU_ISA": onednn, "ATEN_CPU_CAPABILITY": aten}
    command = [*NCLS, *DECODE, "--precision", "int8"]
    done = subprocess.run(
        command, input=jsonl(RECORDS), env=forced, capture_output=True, check=True
    )
    outputs = [json.loads(line)["output"] for line in done.stdout.splitlines()]
    assert likeness(outputs, plain_outputs) > 0.8
    assert (b"no fast int8" in done.stderr) == (aten == "default")


@needs_avx
@pytest.mark.parametrize("with_bias", [False, True])
def test_int8_is_close_for_each_token_whatever_shares_its_batch(with_bias):
    pack = packing._packer(torch.float32, True)
    torch.manual_seed(0)
    weight, bias = torch.randn(1100, 96), torch.randn(1100) / 1e4 if with_bias else None
    states = torch.randn(1, 5, 96) * torch.tensor([1e-4, 1, 1e4, 3, 0])[:, None]
    layer, expected = pack(weight, bias), torch.nn.functional.linear(states, weight, bias)
    assert isinstance(layer, packing.Int8Linear)
    assert ((layer(states) - expected).norm(dim=2) <= 0.03 * expected.norm(dim=2)).all()
    torch.testing.assert_close(layer(states[:, :1]), layer(states)[:, :1])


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
    found = best_continuations(Shortlist(log_probs, None, None), totals, 2 * beam)
    torch.testing.assert_close(found, (values, places // size, places % size))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_comparing_bits_finds_what_comparing_floats_finds(dtype):
    torch.manual_seed(0)
    pool = torch.tensor([-torch.inf, -300, -2.5, -1, -1e-30, -0.0, 0, 1e-30, 2, torch.inf])
    values = pool[torch.randint(len(pool), (500, 3))].to(dtype)
    assert kernels.peak_of_magnitudes(values, 1).equal(values.abs().amax(1, keepdim=True))


@needs_avx
def test_a_layer_is_packed_as_it_is_read_and_its_floats_are_let_go():
    floats, most_held = [], []

    def pack(weight, bias):
        floats.append(StorageWeakRef(weight.untyped_storage()))
        most_held.append(sum(not each.expired() for each in floats))
        return packing.PackedLinear(weight, bias, torch.float32)

    load_model(STARTER_FOLDER, pack=pack)
    assert len(floats) > 20 and max(most_held) == 1


def test_workers_share_the_cores_and_give_them_back_even_after_a_fault(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(4)
    assert list(Workers(2).map(lambda _: torch.get_num_threads(), [1, 2])) == [2, 2]
    with pytest.raises(ZeroDivisionError):
        list(Workers(2).map(lambda number: 1 / number, [1, 0, 2]))
    with ThreadPoolExecutor(1) as later:  # it is a new thread that would inherit a worker's share
        assert later.submit(torch.get_num_threads).result() == 4

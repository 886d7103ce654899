"""Callers of the shared loop share its rounds, and not one another's faults."""

import threading

from hypothesis import given
from hypothesis import strategies as st

from ncls_cli.backends.local import batch_by_length
from ncls_cli.errors import Failure, NclsError
from ncls_cli.records import Located
from ncls_cli.sharing import SharedLoop
from ncls_cli.warnings import Tally


class Shouting:
    """Its first round waits at the gate, so that the test can line up the next."""

    def __init__(self):
        self.tally, self.rounds = Tally(), []
        self.entered, self.gate = threading.Event(), threading.Event()

    def __call__(self, records):
        self.entered.set()
        assert self.gate.wait(60)
        self.rounds.append(texts := [record["document"] for record in records])
        if "bug" in texts:
            raise KeyError(" ".join(texts))
        if "poison" in texts:
            return [Failure(NclsError("it crashed"), fatal=True)] * len(texts)
        return [{"output": text.upper()} for text in texts]


def window(*texts):
    return [Located({"document": text}, "here") for text in texts]


def lined_up(*calls):
    loop, step = SharedLoop(), Shouting()
    loop.submit(step, window("first"))
    assert step.entered.wait(60)
    return step, [loop.submit(step, window(*texts)) for texts in calls]


def results(future):
    records = (outcome.as_record() for outcome in future.result(60))
    return [record.get("error") or record["output"] for record in records]


def test_short_calls_share_a_round_with_a_long_one_and_one_that_left_gets_none():
    numbers = list(map(str, range(100)))
    step, (long, left, short) = lined_up(numbers, ["gone"], ["a", "b"])
    assert left.cancel()
    step.gate.set()
    assert results(long) == numbers and results(short) == ["A", "B"]
    assert step.rounds[1][:4] == ["0", "a", "1", "b"] and len(step.rounds[1]) < len(numbers)
    assert sum(map(len, step.rounds)) == 103


def test_a_fatal_text_stops_only_its_own_call():
    step, (bad, good) = lined_up(["poison", *["x"] * 99], ["a"])
    step.gate.set()
    assert results(good) == ["A"] and results(bad) == ["ncls: it crashed"] * 100
    assert sum(map(len, step.rounds)) < 100  # the rest of it was not tried


def test_a_fault_of_our_own_costs_one_record():
    step, (one, other) = lined_up(["a", "bug"], ["b"])
    step.gate.set()
    assert results(one) == ["A", "ncls: an internal error (KeyError)"] and results(other) == ["B"]


@given(st.lists(st.integers(0, 60), min_size=1, max_size=80), st.integers(1, 4), st.integers(1, 99))
def test_a_small_round_gives_each_worker_equal_work(lengths, workers, room):
    batches = list(batch_by_length([[0] * length for length in lengths], None, room, workers))
    assert sorted(place for batch in batches for place in batch) == list(range(len(lengths)))
    assert all(0 < len(batch) <= room for batch in batches)
    if len(lengths) <= room:
        tokens = [sum(lengths[place] + 1 for place in batch) for batch in batches]
        assert len(batches) <= workers and max(tokens) <= sum(tokens) / workers + max(lengths) + 1

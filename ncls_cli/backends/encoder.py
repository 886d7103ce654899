"""A pretrained encoder, for the metrics and checks that compare meanings."""

import ctypes
import json
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from ncls_cli.engines.compiled.library import chosen_library
from ncls_cli.engines.compiled.linear import Int8Linear
from ncls_cli.engines.memory import bisect_on_oom
from ncls_cli.errors import NclsError, require
from ncls_cli.model.hardware import choose_device, choose_dtype, torch_workers
from ncls_cli.model.pretrained.families import USUAL_POSITIONS
from ncls_cli.model.pretrained.hub import (
    find_file,
    find_optional_file,
    is_decoder_only,
    read_config,
    read_network,
    read_tokenizer,
)
from ncls_cli.model.weights import StoredArray
from ncls_cli.text.vocabulary import without_surrogates

T = TypeVar("T")

_PRECISIONS = {torch.float32: "fp32", torch.bfloat16: "bf16"}
_CPU_TOKENS, _GPU_TOKENS = 768, 16_384  # in a batch
_SPACE_BEGINS_A_WORD = ("roberta", "deberta", "longformer")  # so BERTScore puts one before a text


class TokenVectors(NamedTuple):
    vectors: Tensor  # (tokens, width), of length 1
    is_text: Tensor  # (tokens,): false for the special tokens at either end


class _KernelLinear(nn.Module):
    """A torch layer whose product the int8 kernels make."""

    def __init__(self, layer: nn.Linear, library: ctypes.CDLL) -> None:
        super().__init__()
        weight, bias = layer.weight.float().numpy(), layer.bias.float().numpy()
        self._layer = Int8Linear(library, StoredArray(weight), bias)

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2).float().contiguous().numpy()
        return torch.from_numpy(self._layer(rows)).unflatten(0, states.shape[:-1]).to(states.dtype)


class Encoder:
    def __init__(
        self, name: str, device: str = "auto", precision: str = "auto", layers: int | None = None
    ) -> None:
        """With `layers`, only the first so many are loaded."""
        self.name, self._device = name, choose_device(device, precision)
        self._files: dict[str, Any] = {}
        config = read_config(find_file(name, "config.json"))
        if config.get("is_encoder_decoder") or "model_type" not in config or is_decoder_only(name):
            raise NclsError(
                f"{name} is not an encoder; name one such as a sentence-transformers model"
            )
        most = config.get("num_hidden_layers") or config.get("n_layers")
        require(not (layers and most) or layers <= most, f"{name} has only {most} layers")
        self.layers = layers or most
        dtype, library = choose_dtype(precision, self._device), None
        if precision == "int8":
            require(self._device.type == "cpu", "--precision int8 needs --device cpu")
            # Other families read the weights of their layers, which an int8 one does not show.
            if config["model_type"] in ("bert", "roberta", "xlm-roberta"):
                library = chosen_library()
        self.precision = "int8" if library else _PRECISIONS[dtype]
        self.tokenizer = read_tokenizer(name)
        if not self.tokenizer("")["input_ids"]:
            raise NclsError(f"{name} is not an encoder: it puts no special token around a text")
        cut = {"num_hidden_layers": layers} if layers else {}
        self.network = read_network(name, "AutoModel", dtype, **cut).to(self._device)
        self.network.requires_grad_(False)
        for place, module in list(self.network.named_modules()):
            if library and isinstance(module, nn.Linear):
                self.network.set_submodule(place, _KernelLinear(module, library))
        self._workers = torch_workers(self._device)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width) unit vectors, pooled as the model's modules.json says, or by the mean."""
        limit = self._optional("sentence_bert_config.json").get("max_seq_length")

        def pooled(states: Tensor, _ids: Tensor, seen: Tensor) -> list[np.ndarray]:
            return list(F.normalize(self._pool(states, seen)).cpu().numpy())

        return np.array(self._run([text.strip() for text in texts], limit, pooled))

    def token_vectors(self, texts: Sequence[str]) -> list[TokenVectors]:
        ends = [
            i for i in (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id) if i is not None
        ]
        space = " " if self.network.config.model_type in _SPACE_BEGINS_A_WORD else ""

        def unpadded(states: Tensor, ids: Tensor, seen: Tensor) -> list[TokenVectors]:
            is_text = ~torch.isin(ids, ids.new_tensor(ends))
            rows = zip(F.normalize(states, dim=2).cpu(), is_text.cpu(), seen.cpu(), strict=True)
            return [TokenVectors(vectors[own], text[own]) for vectors, text, own in rows]

        spaced = [space + text.strip() if text.strip() else "" for text in texts]
        return self._run(spaced, None, unpadded)

    def token_spans(self, text: str) -> list[tuple[int, int]]:
        """Where each token lies in the text, without the special ones at either end."""
        found = self.tokenizer(
            without_surrogates(text),
            add_special_tokens=False,
            return_offsets_mapping=True,
            verbose=False,  # the text may be longer than the model reads
        )
        return list(found.get("offset_mapping", []))

    def _run(
        self, texts: list[str], limit: int | None, read: Callable[[Tensor, Tensor, Tensor], list[T]]
    ) -> list[T]:
        """`read` gets a batch's states, ids and mask, and gives a result for each of its texts."""
        limit = limit or min(self.tokenizer.model_max_length, USUAL_POSITIONS)
        cleaned = [without_surrogates(text[: 30 * limit]) for text in texts]
        found = self.tokenizer(cleaned, truncation=True, max_length=limit) if texts else {}
        rows = found.get("input_ids", [])
        order, batches = sorted(range(len(rows)), key=lambda place: -len(rows[place])), []
        room, start = _GPU_TOKENS if self._device.type == "cuda" else _CPU_TOKENS, 0
        while start < len(order):
            batches.append(order[start : start + max(1, room // len(rows[order[start]]))])
            start += len(batches[-1])

        @torch.inference_mode()
        def run(places: Sequence[int]) -> list[T]:
            own = [torch.tensor(rows[place]) for place in places]
            ids = pad_sequence(own, True, self.tokenizer.pad_token_id or 0).to(self._device)
            seen = pad_sequence([torch.ones_like(row) for row in own], True).to(self._device)
            states = self.network(input_ids=ids, attention_mask=seen).last_hidden_state
            return read(states.float(), ids, seen.bool())

        finished = self._workers.map(partial(bisect_on_oom, run), batches)
        results = dict(zip(order, chain.from_iterable(finished), strict=True))
        return [results[place] for place in range(len(texts))]

    def _pool(self, states: Tensor, seen: Tensor) -> Tensor:
        pooled = states.masked_fill(~seen[:, :, None], 0).sum(dim=1) / seen.sum(dim=1, keepdim=True)
        for kind, config, weights in self._modules:
            if kind == "Pooling":
                pooled = _POOLINGS[config["mode"]](states, seen, pooled)
            elif kind == "Dense":
                pooled = F.linear(pooled, weights["linear.weight"], weights.get("linear.bias"))
                pooled = pooled.tanh() if config["activation_function"].endswith("Tanh") else pooled
            else:
                pooled = F.normalize(pooled)
        return pooled

    @cached_property
    def _modules(self) -> list[tuple[str, dict[str, Any], dict[str, Tensor]]]:
        modules = []
        for module in list(self._optional("modules.json"))[1:]:
            kind, folder = module["type"].rpartition(".")[2], Path(module["path"])
            config = {} if kind == "Normalize" else self._optional(str(folder / "config.json"))
            weights = {}
            if kind == "Pooling":
                chosen = [k.removeprefix("pooling_mode_") for k, v in config.items() if v is True]
                named = [mode for mode in chosen if mode != "include_prompt"]
                config["mode"] = "+".join(named or [str(config.get("pooling_mode"))])
                config["mode"] = config["mode"].removesuffix("_tokens").removesuffix("_token")
            elif kind == "Dense":
                stored = load_file(find_file(self.name, str(folder / "model.safetensors")))
                weights = {key: tensor.to(self._device).float() for key, tensor in stored.items()}
            known = {
                "Pooling": config.get("mode") in _POOLINGS,
                "Dense": config.get("activation_function", "").endswith(("Tanh", "Identity")),
                "Normalize": True,
            }
            if not known.get(kind):
                raise NclsError(f"{self.name} has a {kind} module of a kind that ncls cannot run")
            modules.append((kind, config, weights))
        return modules

    def _optional(self, file: str) -> Any:
        if file not in self._files:
            path = find_optional_file(self.name, file, is_standard=False)
            self._files[file] = json.loads(path.read_bytes()) if path else {}
        return self._files[file]


_POOLINGS: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "mean": lambda states, seen, mean: mean,
    "cls": lambda states, seen, mean: states[:, 0],
    "max": lambda states, seen, mean: states.masked_fill(~seen[:, :, None], -torch.inf).amax(dim=1),
}

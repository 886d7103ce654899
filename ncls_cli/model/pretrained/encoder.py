"""A pretrained encoder, for the metrics and checks that compare meanings."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from ncls_cli.errors import NclsError, NoModel
from ncls_cli.model.hardware import choose_device, choose_dtype
from ncls_cli.model.pretrained.hub import find_file, read_network, read_tokenizer
from ncls_cli.text.vocabulary import without_surrogates

_USUAL_POSITIONS = 512
_CPU_TOKENS, _GPU_TOKENS = 1024, 16_384  # in a batch


class Encoder:
    def __init__(self, name: str, device: str = "auto", precision: str = "auto") -> None:
        self.name, self._device = name, choose_device(device)
        self._files: dict[str, Any] = {}
        self.tokenizer = read_tokenizer(name)
        self.network = read_network(name, "AutoModel", choose_dtype(precision, self._device))
        self.network.to(self._device)
        if self.network.config.is_encoder_decoder:
            raise NclsError(f"{name} is no encoder; name one such as a sentence-transformers model")

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width) unit vectors, pooled as the model's modules.json says, or by the mean."""
        limit = self._optional("sentence_bert_config.json").get("max_seq_length")
        vectors: dict[int, np.ndarray] = {}
        for places, states, seen in self.states(texts, limit):
            pooled = F.normalize(self._pool(states, seen)).cpu().numpy()
            vectors.update(zip(places, pooled, strict=True))
        return np.array([vectors[place] for place in range(len(texts))])

    def states(
        self, texts: Sequence[str], limit: int | None = None
    ) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """For each batch of like lengths: its places, (batch, length, width) states and a mask."""
        limit = limit or min(self.tokenizer.model_max_length, _USUAL_POSITIONS)
        cleaned = [without_surrogates(text[: 30 * limit]) for text in texts]
        ids = (
            self.tokenizer(cleaned, truncation=True, max_length=limit)["input_ids"] if texts else []
        )
        order = sorted(range(len(ids)), key=lambda place: -len(ids[place]))
        room, start = _GPU_TOKENS if self._device.type == "cuda" else _CPU_TOKENS, 0
        while places := order[start : start + 1]:
            places = order[start : start + max(1, room // len(ids[places[0]]))]
            start += len(places)
            batch = self.tokenizer.pad({"input_ids": [ids[p] for p in places]}, return_tensors="pt")
            states = self.network(**batch.to(self._device)).last_hidden_state
            yield places, states.float(), batch["attention_mask"].bool()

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
            try:
                self._files[file] = json.loads(find_file(self.name, file).read_bytes())
            except NoModel:
                self._files[file] = {}
        return self._files[file]


_POOLINGS: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "mean": lambda states, seen, mean: mean,
    "cls": lambda states, seen, mean: states[:, 0],
    "max": lambda states, seen, mean: states.masked_fill(~seen[:, :, None], -torch.inf).amax(dim=1),
}

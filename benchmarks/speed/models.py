"""One set of weights in each engine's format, and the inputs for it."""

import random
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from ncls_cli.text.vocabulary import BOS, EOS, PAD, SPECIAL_TOKENS

BART = "facebook/bart-large-cnn"


@dataclass(frozen=True)
class Shape:
    source: int  # tokens, the end token among them
    output: int
    vocabulary: int

    @property
    def words(self) -> list[str]:
        spellings = map("".join, product(ascii_lowercase, repeat=4))
        return list(islice(spellings, self.vocabulary - len(SPECIAL_TOKENS)))

    def texts(self, count: int, length: int, seed: int = 1) -> list[str]:
        rng, words = random.Random(seed), self.words
        return [" ".join(rng.choices(words, k=length)) for _ in range(count)]


SHAPES = {"zh2en": Shape(100, 18, 40_000), "en2zh": Shape(200, 96, 18_000)}


def save_base(shape: Shape, folder: Path) -> None:
    """Transformer base with random weights, in `ncls` and `transformers` under the folder."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    from ncls_cli.model.config import ModelConfig, TaskConfig
    from ncls_cli.model.pretrained.checkpoint import DECODER
    from ncls_cli.model.pretrained.layout import ConvertedWeights
    from ncls_cli.model.storage import Model, load_network, save_model
    from ncls_cli.model.weights import WeightsFile
    from ncls_cli.text.vocabulary import Vocabulary

    stack = {"layers": 6, "attention_heads": 8, "ffn_dim": 2048}
    settings: dict[str, Any] = {
        **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in stack.items()},
        **{"pad_token_id": PAD, "bos_token_id": BOS, "decoder_start_token_id": BOS},
        **{"eos_token_id": EOS, "forced_eos_token_id": EOS},
        **{"d_model": 512, "vocab_size": shape.vocabulary, "activation_function": "relu"},
    }
    torch.manual_seed(1)
    theirs = transformers.BartForConditionalGeneration(transformers.BartConfig(**settings))
    theirs.save_pretrained(folder / "transformers")

    tokens = [*SPECIAL_TOKENS, *shape.words]
    splitter = Tokenizer(models.WordLevel({word: i for i, word in enumerate(tokens)}, "<unk>"))
    splitter.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    splitter.post_processor = processors.TemplateProcessing("$A <eos>", None, [("<eos>", EOS)])
    special = {f"{name}_token": f"<{name}>" for name in ("pad", "unk", "bos", "eos")}
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=splitter, **special)
    tokenizer.save_pretrained(folder / "transformers")

    file = WeightsFile(folder / "transformers" / "model.safetensors")
    weights = ConvertedWeights(file, theirs.config.to_dict(), [])
    network, name = load_network(weights.config, weights), "vocab.jsonl"
    task = TaskConfig("ms", "en", "en", DECODER, name, [BOS], shape.source)
    config = ModelConfig(network.config, name, {"ms": task})
    save_model(Model(config, network, {name: Vocabulary("word", tokens, False)}), folder / "ncls")


def save_ctranslate2(checkpoint: str, folder: Path, precision: str) -> None:
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):
        def load_model(self, *arguments: Any, **options: Any) -> Any:
            model = super().load_model(*arguments, **options)
            model.config.normalize_before = False  # which it expects, and transformers 5 dropped
            return model

    Converter(checkpoint).convert(str(folder), quantization=precision, force=True)

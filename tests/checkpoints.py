"""Small random checkpoints, saved by transformers with the tokenizer files that real ones have."""

import json

import sentencepiece
import tokenizers
import torch
import transformers
from conftest import EN2ZH, read
from safetensors.torch import save_file

FAMILIES = ["marian", "bart", "mbart", "mbart50"]

_SHAPE = {
    "d_model": 32,
    "max_position_embeddings": 160,
    **{f"{stack}_layers": 2 for stack in ("encoder", "decoder")},
    **{f"{stack}_attention_heads": 4 for stack in ("encoder", "decoder")},
    **{f"{stack}_ffn_dim": 48 for stack in ("encoder", "decoder")},
}
_ENGLISH = [record[key] for record in read(EN2ZH) for key in ("document", "summary")]
_CHINESE = [record["target"] for record in read(EN2ZH)]


def save_checkpoint(family, folder, rough=True):
    folder.mkdir(parents=True)
    tokenizer, config, generation = _BUILDERS[family](folder)
    torch.manual_seed(0)
    network = _KINDS.get(family, transformers.AutoModelForSeq2SeqLM).from_config(config)
    if rough and family in FAMILIES:
        _roughen(network, tokenizer.eos_token_id)
    if generation:
        network.generation_config.update(**generation)
    network.save_pretrained(folder)
    if not family.startswith("mbart"):  # the real ones have only their SentencePiece file
        tokenizer.save_pretrained(folder)
    return folder


@torch.no_grad()
def _roughen(network, end_token):
    """With transformers' small initial weights, every input would give the same output."""
    for name, weight in network.named_parameters():
        if weight.ndim == 1:
            weight.normal_(float("weight" in name), 0.1)
        elif weight.requires_grad:  # Marian's sinusoids stay
            weight.normal_(0, 0.5 if "encoder_attn" in name else 0.25)
    network.final_logits_bias.normal_(0, 0.5)
    network.final_logits_bias[0, end_token] = 2.5  # so that outputs end at different lengths


def _pieces(path, texts, size):
    with path.open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            vocab_size=size,
            character_coverage=1.0,
            hard_vocab_limit=False,
            minloglevel=2,
        )
    processor = sentencepiece.SentencePieceProcessor(str(path))
    return [processor.id_to_piece(index) for index in range(3, len(processor))]


def _marian(folder):
    source = _pieces(folder / "source.spm", _ENGLISH, 200)
    target = _pieces(folder / "target.spm", _CHINESE, 250)
    tags = [">>cmn_Hant<<", ">>cmn_Hans<<", ">>yue<<"]
    tokens = ["</s>", "<unk>", *sorted({*source, *target}), *tags, "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({t: i for i, t in enumerate(tokens)}))
    files = (str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
    tokenizer = transformers.MarianTokenizer(*files, source_lang="eng", target_lang="zho")
    pad = len(tokens) - 1
    config = transformers.MarianConfig(
        **_SHAPE,
        vocab_size=len(tokens),
        activation_function="swish",
        scale_embedding=True,
        pad_token_id=pad,
        decoder_start_token_id=pad,
    )
    generation = {"num_beams": 4, "max_length": 24, "bad_words_ids": [[pad]]}
    return tokenizer, config, {**generation, "renormalize_logits": True}


def _bart(folder):
    merges = tokenizers.ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    merges.train_from_iterator(_ENGLISH + _CHINESE, 600, 1, False, special)
    merges.save_model(str(folder))
    tokenizer = transformers.BartTokenizer.from_pretrained(folder)
    generation = {
        **{"num_beams": 4, "min_length": 6, "max_length": 24, "length_penalty": 2.0},
        **{"no_repeat_ngram_size": 3, "early_stopping": True, "forced_bos_token_id": 0},
    }
    # As in bart-large-cnn, the mask token comes last and has no row.
    config = transformers.BartConfig(**_SHAPE, vocab_size=tokenizer.mask_token_id)
    return tokenizer, config, generation


def _from_sentencepiece(folder, file, name, **settings):
    _pieces(folder / file, _ENGLISH + _CHINESE, 400)
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": name, **settings}))
    return getattr(transformers, name).from_pretrained(folder)


def _mbart(folder, name="MBartTokenizer", activation="gelu"):
    tokenizer = _from_sentencepiece(folder, "sentencepiece.bpe.model", name)
    config = transformers.MBartConfig(
        **_SHAPE,
        vocab_size=len(tokenizer),
        scale_embedding=True,
        activation_function=activation,
        decoder_start_token_id=2,
    )
    return tokenizer, config, {"num_beams": 5, "max_length": 24}


def _t5(folder):
    tokenizer = _from_sentencepiece(folder, "spiece.model", "T5Tokenizer", extra_ids=0)
    tasks = {"summarization": {"prefix": "summarize: ", "num_beams": 3, "max_length": 9}}
    config = transformers.T5Config(
        **{"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4},
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
        decoder_start_token_id=tokenizer.pad_token_id,
        task_specific_params=tasks,
        initializer_factor=4.0,
    )
    return tokenizer, config, {"max_length": 14}


def _crosssum(folder):
    """As mT5_m2m_crossSum, whose language tokens are ordinary pieces of its vocabulary."""
    tokenizer = _from_sentencepiece(folder, "spiece.model", "T5Tokenizer", extra_ids=0)
    names = (
        "english",
        "chinese_simplified",
        "chinese_traditional",
        "serbian_latin",
        "serbian_cyrillic",
    )
    table = {
        name: [place, tokenizer.convert_ids_to_tokens(50 + place)]
        for place, name in enumerate(names)
    }
    config = transformers.MT5Config(
        **{"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4},
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
        decoder_start_token_id=50,
        task_specific_params={"langid_map": table},
        initializer_factor=4.0,
    )
    return tokenizer, config, {"max_length": 12, "num_beams": 2, "no_repeat_ngram_size": 2}


def _nllb(folder):
    languages = {"additional_special_tokens": ["eng_Latn", "zho_Hans", "zho_Hant"]}
    tokenizer = _from_sentencepiece(folder, "sentencepiece.bpe.model", "NllbTokenizer", **languages)
    config = transformers.M2M100Config(**_SHAPE, vocab_size=len(tokenizer), init_std=0.3)
    return tokenizer, config, {"max_length": 14}


_LAYERS = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}


def _llama(folder):
    tokenizer = _bart(folder)[0]
    tokenizer.chat_template = (
        "{% for m in messages %}<s>{{ m.role }}: {{ m.content }}</s>{% endfor %}<s>assistant:"
    )
    config = transformers.LlamaConfig(
        **_LAYERS, num_attention_heads=4, vocab_size=len(tokenizer), initializer_range=0.3
    )
    return tokenizer, config, {"do_sample": True}


def _bert(folder):
    pieces = tokenizers.BertWordPieceTokenizer()
    # A trained vocabulary differs from run to run, and each run would test another random model.
    texts = map(pieces.normalizer.normalize_str, _ENGLISH + _CHINESE)
    words = {word for text in texts for word, _ in pieces.pre_tokenizer.pre_tokenize_str(text)}
    characters = {mark + each for word in words for each in word for mark in ("", "##")}
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    (folder / "vocab.txt").write_text("\n".join([*special, *sorted(words | characters)]), "utf-8")
    tokenizer = transformers.BertTokenizer.from_pretrained(folder)
    config = transformers.BertConfig(**_LAYERS, num_attention_heads=4, vocab_size=len(tokenizer))
    return tokenizer, config, {}


_KINDS = {"llama": transformers.AutoModelForCausalLM, "bert": transformers.AutoModel}
_BUILDERS = {
    "llama": _llama,
    "bert": _bert,
    "marian": _marian,
    "bart": _bart,
    "mbart": _mbart,
    "mbart50": lambda folder: _mbart(folder, "MBart50Tokenizer", "relu"),
    "t5": _t5,
    "nllb": _nllb,
    "crosssum": _crosssum,
}


def save_encoder(folder, width=24):
    """What --init-embeddings reads of an XLM-R, whose tokenizer also folds ， into a comma."""
    folder.mkdir(parents=True)
    tokenizer = tokenizers.SentencePieceUnigramTokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    texts = [*_ENGLISH, *_CHINESE, *["Привет мир, zebra 0 1 2 3 4 5 6 7 8 9"] * 20]
    tokenizer.train_from_iterator(texts, 900, False, special, unk_token="<unk>")
    tokenizer.save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    table = torch.randn(tokenizer.get_vocab_size(), width) + 3
    save_file({"roberta.embeddings.word_embeddings.weight": table}, folder / "model.safetensors")
    return folder

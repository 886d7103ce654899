"""Which reranker a run uses: a saved one, the consensus or a new one, under the user's flags."""

import logging
from pathlib import Path

from ncls_cli.backends.names import STARTER, locate
from ncls_cli.rescoring import DEFAULT_FILE
from ncls_cli.rescoring.reranker import Mix, Reranker, load_reranker

log = logging.getLogger(__name__)


def new_reranker(file: Path, given: Mix) -> Reranker:
    """Make a reranker to tune, after checking that it can be saved in this file."""
    if file.is_file():
        load_reranker(file)  # raises unless it is a reranker, so no other file is overwritten
    return _overridden(Reranker(), given)


def chosen_reranker(file: Path | None, given: Mix) -> Reranker:
    """Take the named file, the default file, the given weights or the consensus, in that order."""
    if file or DEFAULT_FILE.exists():
        log.info("using %s", file or DEFAULT_FILE)
        return _overridden(load_reranker(file or DEFAULT_FILE), given)
    if given.weights:
        return _overridden(Reranker(), given)
    log.info(
        "there is no %s, so the hypothesis most like the others is chosen; for better results, "
        "make a reranker with --tune",
        DEFAULT_FILE,
    )
    return _overridden(Reranker(Mix({"consensus_chrf": 1.0})), given)


def _overridden(reranker: Reranker, given: Mix) -> Reranker:
    mix = reranker.mix
    mix.weights |= given.weights
    mix.source_lang = given.source_lang or mix.source_lang
    mix.target_lang = given.target_lang or mix.target_lang
    if (name := given.reverse_model) is not None:
        # It is saved, and may be used from another folder.
        is_folder = name != STARTER and Path(locate(name)).is_dir()
        mix.reverse_model = str(Path(name).resolve()) if is_folder else name
    return reranker

import shutil

import numpy as np
import pytest

from ragauge import ModelError
from ragauge.models import embedder, entailment, reranker
from ragauge.models.runtime import files

PAIRS = [
    ("The van seats nine and costs $80 a day.", "The van has room for nine."),
    ("The van does not have a tow bar. " * 12, "The van has a tow bar."),
]


@pytest.mark.integration
@pytest.mark.parametrize("name", [entailment.DEFAULT_MODEL, reranker.DEFAULT_MODEL])
def test_our_graphs_give_what_transformers_gives(name):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name).float()
    encoder = reranker.Reranker(name).encoder
    for pair in PAIRS:
        expected = model(**tokenizer(*pair, return_tensors="pt")).logits[0].detach().numpy()
        assert encoder.run(*map(encoder.tokenise, pair)).logits == pytest.approx(expected, abs=0.2)


def test_a_text_reads_the_same_alone_and_in_company():
    model, texts = embedder.Embedder(), [text for pair in PAIRS for text in pair]
    assert np.array_equal(model.embed(texts)[1], model.embed(texts[1:2])[0])


def test_a_long_passage_is_read_to_its_end():
    filler, answer = "Invoices are sent by email. " * 300, "Drivers must be 23 or older."
    without, with_it = reranker.Reranker().scores(
        "How old must a driver be?", [filler, filler + answer]
    )
    assert with_it > without + 3


def test_a_half_copied_model_is_named(tmp_path):
    folder = shutil.copytree(files.locate(reranker.DEFAULT_MODEL), tmp_path / "model")
    weights = folder / files.WEIGHTS
    weights.chmod(0o644)
    weights.write_bytes(weights.read_bytes()[:1_000_000])
    with pytest.raises(ModelError, match="partly downloaded"):
        reranker.Reranker(str(folder)).scores("a", ["b"])


def test_without_weights_the_message_says_how_to_get_them(tmp_path, monkeypatch):
    monkeypatch.setenv("RAGAUGE_MODELS_DIR", str(tmp_path))
    with pytest.raises(ModelError, match="hf download"):
        reranker.Reranker().scores("a", ["b"])

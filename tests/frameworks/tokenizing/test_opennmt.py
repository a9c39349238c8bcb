"""A checkpoint's options name its transform, and with the model we give that transform's ids."""

import io
import lzma

import onmt.opts
import pytest
import torch
from onmt.transforms import get_transforms_cls
from onmt.utils.parse import ArgumentParser
from subword_nmt.learn_bpe import learn_bpe

import vocabbridge as vb
from tests.frameworks.tokenizing.judging import assert_same, through_our_format, trained
from tests.frameworks.tokenizing.lines import LINES, TRAINING
from tests.locations import ENVIRONMENT, FIXTURES

ENVIRONMENTS = ["onmt230", "onmt351"]

IS_2 = ENVIRONMENT == "onmt230"
CHECKPOINT = FIXTURES / f"opennmt-{'2.3.0' if IS_2 else '3.5.1'}" / "models" / "transformer.pt.xz"


def real_transform(name, model, **options):
    kind, parser = get_transforms_cls([name])[name], ArgumentParser()
    onmt.opts._add_reproducibility_opts(parser)
    kind.add_options(parser)
    options = {**options, "subword_model": model}
    words = [f"-{s}_{key}={value}" for s in ("src", "tgt") for key, value in options.items()]
    parsed = parser.parse_args(words)
    parsed.share_vocab = False
    kind._validate_options(parsed)
    transform = kind(parsed)
    transform.warm_up()

    def split(line):
        words = line.split() if IS_2 else line.strip().split(" ")
        example = transform.apply({"src": words, "tgt": ["a"]})
        return [piece for piece in example["src"] if piece]

    return split, {**vars(parsed), "transforms": [name]}


JOINERS = {"mode": "aggressive", "joiner_annotate": True}


@pytest.mark.parametrize(
    ("name", "file", "options"),
    [
        ("sentencepiece", "pieces.model", {}),
        ("bpe", "codes", {}),
        ("onmt_tokenize", "codes", {"subword_type": "bpe", "onmttok_kwargs": JOINERS}),
        ("onmt_tokenize", "pieces.model", {"subword_type": "sentencepiece"}),
    ],
)
def test_a_transform(name, file, options, tmp_path, cli):
    trained(tmp_path / "pieces.model")
    with open(tmp_path / "codes", "w", encoding="utf-8") as codes:
        learn_bpe(io.StringIO("\n".join(TRAINING)), codes, 200)
    split, stored = real_transform(name, tmp_path / file, **options)
    checkpoint = torch.load(
        io.BytesIO(lzma.decompress(CHECKPOINT.read_bytes())), weights_only=False
    )
    vars(checkpoint["opt"]).update(stored)
    torch.save(checkpoint, tmp_path / "model.pt")
    assert file in cli("inspect", tmp_path / "model.pt").stdout
    assert file in cli("migrate", tmp_path / "model.pt", tmp_path / "out", "--to", "eole").stderr

    vocab = vb.load(tmp_path / "model.pt", "src").extended(split(" ".join(TRAINING)))
    with pytest.warns(vb.VocabWarning, match=file):
        vocab.encode_text("text")
    given = through_our_format(vocab, tmp_path).with_tokenizer(tmp_path / file)
    lines = [line for line in LINES if "\n" not in line and "</s>" not in line]
    assert_same(given.encode_text(lines), [vocab.encode(split(line)) for line in lines], lines)

"""A checkpoint's options name its transforms, and with the model we give those transforms' ids."""

import argparse
import io
import lzma
from collections import Counter

import onmt.opts
import pyonmttok
import pytest
import torch
from onmt.transforms import get_transforms_cls
from onmt.utils.parse import ArgumentParser
from subword_nmt.learn_bpe import learn_bpe

import vocabbridge as vb
from tests.frameworks.tokenizing.judging import assert_same, through_our_format, trained
from tests.frameworks.tokenizing.lines import LINES, PLAIN, TRAINING
from tests.locations import ENVIRONMENT, FIXTURES

ENVIRONMENTS = ["onmt230", "onmt351"]

IS_2 = ENVIRONMENT == "onmt230"
CHECKPOINT = FIXTURES / f"opennmt-{'2.3.0' if IS_2 else '3.5.1'}" / "models" / "transformer.pt.xz"
TEXTS = [line for line in LINES[:700] if "\n" not in line and line.strip()]
TEXTS += ["one ｟newline｠｟newline｠two", "so ｟_mask_before_｠ it</s></s>is", "İSTANBUL ve IŞIK"]
JOINERS = {"mode": "aggressive", "joiner_annotate": True}
ONLY_3 = pytest.mark.skipif(IS_2, reason="version 2 lacks it")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    trained(folder / "pieces.model")
    with open(folder / "codes", "w", encoding="utf-8") as codes:
        learn_bpe(io.StringIO("\n".join(TRAINING)), codes, 200)
    return folder


def real_chain(names, corpora=({},), **options):
    """OpenNMT-py's own transforms, and the options that a checkpoint stores of them."""
    kinds, parser = get_transforms_cls(names), ArgumentParser(conflict_handler="resolve")
    onmt.opts._add_reproducibility_opts(parser)
    for kind in kinds.values():
        kind.add_options(parser)
    words = ["-gpt2_pretok"] if options.pop("gpt2_pretok", False) else []
    words += [f"-{s}_{key}={value}" for s in ("src", "tgt") for key, value in options.items()]
    parsed = argparse.Namespace(**vars(parser.parse_args(words)), share_vocab=False)
    usual = {"transforms": names, "src_prefix": "", "tgt_prefix": ""}
    parsed.data = {f"corpus_{i}": {**usual, **corpus} for i, corpus in enumerate(corpora)}
    transforms = []
    for kind in kinds.values():
        kind._validate_options(parsed)
        transforms.append(kind(parsed))
        transforms[-1].warm_up()

    def split(line, corpus="corpus_0"):
        example = {"src": line.split() if IS_2 else line.strip().split(" "), "tgt": ["a"]}
        for transform in transforms:
            example = transform.apply(example, corpus_name=corpus)
        return [piece for piece in example["src"] if piece]

    return split, {**vars(parsed), "transforms": names}


def source_vocab(stored, split, folder):
    packed = io.BytesIO(lzma.decompress(CHECKPOINT.read_bytes()))
    checkpoint = torch.load(packed, weights_only=False)
    vars(checkpoint["opt"]).update(stored)
    torch.save(checkpoint, folder / "model.pt")
    vocab = (
        vb.load(folder / "model.pt", "src")
        .truncated(4)
        .extended(
            [piece for line in (*PLAIN, "the lower, one", *TRAINING) for piece in split(line)]
        )
    )
    return through_our_format(vocab, folder)


def assert_splits_alike(vocab, split):
    expected = [vocab.encode(split(line)) for line in TEXTS]
    assert len({index for ids in expected for index in ids}) > 20
    assert_same(vocab.encode_text(TEXTS), expected, TEXTS)


CHAINS = [
    (["sentencepiece"], "pieces.model", {}),
    (["bpe"], "codes", {}),
    (["onmt_tokenize"], "codes", {"subword_type": "bpe", "onmttok_kwargs": JOINERS}),
    (["onmt_tokenize"], "pieces.model", {"subword_type": "sentencepiece"}),
    (["onmt_tokenize", "bpe"], "codes", {"onmttok_kwargs": JOINERS}),
    (["onmt_tokenize", "sentencepiece"], "pieces.model", {"onmttok_kwargs": JOINERS}),
    pytest.param(
        ["onmt_tokenize"], "codes", {"subword_type": "bpe", "gpt2_pretok": True}, marks=ONLY_3
    ),
]


@pytest.mark.parametrize(("names", "file", "options"), CHAINS, ids=str)
def test_a_chain_of_transforms(names, file, options, files, tmp_path, cli):
    split, stored = real_chain(names, subword_model=files / file, **options)
    vocab = source_vocab(stored, split, tmp_path)
    assert file in cli("inspect", tmp_path / "model.pt").stdout
    with pytest.raises(vb.VocabError, match=file):
        vocab.encode_text("text")
    given = through_our_format(vocab.with_tokenizer(files / file), tmp_path)
    assert_splits_alike(given, split)
    assert given.with_tokenizer(files / file).settings == given.settings
    # SentencePiece turns an earlier joiner into another character, which OpenNMT-py leaves too.
    for line in PLAIN if "sentencepiece" in names else (*PLAIN, "the lower, one"):
        assert given.detokenize(given.encode_text(line)) == line


@pytest.mark.parametrize(
    "keywords",
    [
        {**JOINERS, "case_markup": True, "soft_case_regions": True, "lang": "tr"},
        {"mode": "conservative", "spacer_annotate": True, "allow_isolated_marks": True},
        {**JOINERS, "segment_alphabet": ["Han"], "segment_numbers": True, "joiner": "¦"},
        {**JOINERS, "bpe_model_path": "codes"},
        {"mode": "none", "sp_model_path": "pieces.model"},
    ],
    ids=str,
)
def test_pyonmttoks_options_as_recorded_and_as_a_spec(keywords, files, tmp_path, monkeypatch):
    monkeypatch.chdir(files)
    split, stored = real_chain(["onmt_tokenize"], onmttok_kwargs=keywords)
    vocab = source_vocab(stored, split, tmp_path)
    model = keywords.get("bpe_model_path") or keywords.get("sp_model_path")
    assert_splits_alike(vocab.with_tokenizer(model) if model else vocab, split)

    real, plain = pyonmttok.Tokenizer(**keywords), vb.Vocab(vocab.tokens, unk_id=0)
    listed = [f"{k}={'+'.join(v) if isinstance(v, list) else v}" for k, v in keywords.items()]
    for spec in (",".join(listed), keywords):
        given = through_our_format(plain.with_tokenizer(f"pyonmttok:{spec}"), tmp_path)
        assert_splits_alike(given, real)


@pytest.mark.parametrize(("names", "file", "options"), CHAINS[1:5], ids=str)
def test_a_vocabulary_threshold(names, file, options, files, tmp_path):
    unlimited, _ = real_chain(names, subword_model=files / file, **options)
    counts = Counter(piece for line in TRAINING for piece in unlimited(line))
    rows = "".join(f"{piece} {count}\n" for piece, count in counts.items())
    (tmp_path / "counts").write_text(rows, "utf-8")
    options = {**options, "subword_vocab": tmp_path / "counts", "vocab_threshold": 6}
    split, stored = real_chain(names, subword_model=files / file, **options)
    assert list(map(split, TRAINING)) != list(map(unlimited, TRAINING))
    vocab = source_vocab(stored, split, tmp_path).with_tokenizer(files / file)
    with pytest.raises(vb.VocabError, match="threshold:6:"):
        vocab.encode_text("text")
    given = vocab.with_tokenizer([files / file, f"threshold:6:{tmp_path / 'counts'}"])
    assert_splits_alike(through_our_format(given, tmp_path), split)


@pytest.mark.parametrize("algorithm", ["unigram", "bpe"])
def test_a_threshold_for_sentencepiece(algorithm, tmp_path):
    """Today's sentencepiece cannot set one from Python, and pyonmttok's copy of it can."""
    model = trained(tmp_path / "m.model", model_type=algorithm)
    counts = Counter(piece for row in model.encode(TRAINING, out_type=str) for piece in row)
    (tmp_path / "counts").write_text("".join(f"{p}\t{n}\n" for p, n in counts.items()), "utf-8")
    real = pyonmttok.SentencePieceTokenizer(
        str(tmp_path / "m.model"), vocabulary_path=str(tmp_path / "counts"), vocabulary_threshold=6
    )
    vocab = vb.load(tmp_path / "m.model")
    given = vocab.with_tokenizer([tmp_path / "m.model", f"threshold:6:{tmp_path / 'counts'}"])
    lines = [line for line in TRAINING if line.isascii() and "<" not in line and line.isprintable()]
    assert given.encode_text(lines) != vocab.encode_text(lines)
    assert_same(given.encode_text(lines), [vocab.encode(real(line)) for line in lines], lines)


@pytest.mark.parametrize(
    "names",
    [
        ["prefix", "sentencepiece"],
        ["sentencepiece", "prefix"],
        pytest.param(["prefix", "sentencepiece", "suffix"], marks=ONLY_3),
    ],
    ids=str,
)
def test_a_recorded_prefix_is_added_at_its_place_in_the_chain(names, files, tmp_path):
    corpus = {"src_prefix": "<2de> formal:", "src_suffix": "<end>"}
    split, stored = real_chain(names, [corpus], subword_model=files / "pieces.model")
    vocab = source_vocab(stored, split, tmp_path)
    assert_splits_alike(vocab.with_tokenizer(files / "pieces.model"), split)


def test_of_several_prefixes_the_text_must_bring_one(files, tmp_path):
    corpora = [{"src_prefix": "<2de>"}, {"src_prefix": "<2fr>"}]
    split, stored = real_chain(["bpe", "prefix"], corpora, subword_model=files / "codes")
    vocab = source_vocab(stored, split, tmp_path).with_tokenizer(files / "codes")
    assert vocab.tokenize(f"<2fr> {PLAIN[0]}") == split(PLAIN[0], "corpus_1")
    with pytest.raises(vb.VocabError, match="'<2de>', '<2fr>'"):
        vocab.tokenize(PLAIN[0])


def test_the_joiner_of_an_early_model_is_found_from_the_tokens():
    real = pyonmttok.Tokenizer(**JOINERS)
    lines = [line for line in TRAINING if line.isprintable() and "▁" not in line]
    vocab = vb.Vocab(list(dict.fromkeys(token for line in lines for token in real(line))))
    ours = [vocab.detokenize(vocab.encode(real(line))) for line in lines]
    assert_same(ours, [real.detokenize(real(line)) for line in lines], lines)
    with pytest.raises(vb.VocabError, match="--tokenizer pyonmttok:"):
        vocab.encode_text("a, b")

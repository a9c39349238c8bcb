"""Subword models, beside SentencePiece, subword-nmt, pyonmttok and tokenizers."""

import io
import random
from collections import Counter

import pytest
from subword_nmt.apply_bpe import BPE, read_vocabulary
from subword_nmt.learn_bpe import learn_bpe
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, Tokenizer

import vocabbridge as vb
from tests.frameworks.tokenizing.judging import assert_same, ids_from, judge, trained, written
from tests.frameworks.tokenizing.lines import LINES, PLAIN, TRAINING
from vocabbridge.tokenizing.bpe import pairs_in, symbols_in
from vocabbridge.tokenizing.steps import with_steps

ENVIRONMENTS = ["splitting", "lowest"]


def shuffled(tokens, unknown="[UNK]"):
    tokens = list(dict.fromkeys([unknown, *tokens]))
    random.Random(0).shuffle(tokens)
    return vb.Vocab(tokens, unk_id=tokens.index(unknown))


def assert_undone(vocab, tokenizer):
    for text in PLAIN:
        ids = vocab.encode_text(text)
        assert vocab.detokenize(ids) == tokenizer.decode(ids) == text


@pytest.mark.parametrize("algorithm", ["unigram", "bpe"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byte_fallback": True},
        {"user_defined_symbols": ["[MASK]", "[SEP]"], "control_symbols": ["[CLS]"]},
        {"normalization_rule_name": "nmt_nfkc_cf", "unk_id": 3, "pad_id": 0},
        {"normalization_rule_name": "identity", "remove_extra_whitespaces": False},
        {"add_dummy_prefix": False},
        {"treat_whitespace_as_suffix": True},
    ],
    ids=str,
)
def test_a_sentencepiece_model(algorithm, options, tmp_path):
    real = trained(tmp_path / "m.model", model_type=algorithm, **options)
    vocab = vb.load(tmp_path / "m.model")
    assert list(vocab.tokens) == real.id_to_piece(list(range(len(real))))
    assert vocab.unk_id == real.unk_id()
    if options.get("treat_whitespace_as_suffix"):
        judge(vocab, real.encode, tmp_path, but=lambda line: len(real.encode(line)) == 1)
    else:
        assert_undone(vocab, judge(vocab, real.encode, tmp_path))
        specials = set(vocab.encode(vocab.specials.values()))
        rows = [ids for ids in real.encode(LINES) if specials.isdisjoint(ids)]
        assert_same(list(map(vocab.detokenize, rows)), real.decode(rows), rows)


@pytest.mark.env("splitting")
def test_marks_stay_as_sentencepiece_leaves_them(tmp_path):
    normalize = trained(tmp_path / "m.model").normalize
    ours = written(vb.load(tmp_path / "m.model"), tmp_path)[0].normalizer.normalize_str
    tones = [vowel + tone for vowel in "aâêôăơưÊ" for tone in "\u0300\u0301\u0303\u0309\u0323"]
    texts = [*tones, "½\u0301", "™\ufe0f", "\uff21\u0323", "e\u0302\u0323", "e\u0323\u0302", "ｶﾞ"]
    # Thai, Burmese, Kannada and Devanagari, in orders that people type and NFC would change.
    texts += [
        "\u0e01\u0e48\u0e39",
        "\u1004\u103a\u1037",
        "\u0ca0\u0cca\u0cd5",
        "\u0915\u094d\u093c",
    ]
    texts += ["\u0ca0\u0cc6\u0cc2\u0cd5", "a\u0323\u093c", "\u1ebf\u0323"]
    assert_same(list(map(ours, texts)), list(map(normalize, texts)), texts)


@pytest.mark.parametrize(("algorithm", "warning"), [("char", None), ("word", "run of unknown")])
def test_a_sentencepiece_model_of_characters_or_words(algorithm, warning, tmp_path):
    real = trained(tmp_path / "m.model", model_type=algorithm)
    judge(vb.load(tmp_path / "m.model"), real.encode, tmp_path, warning=warning)


@pytest.mark.parametrize("algorithm", ["unigram", "bpe"])
def test_the_ids_are_the_vocabularys_and_not_the_models(algorithm, tmp_path):
    real = trained(tmp_path / "m.model", model_type=algorithm)
    vocab = shuffled(["[PAD]", *real.id_to_piece(list(range(3, len(real))))])
    given = vocab.with_tokenizer(tmp_path / "m.model")
    ours = judge(given, lambda line: vocab.encode(real.encode(line, out_type=str)), tmp_path)
    assert_undone(given, ours)


def test_a_batch_and_a_list_of_ids_give_what_single_texts_and_tokens_do(tmp_path):
    real = trained(tmp_path / "m.model", byte_fallback=True)
    vocab = shuffled(real.id_to_piece(list(range(1, len(real) - 40))))
    for each in (vb.load(tmp_path / "m.model"), vocab.with_tokenizer(tmp_path / "m.model")):
        rows = each.encode_text(LINES)
        assert rows == list(map(each.encode_text, LINES))
        assert list(map(each.detokenize, rows)) == list(map(each.detokenize, each.decode(rows)))
        for wrong in ([-1], [5, len(each)], [5.0]):
            with pytest.raises(vb.VocabError):
                each.detokenize(wrong)
        with pytest.raises(vb.VocabError, match="surrogate"):
            each.encode_text(["a", "\ud800"])


@pytest.mark.parametrize("first", ["whitespace", "basic_english"])
def test_sentencepiece_after_another_tokenizer(first, tmp_path):
    real, words = trained(tmp_path / "m.model"), vb.Vocab([]).with_tokenizer(first).tokenize
    vocab = vb.load(tmp_path / "m.model").with_tokenizer([first, tmp_path / "m.model"])
    judge(vocab, lambda line: real.encode(" ".join(words(line))), tmp_path)


def test_another_sentencepiece_model_is_noticed(tmp_path):
    trained(tmp_path / "right.model")
    trained(tmp_path / "wrong.model", [line[::-1] for line in TRAINING])
    with pytest.raises(vb.VocabError, match="probably not the model"):
        vb.load(tmp_path / "right.model").with_tokenizer(tmp_path / "wrong.model")


@pytest.mark.parametrize("algorithm", ["unigram", "bpe", "codes"])
def test_the_placeholders_of_opennmt_3_are_written(algorithm, codes, tmp_path):
    """test_opennmt.py holds `encode_text` to OpenNMT-py on such lines."""
    if algorithm == "codes":
        symbols = symbols_in(pairs_in(codes.read_text("utf-8").partition("\n")[2].strip("\n")))
        model, pieces = codes, [s[:-4] if s.endswith("</w>") else f"{s}@@" for s in symbols]
    else:
        real = trained(model := tmp_path / "m.model", model_type=algorithm)
        pieces = real.id_to_piece(list(range(3, len(real))))
    vocab = vb.Vocab(["<unk>", "</s>", *pieces], unk_id=0, specials={"eos": "</s>"})
    stated = {"kind": "missing", "what": "a model", "spec": "FILE", "spaces_only": True}
    given = with_steps(vocab, [stated]).with_tokenizer(model)
    lines = ["the </s> one", "it</s></s>is", "</s>", "one ｟newline｠two</s> "]
    ours, said = written(given, tmp_path)
    assert not said
    assert_same(ids_from(ours, lines), given.encode_text(lines), lines)


@pytest.fixture
def codes(tmp_path):
    with open(tmp_path / "codes", "w", encoding="utf-8") as file:
        learn_bpe(io.StringIO("\n".join(TRAINING)), file, 200)
    return tmp_path / "codes"


def segmenter(codes):
    real = BPE(io.StringIO(codes.read_text("utf-8")))
    return lambda line: real.segment(line).split()


def test_codes_with_every_piece(codes, tmp_path):
    split = segmenter(codes)
    pairs = [line.split(" ") for line in codes.read_text("utf-8").split("\n")[1:-1]]
    symbols = [symbol for left, right in pairs for symbol in (left, right, left + right)]
    vocab = shuffled(s.removesuffix("</w>") if s.endswith("</w>") else f"{s}@@" for s in symbols)
    given = vocab.with_tokenizer(["whitespace", codes])
    ours = judge(given, lambda line: vocab.encode(split(" ".join(line.split()))), tmp_path)
    assert_undone(given, ours)
    assert "both a word" in written(vocab.with_tokenizer(codes), tmp_path)[1]
    # OpenNMT-py 3 ends a word only at a space.
    stated = {"kind": "missing", "what": "codes", "spec": "FILE", "spaces_only": True}
    given = with_steps(vocab, [stated]).with_tokenizer(codes)
    real = BPE(io.StringIO(codes.read_text("utf-8"))).segment_tokens
    lines = [line for line in LINES if "</s>" not in line]
    expected = [vocab.encode(real(line.strip().split(" "))) for line in lines]
    assert_same(given.encode_text(lines), expected, lines)
    assert_same(ids_from(written(given, tmp_path)[0], lines), expected, lines)


@pytest.mark.parametrize("left_of_a_tab", [[], ["@@"]])
def test_a_tab_or_a_no_break_space_inside_a_word(left_of_a_tab, tmp_path):
    (tmp_path / "codes").write_text("#version: 0.2\na b\na b</w>\n")
    vocab = shuffled(["a", "b", "ab", "a@@", "b@@", "ab@@", *left_of_a_tab])
    ours, said = written(vocab.with_tokenizer(tmp_path / "codes"), tmp_path)
    lines = ["a\tb", "ab\xa0ab a", "\tab\u3000\x1cb  ab\r\n", " \ra"]
    assert not said
    expected = [vocab.encode(segmenter(tmp_path / "codes")(line)) for line in lines]
    assert_same(ids_from(ours, lines), expected, lines)


def test_codes_that_use_a_symbol_before_they_make_it(tmp_path):
    """Here tokenizers, which splits most words for us, gives other pieces than subword-nmt."""
    (tmp_path / "codes").write_text("#version: 0.2\nab a\na b\n")
    vocab = vb.Vocab([]).with_tokenizer(tmp_path / "codes")
    assert (
        vocab.tokenize("ababa") == ["ab@@", "ab@@", "a"] == segmenter(tmp_path / "codes")("ababa")
    )


def test_codes_with_a_vocabulary_threshold(codes, tmp_path):
    counts = Counter(segmenter(codes)(" ".join(TRAINING)))
    rows = "".join(f"{piece} {count}\n" for piece, count in counts.items())
    real = BPE(io.StringIO(codes.read_text("utf-8")), vocab=read_vocabulary(io.StringIO(rows), 5))
    (tmp_path / "counts").write_bytes(f"\ufeff{rows}\n".replace("\n", "\r\n").encode())
    vocab = shuffled(counts)
    given = vocab.with_tokenizer([codes, f"threshold:5:{tmp_path / 'counts'}"])
    assert given.encode_text(TRAINING) != vocab.with_tokenizer(codes).encode_text(TRAINING)
    judge(
        given, lambda line: vocab.encode(real.segment(line).split()), tmp_path, warning="threshold"
    )


def test_a_field_lowers_the_pieces_of_a_model_that_has_capitals(tmp_path):
    real = trained(tmp_path / "m.model")
    pieces = [[piece.lower() for piece in row] for row in real.encode(LINES, out_type=str)]
    tokens = shuffled(piece for row in pieces for piece in row).tokens
    field = vb.Vocab(tokens, unk_id=0, settings={"lower": True, "tokenizer": "own.split"})
    given = field.with_tokenizer(tmp_path / "m.model")
    lines, rows = zip(*(case for case in zip(LINES, pieces) if "s>" not in case[0]))
    assert_same(given.encode_text(lines), list(map(field.encode, rows)), lines)


def test_codes_with_the_pieces_that_a_corpus_kept(codes, tmp_path):
    split = segmenter(codes)
    vocab = shuffled(piece for line in TRAINING for piece in split(line))
    given = vocab.with_tokenizer(codes)
    judge(given, lambda line: vocab.encode(split(line)), tmp_path, warning="lacks")
    with pytest.raises(vb.VocabError, match="lacks"):
        vb.save(given, tmp_path / "refused.json", format="huggingface")


@pytest.mark.parametrize("prepare", [lambda t: t.replace("\n", "\r\n"), "\ufeff{}\n".format])
def test_codes_as_an_editor_saves_them(codes, prepare, tmp_path):
    (tmp_path / "saved").write_bytes(prepare(codes.read_text("utf-8")).encode())
    vocab = shuffled(segmenter(codes)(" ".join(TRAINING)))
    assert vocab.with_tokenizer(tmp_path / "saved").settings == vocab.with_tokenizer(codes).settings


def test_gpt2_merges(tmp_path):
    real = ByteLevelBPETokenizer()
    real.train_from_iterator(TRAINING, vocab_size=500, show_progress=False)
    table, merges = real.save_model(str(tmp_path))
    vocab = vb.load(table).with_tokenizer(merges)
    assert_undone(vocab, judge(vocab, lambda line: real.encode(line).ids, tmp_path))
    assert [vocab.detokenize(ids) for ids in vocab.encode_text(LINES)] == LINES


@pytest.mark.parametrize("lower", [True, False])
def test_a_vocab_txt(lower, tmp_path):
    trainer = BertWordPieceTokenizer(lowercase=lower)
    trainer.train_from_iterator(TRAINING, 400, limit_alphabet=100, show_progress=False)
    (path,) = trainer.save_model(str(tmp_path))
    real, vocab = BertWordPieceTokenizer(path, lowercase=lower), vb.load(path)
    for each in (vocab, vocab.with_tokenizer("bert", lower=lower)):
        assert_undone(each, judge(each, lambda line: ids_from(real, [line])[0], tmp_path))


def test_a_tokenizer_json_for_a_vocabulary_in_another_order(tmp_path):
    real = ByteLevelBPETokenizer(add_prefix_space=True, lowercase=True)
    real.train_from_iterator(TRAINING, 500, special_tokens=["<mask>"], show_progress=False)
    real.save(str(tmp_path / "given.json"))
    real.save_model(str(tmp_path))
    by_merges = vb.load(tmp_path / "given.json").with_tokenizer(tmp_path / "merges.txt")
    assert by_merges.encode_text(" The Cat") == real.encode(" The Cat").ids
    vocab = shuffled(sorted(real.get_vocab()))
    given = vocab.with_tokenizer(tmp_path / "given.json")
    judge(given, lambda line: vocab.encode(real.encode(line).tokens), tmp_path)


def test_truncation_and_padding_are_written_and_are_not_applied(tmp_path):
    real = BertWordPieceTokenizer()
    real.train_from_iterator(TRAINING, 400, show_progress=False)
    whole = ids_from(real, LINES)
    real.enable_truncation(6)
    real.enable_padding(direction="left", length=8)
    real.save(str(tmp_path / "given.json"))
    vocab = vb.load(tmp_path / "given.json")
    assert vocab.encode_text(LINES) == whole
    assert written(vocab, tmp_path)[0].to_str() == Tokenizer.from_str(real.to_str()).to_str()

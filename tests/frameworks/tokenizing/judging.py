"""Holds `encode_text`, and the `tokenizer.json` that we write, to a real library's ids."""

import warnings

import sentencepiece

import vocabbridge as vb
from tests.frameworks.tokenizing.lines import LINES, TRAINING


def trained(path, lines=TRAINING, **options):
    with open(path, "wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=file,
            vocab_size=700 if options.get("byte_fallback") else 400,
            hard_vocab_limit=False,
            minloglevel=2,
            **{"character_coverage": 0.98, **options},
        )
    return sentencepiece.SentencePieceProcessor(model_file=str(path))


def assert_same(ours, theirs, lines):
    ours, theirs = list(ours), list(theirs)
    assert len(ours) == len(theirs) == len(lines)
    wrong = [case for case in zip(lines, ours, theirs) if case[1] != case[2]]
    shortest = sorted(wrong, key=lambda case: len(case[0]))[:4]
    assert not wrong, f"{len(wrong)} lines differ:\n" + "\n".join(map(repr, shortest))


def through_our_format(vocab, folder):
    vb.save(vocab, folder / "ours.json")
    return vb.load(folder / "ours.json")


def written(vocab, folder):
    """The real library's tokenizer for what we write, and the warnings on how it splits."""
    from tokenizers import Tokenizer

    notes = vb.save(
        vocab, folder / "tokenizer.json", format="huggingface", accept=["tokenizer-differs"]
    )
    said = [note.message for note in notes if note.code == "tokenizer-differs"]
    return Tokenizer.from_file(str(folder / "tokenizer.json")), " ".join(said)


def ids_from(tokenizer, lines):
    return [tokenizer.encode(line, add_special_tokens=False).ids for line in lines]


def judge(vocab, encode, folder, *, warning=None, but=lambda line: False):
    """The written file must come with `warning`, or agree on the lines that `but` does not pick."""
    expected = [list(encode(line)) for line in LINES]
    assert len({index for ids in expected for index in ids}) > 20
    vocab = through_our_format(vocab, folder)
    with warnings.catch_warnings():
        warnings.simplefilter("error", vb.VocabWarning)
        assert_same(vocab.encode_text(LINES), expected, LINES)
    tokenizer, said = written(vocab, folder)
    assert max(tokenizer.get_vocab().values()) < len(vocab)
    assert warning in said if warning else not said
    if not warning:
        lines, kept = zip(*(case for case in zip(LINES, expected) if not but(case[0])))
        assert len(lines) > 1800
        assert_same(ids_from(tokenizer, lines), kept, lines)
    return tokenizer

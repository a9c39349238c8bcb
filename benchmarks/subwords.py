"""Subword models on raw text and back, through Python and the command, beside their libraries."""

import io
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import fastest_seconds, measure, measure_in_turns, python_of, report
from benchmarks.tokenizing import corpus

ENVIRONMENT, PIECES = "splitting", 8000
SIZES = {"small": 200, "large": 100_000}
# For each model: the peer, and the most that our time may be of its time on the large input.
MODELS = {
    "WordPiece": ("tokenizers", 1.2),
    "subword-nmt": ("tokenizers", 1.2),
    "byte-level BPE": ("tokenizers", 1.2),
    "SentencePiece": ("sentencepiece", 1.4),
}
# On a small input, the time is that of the imports and of reading the vocabulary.
AT_MOST_WHEN_SMALL = 7
PEERS = {
    "tokenizers": (
        "from tokenizers import Tokenizer\n"
        "model = Tokenizer.from_file(path)\n"
        "encode = lambda lines: [row.ids for row in model.encode_batch_fast(lines)]\n"
    ),
    "sentencepiece": (
        "from sentencepiece import SentencePieceProcessor\n"
        "model = SentencePieceProcessor(model_file=path)\n"
        "encode = lambda lines: model.encode(lines, num_threads=1)\n"
    ),
}
FILTER = (
    "import sys\npath = sys.argv[1]\n{}"
    "for ids in encode(sys.stdin.read().splitlines()): print(' '.join(map(str, ids)))"
)


def train(folder, lines):
    """Writes, for each model, our vocabulary as NAME.json and the peer's file as NAME.peer."""
    import sentencepiece
    from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, CharBPETokenizer

    import vocabbridge as vb

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, vocab_size=PIECES, minloglevel=2
    )
    (folder / "SentencePiece.peer").write_bytes(model.getvalue())
    vocabs = {"SentencePiece": vb.load(folder / "SentencePiece.peer")}
    trainers = {
        "WordPiece": BertWordPieceTokenizer(),
        "byte-level BPE": ByteLevelBPETokenizer(),
        "subword-nmt": CharBPETokenizer(bert_normalizer=False, split_on_whitespace_only=True),
    }
    for name, trainer in trainers.items():
        trainer.train_from_iterator(lines, vocab_size=PIECES, show_progress=False)
        trainer.save(str(folder / f"{name}.peer"))
        files = trainer.save_model(str(folder), name)
        vocabs[name] = vb.load(files[0] if name == "WordPiece" else folder / f"{name}.peer")
    marked = [f"{t}@@".replace("</w>@@", "") for t in vocabs["subword-nmt"].tokens[1:]]
    vocabs["subword-nmt"] = vb.Vocab(["<unk>", *marked], unk_id=0).with_tokenizer(files[1])
    for name, vocab in vocabs.items():
        vb.save(vocab, folder / f"{name}.json")


def race(folder):
    """Each turn starts from the file, so no cache of words outlives it."""
    import vocabbridge as vb

    lines, rows = corpus(SIZES["large"])[1], []
    train(folder, lines[:5000])
    for size, count in SIZES.items():
        texts = lines[:count]
        (folder / size).write_text("".join(f"{line}\n" for line in texts))
        for name, (peer, _) in MODELS.items():

            def ours(name=name, texts=texts):
                return vb.load(folder / f"{name}.json").encode_text(texts)

            def theirs(name=name, texts=texts, peer=peer):
                scope = {"path": str(folder / f"{name}.peer")}
                exec(PEERS[peer], scope)
                return scope["encode"](texts)

            assert ours() == theirs()
            rows.append(["encode_text", name, size, *fastest_seconds(ours, theirs, repeats=2)])
        rows.append(["detokenize", "SentencePiece", size, *race_decoding(folder, texts)])
    print(json.dumps(rows))


def race_decoding(folder, texts):
    from sentencepiece import SentencePieceProcessor

    import vocabbridge as vb

    vocab = vb.load(folder / "SentencePiece.json")
    model = SentencePieceProcessor(model_file=str(folder / "SentencePiece.peer"))
    rows = [ids for ids in model.encode(texts) if model.unk_id() not in ids]
    sides = [lambda: [*map(vocab.detokenize, rows)], lambda: model.decode(rows, num_threads=1)]
    assert sides[0]() == sides[1]()
    return fastest_seconds(*sides, repeats=3)


def race_commands(folder, name, size):
    python, redirect = (
        python_of(ENVIRONMENT),
        ["sh", "-c", 'exec "$@" < "$0" 2> /dev/null', folder / size],
    )
    ours = [python, "-m", "vocabbridge", "encode", folder / f"{name}.json", "--tokenize"]
    theirs = [python, "-c", FILTER.format(PEERS[MODELS[name][0]]), folder / f"{name}.peer"]
    runs = measure_in_turns(
        [*redirect, *ours], [*redirect, *theirs], repeats=2, key=lambda run: run.cpu
    )
    assert runs[0].printed == runs[1].printed
    return [run.cpu for run in runs]


def main():
    with tempfile.TemporaryDirectory() as folder:
        python = python_of(ENVIRONMENT)
        rows = measure(python, "-m", "benchmarks.subwords", folder, repeats=1).result
        for size in SIZES:
            rows += [["encode", n, size, *race_commands(Path(folder), n, size)] for n in MODELS]
    for work, name, size, ours, theirs in rows:
        peer, at_most = MODELS[name]
        at_most = 1.0 if work == "detokenize" else at_most
        at_most = at_most if size == "large" else AT_MOST_WHEN_SMALL
        label = f"{work}: {name}, {SIZES[size]:,} lines"
        report(label, ours, theirs, unit="s", peer=peer, at_most=at_most)


if __name__ == "__main__":
    race(Path(sys.argv[1])) if sys.argv[1:] else main()

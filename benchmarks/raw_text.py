"""`encode` and `decode` on words, and finding the tokenizer, beside plain Python that knows it."""

import json
import random
import sys
import tempfile
from itertools import accumulate, product
from pathlib import Path

import vocabbridge as vb
from benchmarks.harness import fastest_seconds, measure_in_turns, report
from vocabbridge.tokenizing.tokenizer import summary
from vocabbridge.tokenizing.words import basic_english

# Lines of 20 words, and the most that a command may take. A small input measures the imports.
SIZES = {"small": (200, 7), "large": (100_000, 1.5)}
WORDS = list(
    map("".join, product("bdfgklmnprstv", "aeiou", "lmnrstk", "aeiou", "bdgmnprtvz", ["", "a"]))
)
TOKENS = ["<unk>", *". , ' ( ) % - s t 1 the of and to a is that was with".split(), *WORDS]  # noqa: SIM905

_READ = "import json, sys; tokens = json.load(open(sys.argv[1]))\n"
_ENCODE = f"""{_READ}ids = {{token: index for index, token in enumerate(tokens)}}
def basic_english(text):
    text = text.lower().replace('"', "").replace("<br />", " ").replace(";", " ").replace(":", " ")
    for mark in "'.,()!?":
        text = text.replace(mark, f" {{mark}} ")
    return text.split()
split = basic_english if sys.argv[2:] else str.split
for line in sys.stdin:
    print(" ".join([str(ids.get(word, 0)) for word in split(line)]))
"""
_DECODE = f"""{_READ}for line in sys.stdin:
    print(" ".join([tokens[int(index)] for index in line.split()]))
"""


def sentences(count):
    generator, words = random.Random(0), TOKENS[11:]
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for _ in range(count):
        drawn = generator.choices(words, cum_weights=zipf, k=20)
        drawn[3] += "zz"  # An unknown word
        yield f"{' '.join(drawn[:9]).capitalize()}, {' '.join(drawn[9:])}."


def race_commands(work, folder, stdin, flags, peer, at_most):
    def reading(*command):
        return [
            "sh",
            "-c",
            'unset PYTHONUNBUFFERED; exec "$@" < "$0" 2> /dev/null',
            folder / stdin,
            sys.executable,
            *command,
        ]

    vocab = folder / "vocab.json"
    ours, theirs = measure_in_turns(
        reading("-m", "vocabbridge", work.split()[0].rstrip(":"), vocab, *flags),
        reading("-c", peer, vocab, *flags),
        repeats=3,
        key=lambda run: run.cpu,
    )
    assert ours.printed == theirs.printed
    report(work, ours.cpu, theirs.cpu, unit="s", peer="a plain filter", at_most=at_most)


def race_in_python(size, lines, at_most):
    ids = {token: index for index, token in enumerate(TOKENS)}
    vocab = vb.Vocab(TOKENS, unk_id=0)
    rows = vocab.encode_text(lines)
    jobs = {
        "encode_text, found from the tokens": (
            lambda: vocab.encode_text(lines),
            lambda: [[ids.get(word, 0) for word in basic_english(line)] for line in lines],
        ),
        "decode": (
            lambda: vocab.decode(rows),
            lambda: [[TOKENS[index] for index in row] for row in rows],
        ),
    }
    for work, sides in jobs.items():
        assert sides[0]() == sides[1]()
        ours, theirs = fastest_seconds(*sides, repeats=3)
        report(f"{work}: {size}", ours, theirs, unit="s", peer="plain Python", at_most=at_most)


def race_finding(folder):
    """What finding the tokenizer adds to `inspect`."""
    command = [sys.executable, "-m", "vocabbridge", "inspect", folder / "vocab.json"]
    (whole,) = measure_in_turns(command, repeats=3, key=lambda run: run.cpu)
    vocab = vb.Vocab(TOKENS, unk_id=0)
    (ours,) = fastest_seconds(lambda: summary(vocab), repeats=1)
    report(
        "finding the tokenizer",
        ours,
        whole.cpu - ours,
        unit="s",
        peer="the rest of inspect",
        at_most=0.2,
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "vocab.json").write_text(json.dumps(TOKENS))
        race_finding(folder)
        for size, (count, at_most) in SIZES.items():
            lines = list(sentences(count))
            rows = vb.Vocab(TOKENS, unk_id=0).encode_text(lines)
            (folder / "raw").write_text("\n".join(lines))
            (folder / "split").write_text(
                "\n".join(" ".join(basic_english(line)) for line in lines)
            )
            (folder / "ids").write_text("\n".join(" ".join(map(str, row)) for row in rows))
            race_commands(f"encode: {size}", folder, "split", [], _ENCODE, at_most)
            race_commands(
                f"encode --tokenize: {size}",
                folder,
                "raw",
                ["--tokenize"],
                _ENCODE,
                max(at_most, 2),
            )
            race_commands(f"decode: {size}", folder, "ids", [], _DECODE, at_most)
            race_in_python(f"{size}, in Python", lines, max(at_most, 2))


if __name__ == "__main__":
    main()

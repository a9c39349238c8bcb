"""A GloVe file, as whole processes: part of it beside gluonnlp, all beside pandas."""

import random
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import measure, measure_in_turns, python_of, report

ROWS, WIDTH, WANTED = 400_000, 100, 50_000

WORDS = "import sys; words = open(sys.argv[2], encoding='utf-8').read().split()"
OURS = """
import vocabbridge as vb

vocab = vb.build(dict.fromkeys(words, 1), like="gluonnlp")
vectors = vocab.with_vectors(vb.load_vectors(sys.argv[1], only=vocab)).vectors
"""
THEIRS = """
import gluonnlp

vocab = gluonnlp.Vocab(gluonnlp.data.count_tokens(words))
vocab.set_embedding(gluonnlp.embedding.TokenEmbedding.from_file(sys.argv[1]))
vectors = vocab.embedding.idx_to_vec.asnumpy()
"""
WHOLE = """
import sys, time
import {}

started = time.process_time()
vectors = {}
seconds = time.process_time() - started
import zlib; print([seconds, zlib.crc32(vectors.tobytes())])
"""
OURS_WHOLE = WHOLE.format(
    "numpy, vocabbridge as vb; vb.load_vectors", "vb.load_vectors(sys.argv[1]).vectors"
)
PANDAS = WHOLE.format(
    "pandas",
    "pandas.read_csv(sys.argv[1], sep=' ', header=None, index_col=0, quoting=3, na_filter=False)"
    ".to_numpy('float32')",
)
CHECKSUM = "import zlib; print(zlib.crc32(vectors.tobytes()))"


def write_inputs(folder, rows):
    generator = random.Random(0)
    words = [f"word{rank}" if rank % 100 else f"mót{rank}" for rank in range(rows)]
    numbers = [f"{generator.gauss(0, 0.5):.5f}" for _ in range(100_000)]
    with open(folder / "glove.txt", "w", encoding="utf-8") as file:
        for word in words:
            start = generator.randrange(len(numbers) - WIDTH)
            file.write(f"{word} {' '.join(numbers[start : start + WIDTH])}\n")
    (folder / "words.txt").write_text(
        "\n".join(generator.sample(words, rows * WANTED // ROWS)), "utf-8"
    )
    return folder / "glove.txt", folder / "words.txt"


def compare_whole_file(glove, words, rows):
    python = python_of("programs")
    output = glove.with_name("vectors.safetensors")
    convert = ("convert", words, output, "--force", "--vectors", glove)
    ours, theirs, command = measure_in_turns(
        (python, "-c", OURS_WHOLE, glove),
        (python, "-c", PANDAS, glove),
        (python, "-m", "vocabbridge", *convert),
        repeats=2,
        key=lambda run: run.cpu,
    )
    assert ours.result[1] == theirs.result[1], "the two gave different vectors"
    work, row = f"vectors: all {rows:,} by 100", partial(report, peer="pandas", at_most=2)
    row(f"{work}, time", ours.result[0], theirs.result[0], unit="s")
    row(f"{work}, memory", ours.peak_mb, theirs.peak_mb, unit="MB")
    row(f"convert --vectors: an eighth of {rows:,} by 100", command.cpu, theirs.cpu, unit="s")


def main():
    with tempfile.TemporaryDirectory() as folder:
        for rows in (ROWS // 100, ROWS):
            inputs = write_inputs(Path(folder), rows)
            compare_whole_file(*inputs, rows)
        ours = measure(sys.executable, "-c", WORDS + OURS + CHECKSUM, *inputs)
        theirs = measure(python_of("gluonnlp"), "-c", WORDS + THEIRS + CHECKSUM, *inputs, repeats=1)
    assert ours.result == theirs.result, "the two gave different vectors"
    work = "vectors: 50k of 400k by 100"
    report(f"{work}, time", ours.cpu, theirs.cpu, unit="s", peer="gluonnlp", at_most=0.2)
    report(f"{work}, memory", ours.peak_mb, theirs.peak_mb, unit="MB", peer="gluonnlp", at_most=0.1)


if __name__ == "__main__":
    main()

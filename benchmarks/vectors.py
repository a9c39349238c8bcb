"""Vectors for 50k words from a 400k by 100 GloVe file, as whole processes, beside gluonnlp."""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import measure, python_of, report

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
CHECKSUM = "import zlib; print(zlib.crc32(vectors.tobytes()))"


def write_inputs(folder):
    generator = random.Random(0)
    words = [f"word{rank}" if rank % 100 else f"mót{rank}" for rank in range(ROWS)]
    numbers = [f"{generator.gauss(0, 0.5):.5f}" for _ in range(100_000)]
    with open(folder / "glove.txt", "w", encoding="utf-8") as file:
        for word in words:
            start = generator.randrange(len(numbers) - WIDTH)
            file.write(f"{word} {' '.join(numbers[start : start + WIDTH])}\n")
    (folder / "words.txt").write_text("\n".join(generator.sample(words, WANTED)), "utf-8")
    return folder / "glove.txt", folder / "words.txt"


def main():
    with tempfile.TemporaryDirectory() as folder:
        inputs = write_inputs(Path(folder))
        ours = measure(sys.executable, "-c", WORDS + OURS + CHECKSUM, *inputs)
        theirs = measure(python_of("gluonnlp"), "-c", WORDS + THEIRS + CHECKSUM, *inputs, repeats=1)
    assert ours.result == theirs.result, "the two gave different vectors"
    work = "vectors: 50k of 400k by 100"
    report(f"{work}, time", ours.cpu, theirs.cpu, unit="s", peer="gluonnlp", at_most=0.15)
    report(f"{work}, memory", ours.peak_mb, theirs.peak_mb, unit="MB", peer="gluonnlp", at_most=0.1)


if __name__ == "__main__":
    main()

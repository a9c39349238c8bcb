"""`convert` and `inspect` as whole processes, beside the few lines that a user would write."""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import measure, measure_in_turns, python_of, report
from benchmarks.loading import COUNTS

SMALL, LARGE = 1_000, 500_000
# For each peer: its Python, how it writes the file, how it gets the tokens, and by size the most of
# its time that we may take. On a small dict we time little but our imports.
PEERS = {
    "torchtext 0.6": (
        python_of("torchtext060"),
        "import torch, torchtext; torch.save(torchtext.vocab.Vocab(counts), sys.argv[1])",
        "import torch; tokens = torch.load(sys.argv[1], weights_only=False).itos",
        {SMALL: 0.1, LARGE: 1},
    ),
    "pickle.load": (
        sys.executable,
        "import pickle; pickle.dump(dict(zip(counts, range(size))), open(sys.argv[1], 'wb'))",
        "import pickle; t = pickle.load(open(sys.argv[1], 'rb')); tokens = sorted(t, key=t.get)",
        {SMALL: 6, LARGE: 4},
    ),
}
QUIETLY = ("sh", "-c", 'exec "$0" "$@" 2>/dev/null')
THEIRS = {
    "convert": "import json; json.dump(tokens, open(sys.argv[2], 'w'))",
    "inspect": "print(len(tokens), tokens[:8])",
}


def main():
    for peer, (python, write, read, limits) in PEERS.items():
        for size, at_most in limits.items():
            with tempfile.TemporaryDirectory() as folder:
                path, out = Path(folder, "vocab"), Path(folder, "out.json")
                measure(python, "-c", COUNTS + write, path, str(size), repeats=1)
                for command, theirs in THEIRS.items():
                    words = [out, "--to", "list", "--force"] if command == "convert" else []
                    runs = measure_in_turns(
                        (*QUIETLY, sys.executable, "-m", "vocabbridge", command, path, *words),
                        (python, "-c", f"import sys; {read}; {theirs}", path, Path(folder, "peer")),
                        repeats=3,
                        key=lambda run: run.cpu,
                    )
                    work = f"{command}: {size:,} tokens, time"
                    report(work, *(run.cpu for run in runs), unit="s", peer=peer, at_most=at_most)
                assert out.read_text().strip() == Path(folder, "peer").read_text()


if __name__ == "__main__":
    main()

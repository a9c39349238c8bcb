"""inspect, check and migrate on a 2 GB checkpoint, beside torch.load and cp."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import measure, measure_in_turns, python_of, report

# A transformer's tensors, with options and two vocabularies of 50,000 words.
WRITE = """
import argparse, sys, torch
tokens, width, layers = 50_000, 1024, 30
model = {
    f"{side}.embeddings.weight": torch.rand(tokens, width) for side in ("encoder", "decoder")
}
shapes = {f"attention.{name}": (width, width) for name in "qkvo"}
shapes.update({"feed_forward.w_1": (4 * width, width), "feed_forward.w_2": (width, 4 * width)})
for layer in range(layers):
    for name, shape in shapes.items():
        model[f"encoder.layers.{layer}.{name}.weight"] = torch.rand(shape)
        model[f"encoder.layers.{layer}.{name}.bias"] = torch.rand(shape[0])
model["generator.weight"], model["generator.bias"] = torch.rand(tokens, width), torch.rand(tokens)
vocab = {
    side: ["<unk>", "<blank>", *(f"{side}{index}" for index in range(tokens - 2))]
    for side in ("src", "tgt")
}
options = argparse.Namespace(layers=layers, width=width)
torch.save({"model": model, "vocab": vocab, "options": options}, sys.argv[1])
"""
LOAD = "import sys, torch; torch.load(sys.argv[1], weights_only=False)"
READERS = ("inspect", "check")
TARGETS = ("weights-only", "safetensors")
REPEATS = 5


def vocabbridge(*words):
    return (sys.executable, "-m", "vocabbridge", *words)


def measure_writing(*commands, output):
    """They take turns. Each run writes a new file, since replacing one must free its blocks."""

    def run_once(command):
        run = measure(*command, repeats=1)
        output.unlink()
        return run

    turns = [[run_once(command) for command in commands] for _ in range(REPEATS)]
    return [min(runs, key=lambda run: run.wall) for runs in zip(*turns)]


def compare(work, ours, theirs, *, peer, time_ratio, most_mb):
    report(work, ours.wall, theirs.wall, unit="s", peer=peer, at_most=time_ratio)
    report(f"{work}, peak memory", ours.peak_mb, most_mb, unit="MB", peer="allowed", at_most=1)


def main():
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "model.pt"), Path(folder, "output.pt")
        measure(python_of("torch"), "-c", WRITE, source, repeats=1)
        os.sync()  # Or the kernel would write the source out during somebody's turn.
        size = f"{source.stat().st_size / 1e9:.1f} GB checkpoint"
        load, *reads = measure_in_turns(
            (python_of("torch"), "-c", LOAD, source),
            *(vocabbridge(command, source) for command in READERS),
            repeats=REPEATS,
        )
        for command, ours in zip(READERS, reads):
            work = f"{command}, {size}"
            compare(work, ours, load, peer="import and torch.load", time_ratio=0.1, most_mb=100)
        copy, *migrations = measure_writing(
            ("cp", source, output),
            *(vocabbridge("migrate", source, output, "--to", target) for target in TARGETS),
            output=output,
        )
        for target, ours in zip(TARGETS, migrations):
            work = f"migrate to {target}, {size}"
            compare(work, ours, copy, peer="cp", time_ratio=2.5, most_mb=300)


if __name__ == "__main__":
    main()

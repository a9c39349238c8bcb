"""inspect, check and migrate on a 2 GB checkpoint, beside torch.load and cp."""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import measure, python_of, report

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
REPEATS = 3


def vocabbridge(*words):
    return (sys.executable, "-m", "vocabbridge", *words)


def measure_writing(command, output):
    """Each run writes a new file: replacing one would add the time to free its blocks."""
    runs = []
    for _ in range(REPEATS):
        runs.append(measure(*command, repeats=1))
        output.unlink()
    return min(runs, key=lambda run: run.wall)


def compare(work, ours, theirs, *, peer, time_ratio, most_mb):
    report(work, ours.wall, theirs.wall, unit="s", peer=peer, at_most=time_ratio)
    report(f"{work}, peak memory", ours.peak_mb, most_mb, unit="MB", peer="allowed", at_most=1)


def main():
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "model.pt"), Path(folder, "output.pt")
        measure(python_of("torch"), "-c", WRITE, source, repeats=1)
        size = f"{source.stat().st_size / 1e9:.1f} GB checkpoint"
        load = measure(python_of("torch"), "-c", LOAD, source)
        for command in ("inspect", "check"):
            ours = measure(*vocabbridge(command, source))
            work = f"{command}, {size}"
            compare(work, ours, load, peer="import and torch.load", time_ratio=0.1, most_mb=100)
        copy = measure_writing(("cp", source, output), output)
        for target in ("weights-only", "safetensors"):
            ours = measure_writing(vocabbridge("migrate", source, output, "--to", target), output)
            work = f"migrate to {target}, {size}"
            compare(work, ours, copy, peer="cp", time_ratio=2.5, most_mb=300)


if __name__ == "__main__":
    main()

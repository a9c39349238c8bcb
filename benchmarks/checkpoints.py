"""inspect, check and migrate on a 2 GB checkpoint, beside torch.load and cp.

Then remap and a BERT's migration, beside the scripts that a user would write for them.
"""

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
# A language model and a new list of its words.
WRITE_TABLES = """
import random, sys, torch
folder, size, width = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
words = ["<unk>", *(f"w{index}" for index in range(size - 1))]
model = {name: torch.rand(size, width) for name in ("embedding.weight", "output.weight")}
torch.save({"model": {**model, "output.bias": torch.rand(size)}, "vocab": words}, f"{folder}/in.pt")
random.seed(0)
kept = words[1:] if sys.argv[4] == "extended" else random.sample(words[1:], size * 9 // 10)
with open(f"{folder}/words.txt", "w") as file:
    print("<unk>", *kept, *(f"new{index}" for index in range(100)), sep="\\n", file=file)
"""
REMAP_BY_HAND = """
import torch
def work(folder):
    checkpoint = torch.load(f"{folder}/in.pt", mmap=True)
    with open(f"{folder}/words.txt") as file:
        new = file.read().splitlines()
    old_ids = {word: index for index, word in enumerate(checkpoint["vocab"])}
    rows = torch.tensor([old_ids.get(word, -1) for word in new])
    for name, table in checkpoint["model"].items():
        checkpoint["model"][name] = table[rows]
        checkpoint["model"][name][rows < 0] = table.mean(0)
    torch.save({**checkpoint, "vocab": new}, f"{folder}/out")
"""
REMAP = """
import vocabbridge
def work(folder):
    vocabbridge.remap(f"{folder}/in.pt", f"{folder}/out", f"{folder}/words.txt")
"""
# A sentence classifier on a BERT.
WRITE_BERT = """
import sys, torch, transformers
folder, size, layers, width = sys.argv[1], *map(int, sys.argv[2:])
config = transformers.BertConfig(
    vocab_size=size, num_hidden_layers=layers, hidden_size=width, intermediate_size=4 * width,
    num_attention_heads=width // 64,
)
config.save_pretrained(folder)
torch.save(transformers.BertForSequenceClassification(config).state_dict(), f"{folder}/in.pt")
pieces = (f"{'##' * (index % 2)}w{index}" for index in range(size - 5))
with open(f"{folder}/vocab.txt", "w") as file:
    print("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces, sep="\\n", file=file)
"""
BERT_BY_HAND = """
import os, shutil, safetensors.torch, tokenizers, torch
def work(folder):
    os.mkdir(f"{folder}/out")
    weights = torch.load(f"{folder}/in.pt", mmap=True)
    safetensors.torch.save_file(weights, f"{folder}/out/model.safetensors", {"format": "pt"})
    tokenizers.BertWordPieceTokenizer(f"{folder}/vocab.txt").save(f"{folder}/out/tokenizer.json")
    shutil.copy(f"{folder}/config.json", f"{folder}/out")
"""
BERT = """
import vocabbridge
def work(folder):
    options = {"vocab": f"{folder}/vocab.txt", "task": "text-classification"}
    vocabbridge.migrate(f"{folder}/in.pt", f"{folder}/out", to="transformers", **options)
"""
# The second call is the one of a program that has everything imported.
TIME_CALLS = """
import os, shutil, sys, time
for _ in range(int(sys.argv[2])):
    started = time.process_time()
    work(sys.argv[1])
    seconds = time.process_time() - started
    (shutil.rmtree if os.path.isdir(f"{sys.argv[1]}/out") else os.remove)(f"{sys.argv[1]}/out")
print(seconds)
"""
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


def compare_with_script(
    work,
    folder,
    words,
    ours,
    by_hand,
):
    """The command beside a script, and the function beside the script's work after its imports."""
    python = python_of("transformers")

    def fastest(key, *commands):
        return list(map(key, measure_in_turns(*commands, repeats=3, key=key)))

    command = vocabbridge(*words[:1], f"{folder}/in.pt", f"{folder}/result", *words[1:], "--force")
    script = (python, "-c", by_hand + TIME_CALLS, folder, "1")
    times = fastest(lambda run: run.cpu, command, script)
    report(f"{work}, command", *times, unit="s", peer="a torch script", at_most=0.75)
    # The script checks nothing: no checksum, no names of tensors, and no reading back.
    calls = ((python, "-c", code + TIME_CALLS, folder, "2") for code in (ours, by_hand))
    times = fastest(lambda run: run.result, *calls)
    report(f"{work}, Python", *times, unit="s", peer="its work alone", at_most=3)


def remap_and_bert():
    for size, width, order in [
        (5000, 128, "reordered"),
        (200_000, 128, "reordered"),
        (200_000, 128, "extended"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            sizes = map(str, (size, width, order))
            measure(python_of("transformers"), "-c", WRITE_TABLES, folder, *sizes, repeats=1)
            work, words = (
                f"remap, {size:,} words, {order}",
                ("remap", "--new", f"{folder}/words.txt"),
            )
            compare_with_script(work, folder, words, REMAP, REMAP_BY_HAND)
    for name, *sizes in [("tiny", "2000", "2", "128"), ("base", "30000", "12", "768")]:
        with tempfile.TemporaryDirectory() as folder:
            measure(python_of("transformers"), "-c", WRITE_BERT, folder, *sizes, repeats=1)
            words = ("migrate", "--to", "transformers", "--vocab", f"{folder}/vocab.txt")
            words += ("--task", "text-classification")
            work = f"migrate a {name} BERT to transformers"
            compare_with_script(work, folder, words, BERT, BERT_BY_HAND)


def large_checkpoint():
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
    remap_and_bert()
    large_checkpoint()

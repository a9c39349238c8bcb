"""`translate`, `score` and `verify`, beside OpenNMT-py 2.3.0, fairseq, onmt-runner and CTranslate2.

Each figure is the CPU time of a whole process. The models have random weights and never end a
line, so that every program takes the same number of steps.
"""

import random
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import measure, measure_in_turns, python_of, report

BEAM, BATCH = "5", "30"
OLD = "OpenNMT-py 2.3.0"


class Case(NamedTuple):
    name: str
    options: str
    words: int
    lines: int
    # onmt-runner decodes one hypothesis at a time, so it gets fewer.
    lines_for_others: int
    # The mean length of a source line, and the length of each translation.
    length: int
    at_most: float


LSTM = "-encoder_type brnn -layers 2"
TRANSFORMER = "-encoder_type transformer -decoder_type transformer -position_encoding -layers 6"
BASE_SIZE = "-rnn_size 512 -word_vec_size 512"
CASES = [
    Case("character LSTM", f"{LSTM} -rnn_size 128 -word_vec_size 64", 60, 3000, 300, 10, 0.7),
    Case("size-500 LSTM", f"{LSTM} -rnn_size 500 -word_vec_size 500", 30_000, 180, 10, 20, 1.0),
    Case("base transformer", f"{TRANSFORMER} {BASE_SIZE}", 30_000, 90, 30, 20, 1.0),
]
ONE_SENTENCE_AT_MOST = 0.35
BASE = CASES[-1]
SCORED_PAIRS = 1000

WRITE = """
import sys, collections, warnings
warnings.simplefilter("ignore")
import torch, onmt
from onmt.model_builder import build_base_model
from onmt.utils.parse import ArgumentParser
path, words, options = sys.argv[1], int(sys.argv[2]), sys.argv[3].split()
parser = ArgumentParser()
onmt.opts.train_opts(parser)
opt = parser.parse_args([*options, "-data", "x", "-src_vocab", "x", "-param_init", "0.1"])
ArgumentParser.update_model_opts(opt)
fields = onmt.inputters.get_fields("text", None, None)
counts = collections.Counter(f"w{n}" for n in range(words))
for side, specials in [("src", ["<unk>", "<blank>"]), ("tgt", ["<unk>", "<blank>", "<s>", "</s>"])]:
    field = fields[side].base_field
    field.vocab = field.vocab_cls(counts, specials=specials)
torch.manual_seed(0)
model = build_base_model(opt, fields, gpu=False)
model.generator[0].bias.data[:4] = -1e4
weights = {name: x for name, x in model.state_dict().items() if not name.startswith("generator")}
parts = {"model": weights, "generator": model.generator.state_dict(), "vocab": fields, "opt": opt}
torch.save({**parts, "optim": None}, path)
"""
ONMT_RUNNER = """
import sys, onmt_runner
model, beam, batch, length = sys.argv[1], *map(int, sys.argv[2:])
translator, lines = onmt_runner.Translator.load(model), sys.stdin.read().splitlines()
for start in range(0, len(lines), batch):
    found = translator.translate_many(lines[start:start + batch], beam_size=beam, max_length=length)
    print(*found, sep="\\n")
"""
CTRANSLATE2 = """
import os, sys
sys.modules["torch"] = None  # It would import one that is installed, for its converters.
import ctranslate2
model, beam, batch, length = sys.argv[1], *map(int, sys.argv[2:])
translator = ctranslate2.Translator(model, intra_threads=int(os.environ["OMP_NUM_THREADS"]))
options = dict(beam_size=beam, max_batch_size=batch, max_decoding_length=length, length_penalty=0)
for found in translator.translate_batch([line.split() for line in sys.stdin], **options):
    print(*found.hypotheses[0])
"""
CTRANSLATE2_SCORE = """
import sys
sys.modules["torch"] = None
import ctranslate2
sources, targets = ([line.split() for line in open(path)] for path in sys.argv[2:])
translator = ctranslate2.Translator(sys.argv[1], intra_threads=1)
for found in translator.score_batch(sources, targets, max_batch_size=30):
    print(sum(found.log_probs))
"""
PYTHON_SCORE = """
import sys, vocabbridge
for found in vocabbridge.Translator(sys.argv[1], threads=1).score(*map(open, sys.argv[2:])):
    print(sum(found))
"""
WRITE_FAIRSEQ = """
import sys, torch
from fairseq import options, tasks
folder, words = sys.argv[1], int(sys.argv[2])
for language in ("xx", "yy"):
    with open(f"{folder}/dict.{language}.txt", "w") as file:
        file.writelines(f"w{n} 1\\n" for n in range(words))
flags = [folder, "--arch", "transformer", "-s", "xx", "-t", "yy"]
args = options.parse_args_and_arch(options.get_training_parser(), flags)
torch.manual_seed(0)
model = tasks.setup_task(args).build_model(args)
history = [{"criterion_name": "CrossEntropyCriterion", "best_loss": 0}]
parts = {"args": args, "model": model.state_dict(), "optimizer_history": history, "extra_state": {}}
torch.save(parts, f"{folder}/model.pt")
"""


def vocabbridge(environment, *words):
    return (python_of(environment), "-m", "vocabbridge", *words)


def prepare(case, folder):
    model = folder / "model.pt"
    measure(python_of("onmt230"), "-c", WRITE, model, str(case.words), case.options, repeats=1)
    measure(*vocabbridge("onnx", "migrate", model, folder / "onnx", "--to=onnx"), repeats=1)
    if "transformer" in case.options:
        command = vocabbridge("onmt351", "migrate", model, folder / "ct2", "--to=ctranslate2")
        measure(*command, repeats=1)


def write_source(case, lines, path, seed=0):
    rng = random.Random(seed)
    lengths = [rng.randint(case.length // 2, case.length * 3 // 2) for _ in range(lines)]
    rows = [[f"w{rng.randrange(case.words)}" for _ in range(length)] for length in lengths]
    path.write_text("".join(" ".join(row) + "\n" for row in rows))


def commands(case, folder, threads):
    """Each program, ours first, with the source as its stdin."""
    length, source = str(case.length), folder / "source.txt"
    search = ["beam-size", BEAM, "batch-size", BATCH, "max-length", length]
    ours = [f"--{word}" if "-" in word else word for word in search]
    theirs = [f"-{word.replace('-', '_')}" if "-" in word else word for word in search]
    theirs += ["-model", folder / "model.pt", "-src", source, "-output", folder / "old.txt"]
    programs = {
        "ours": vocabbridge("onnx", "translate", folder / "onnx", "--threads", threads, *ours),
        OLD: (python_of("onmt230"), "-m", "onmt.bin.translate", *theirs),
    }
    if "transformer" in case.options:
        program = (python_of("onmt351"), "-c", CTRANSLATE2, folder / "ct2")
        programs["CTranslate2"] = (*program, BEAM, BATCH, length)
    else:
        program = (python_of("onmt230"), "-c", ONMT_RUNNER, folder / "model.pt")
        programs["onmt-runner"] = (*program, BEAM, BATCH, length)
    return {name: limited(program, source, threads) for name, program in programs.items()}


def limited(program, stdin, threads="1"):
    settings = [f"{name}_NUM_THREADS={threads}" for name in ("OMP", "MKL", "OPENBLAS")]
    # On a busy machine torch's threads would spend most of their CPU time spinning.
    settings.append("OMP_WAIT_POLICY=PASSIVE")
    shell = ("sh", "-c", 'exec "$@" < "$0" 2> /dev/null', stdin)
    return (*shell, "env", *settings, "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1", *program)


def measured(programs, repeats):
    return measure_in_turns(*programs, repeats=repeats, key=lambda run: run.cpu)


def compare(case, folder, lines, at_most, repeats):
    write_source(case, lines, folder / "source.txt")
    for threads in ("1", "2"):
        programs = commands(case, folder, threads)
        ours, old = measured([programs["ours"], programs[OLD]], repeats)
        old_lines = (folder / "old.txt").read_text().splitlines()
        same = sum(map(str.__eq__, ours.printed.splitlines(), old_lines))
        work = f"{case.name}, threads: {threads}, same lines: {same:,} of {lines:,}"
        report(work, ours.cpu, old.cpu, unit="s", peer=OLD, at_most=at_most)


def compare_others(case, folder):
    write_source(case, case.lines_for_others, folder / "source.txt")
    programs = commands(case, folder, "1")
    runs = measured(programs.values(), repeats=1)
    times = ", ".join(f"{name} {run.cpu:.2f} s" for name, run in zip(programs, runs))
    print(f"{case.name}, threads: 1, {case.lines_for_others} lines: {times}")


def compare_scoring(folder, pairs, at_most):
    files = (folder / "source.txt", folder / "target.txt")
    for seed, path in enumerate(files):
        write_source(BASE, pairs, path, seed)
    programs = [
        vocabbridge("onnx", "score", folder / "onnx", *files, "--threads=1"),
        (python_of("onnx"), "-c", PYTHON_SCORE, folder / "onnx", *files),
        (python_of("onmt351"), "-c", CTRANSLATE2_SCORE, folder / "ct2", *files),
    ]
    *ours, theirs = measured([limited(program, files[0]) for program in programs], repeats=1)
    for way, run in zip(("score", "Translator.score"), ours):
        gap = max(
            abs(float(a) - float(b)) for a, b in zip(run.printed.split(), theirs.printed.split())
        )
        work = f"{way}, pairs: {pairs:,}, largest difference: {gap:.4f}"
        report(work, run.cpu, theirs.cpu, unit="s", peer="CTranslate2", at_most=at_most)


def compare_verifying(folder):
    """Without `verify`, a user translates again with the old program and compares the files."""
    write_source(BASE, BASE.lines_for_others, folder / "source.txt")
    [old] = measured([commands(BASE, folder, "1")[OLD]], repeats=1)
    files = ("--source", folder / "source.txt", "--expect", folder / "old.txt")
    flags = ("--threads=1", f"--max-length={BASE.length}")
    program = vocabbridge("onnx", "verify", folder / "model.pt", *files, *flags)
    [ours] = measured([limited(program, folder / "source.txt")], repeats=1)
    report(
        f"verify --expect, {BASE.lines_for_others} lines",
        ours.cpu,
        old.cpu,
        unit="s",
        peer=OLD,
        at_most=1.0,
    )


def compare_with_fairseq(folder):
    """From the checkpoint on both sides. The lines are as long as the sources, on average."""
    measure(python_of("fairseq"), "-c", WRITE_FAIRSEQ, folder, str(BASE.words), repeats=1)
    model, source, length = folder / "model.pt", folder / "source.txt", BASE.length
    flags = ("--threads=1", f"--min-length={length}", f"--max-length={length}")
    ours = vocabbridge("onnx", "translate", model, *flags)
    flags = (
        f"--batch-size={BATCH}",
        "--buffer-size=1000",
        f"--min-len={length}",
        f"--max-len-b={length}",
    )
    theirs = (
        python_of("fairseq"),
        "-m",
        "fairseq_cli.interactive",
        folder,
        "--path",
        model,
        "-s",
        "xx",
        "-t",
        "yy",
        "--cpu",
        *flags,
    )
    for lines in (1, BASE.lines):
        write_source(BASE, lines, source)
        new, old = measured([limited(ours, source), limited(theirs, source)], repeats=1)
        old_lines = [line.split("\t")[2] for line in old.printed.splitlines() if line[:2] == "H-"]
        same = sum(map(str.__eq__, new.printed.splitlines(), old_lines))
        work = f"fairseq's base transformer, same lines: {same} of {lines}"
        report(work, new.cpu, old.cpu, unit="s", peer="fairseq 0.12.2", at_most=0.6)


def main():
    for case in CASES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            prepare(case, folder)
            compare(case, folder, 1, ONE_SENTENCE_AT_MOST, repeats=2)
            compare(case, folder, case.lines, case.at_most, repeats=1)
            compare_others(case, folder)
            if case is BASE:
                compare_scoring(folder, 1, at_most=2.0)
                compare_scoring(folder, SCORED_PAIRS, at_most=1.1)
                compare_verifying(folder)
    with tempfile.TemporaryDirectory() as name:
        compare_with_fairseq(Path(name))


if __name__ == "__main__":
    main()

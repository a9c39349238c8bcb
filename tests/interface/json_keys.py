"""The keys that each `--json` prints, as paths. `*` stands for a name that the file supplies."""

import contextlib
import functools
import io
import json
import pickle
import tempfile
from pathlib import Path

import vocabbridge as vb
from tests.locations import FIXTURES
from vocabbridge.cli.main import main
from vocabbridge.cli.verify import as_data
from vocabbridge.seq2seq.verify.verification import Finding, Verification

_NAMED_BY_THE_FILE = {
    "vocabs",
    "specials",
    "roles",
    "settings",
    "refused",
    "sources",
    "arguments",
    "attributes",
}
_INSPECTED = [
    "cotk-0.1.0/general.pkl",
    "kobert/transformers-3.1.0.state.pt",
    "opennmt-0.4.1/rnn.pt",
    "vocabbridge-format-1/bundle.json",
]


@functools.cache
def lines():
    with tempfile.TemporaryDirectory() as folder:
        inspected = [*(FIXTURES / name for name in _INSPECTED), *_made_to_inspect(Path(folder))]
        commands = [("inspect", path) for path in inspected] + _diffs(Path(folder))
        commands.append(("inspect", FIXTURES / "torch-1.0.0/bags.pt", "--layers"))
        found = {f"json {words[0]} {key}" for words in commands for key in _keys(_printed(words))}
    # Running `verify` takes onnxruntime, which the core suite lacks.
    finding = Finding("line", "")
    verification = Verification([finding], [finding], notes=[vb.Note("", "")])
    return sorted(found | {f"json verify {key}" for key in _keys(as_data(verification))})


class Example:
    """As torchtext's, which a shard is known by."""


def _made_to_inspect(folder):
    """A model's folder and a dataset shard, which no fixture is."""
    vb.migrate(FIXTURES / "opennmt-0.4.1/rnn.pt", folder / "eole", to="eole")
    example = Example()
    example.src = ["a"]
    (folder / "shard").write_bytes(pickle.dumps([example]))
    return [folder / "eole", folder / "shard"]


def _diffs(folder):
    """Two files that differ in every way, compared whole and by one name."""
    a = vb.Vocab(["the", "cat", "The", "old"], specials={"pad": "the"}, aliases={"The": 0})
    b = vb.Vocab(["the", "new", "THE", "cat"], aliases={"The": 0, "THE": 0})
    paths = [folder / "a.json", folder / "b.json"]
    vb.save({"src": a, "tgt": vb.Vocab(["a", "b"])}, paths[0])
    vb.save({"src": b, "tgt": vb.Vocab(["b", "a"])}, paths[1])
    return [("diff", *paths), *(("diff", *paths, "--name", name) for name in ("src", "tgt"))]


def _printed(words):
    with (
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        main([*map(str, words), "--json"])
    return json.loads(out.getvalue())


def _keys(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")
    elif isinstance(value, dict):
        parent = path.rpartition(".")[2]
        for key, item in value.items():
            if parent not in _NAMED_BY_THE_FILE and not path.endswith("[].tensors"):
                yield f"{path}.{key}"
                yield from _keys(item, f"{path}.{key}")
            elif parent != "settings":
                yield from _keys(item, f"{path}.*")

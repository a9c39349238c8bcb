"""Every route by which a file can name a callable, and a witness that sees it being used."""

import os
import sys

import pytest

import vocabbridge as vb
from vocabbridge.containers import torch_writing
from vocabbridge.containers.pickles.records import Name, Record, Table, call, instance
from vocabbridge.containers.pickles.writer import write_pickle

WITNESS = """
open("imported", "w").close()

def call(*arguments):
    open("called", "w").close()

class Unlisted:
    def __new__(cls, *arguments):
        call()
"""
# Each name, with arguments that would leave a trace.
CALLABLES = {
    "os.system": ("mkdir called",),
    "os.mkdir": ("called",),
    "builtins.eval": ("open('called', 'w').close()",),
    "builtins.open": ("called", "w"),
    "builtins.__import__": ("witness",),
    "numpy.save": ("called", 1),
    "torch.save": (1, "called"),
    "witness.call": (),
    "witness.Unlisted": (),
}


class Own:
    def method(self, *arguments):
        os.mkdir("called")


def partial(function, args):
    return call("functools.partial", function, state=(function, args, {}, None))


def disguises(path):
    """The name itself, and each way to spell it or to bind its arguments."""
    name, args = Name.of(path), CALLABLES[path]
    module = call("dill._dill._import_module", name.module)
    return [
        name,
        partial(name, args),
        partial(Name.of("collections.defaultdict"), (partial(name, args),)),
        call("builtins.getattr", module, name.name),
        call("builtins.getattr", call("builtins.__import__", name.module), name.name),
        Name(__name__, "Own.method"),
        call("builtins.getattr", instance(f"{__name__}.Own", {}), "method"),
        Name(__name__, f"Own.method.__globals__.{path}"),
        call("builtins.getattr", instance(f"{__name__}.Own", {}), "__class__"),
    ]


def plain_routes(named, args):
    own = f"{__name__}.Own"
    return [
        named,
        Record(named, args),
        Record(named, args, new=True),
        call("copyreg._reconstructor", named, Name.of("builtins.object"), None),
        call("copyreg._reconstructor", Name.of(own), named, args),
        call("copyreg.__newobj_ex__", named, args, {}),
        call("collections.defaultdict", named),
        call("collections.OrderedDict", state={"items": named}),
        call("collections.Counter", instance("argparse.Namespace", {"keys": named})),
        call("builtins.set", Record(named, args)),
        call("builtins.int", instance("argparse.Namespace", {"__int__": named})),
        call("numpy.core.multiarray._reconstruct", named, (0,), b"b"),
        call("numpy.core.multiarray.scalar", named, args),
        instance("argparse.Namespace", {"__setstate__": named, "__class__": named}),
        instance(own, (None, {"__class__": named})),
        instance(own, {"extend": named}, Table(["a"], [named])),
        instance("gluonnlp.vocab.Vocab", call("collections.defaultdict", named)),
        instance("gluonnlp.vocab.Vocab", {"_token_to_idx": call("collections.defaultdict", named)}),
    ]


@pytest.fixture
def witness(tmp_path, monkeypatch):
    (tmp_path / "witness.py").write_text(WITNESS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    assert "witness" not in sys.modules
    assert set(os.listdir()) <= {"witness.py", "file"}


def load_and_use(records, uses, *, as_torch=False, allow=(Own,)):
    """Whether it loads. What loads is then used in each way, which may fail."""
    with open("file", "wb") as file:
        torch_writing.write([records], file) if as_torch else file.write(write_pickle([records]))
    try:
        (loaded,) = vb.load_checkpoint("file", allow=allow)
    except vb.VocabError:
        return False
    for use in uses:
        try:  # noqa: SIM105
            use(loaded)
        except Exception:
            pass
    return True

"""The installer beside real releases of torch and torchtext."""

import shutil
import zipfile

import pytest

from tests.compat.programs import RUN, python, run_program, write_files
from tests.locations import FIXTURES

ENVIRONMENTS = ["torch", "torchtext060", "torchtext0120", "gluonnlp"]


@pytest.mark.env("torchtext0120")
@pytest.mark.parametrize(
    ("options", "expected"),
    [(["--real"], "torchtext"), ([], "vocabbridge.compat.torchtext")],
)
def test_a_real_torchtext_is_used_only_when_asked_for(options, expected, tmp_path):
    program = "import torch, torchtext; print(torchtext.__name__)"
    done = run_program(tmp_path, program, launcher=[*RUN, *options])
    assert (done.stdout.strip(), done.stderr) == (expected, "")


@pytest.mark.env("torch")
def test_torch_load_alone_works_beside_a_torchtext_that_fails_to_import(tmp_path):
    write_files(tmp_path, {"torchtext.py": "import torch; raise OSError('undefined symbol')"})
    shutil.copy(FIXTURES / "torchtext-0.12.0" / "compiled.pt", tmp_path)
    program = """
        import torch
        vocab = torch.load("compiled.pt", weights_only=True)
        print(vocab(vocab.get_itos()[:3]))
    """
    assert run_program(tmp_path, program).stdout == "[0, 1, 2]\n"


@pytest.mark.env("gluonnlp")
def test_a_real_library_is_not_imported_for_a_program_that_does_not_ask(tmp_path):
    program = "import sys, torch; print({'gluonnlp', 'mxnet', 'torchtext'} & set(sys.modules))"
    assert run_program(tmp_path, program).stdout == "set()\n"


@pytest.mark.env("torchtext060", "torchtext0120")
@pytest.mark.parametrize("first", ["import torchtext", ""])
def test_a_direct_import_loads_every_release_s_files_beside_a_real_torchtext(first, tmp_path):
    program = f"""
        import pickle, sys, torch
        {first}
        from vocabbridge.compat.torchtext import transforms, vocab
        torch.save(vocab.vocab(dict(a=1)), "own.pt")
        for options in [{{}}] if torch.__version__[0] == "1" else [{{}}, dict(weights_only=False)]:
            load = lambda path: torch.load(path, **options)
            modern = load(sys.argv[1] + "/torchtext-0.12.0/compiled.pt")
            assert transforms.VocabTransform(modern)([modern.get_itos()[:2]]) == [[0, 1]]
            assert isinstance(modern, vocab.Vocab)
            assert load("own.pt")(["a"]) == [0]
            for file in ["0.3.1/vocab", "0.6.0/vocab", "0.6.0/field", "0.11.2/field"]:
                loaded = load(f"{{sys.argv[1]}}/torchtext-{{file}}.pt")
                classic = getattr(loaded, "vocab", loaded)
                assert classic.stoi[classic.itos[3]] == 3 and classic.stoi["never seen"] == 0, file
                assert isinstance(classic, vocab.Vocab), file
        later_class = pickle.loads(b"ctorchtext.transforms\\nMaskTransform\\n.")
        assert later_class is transforms.MaskTransform
        import torchtext
        print(torchtext.__name__, torchtext.vocab.Vocab.__module__.partition(".")[0])
    """
    done = run_program(tmp_path, program, FIXTURES, launcher=())
    assert (done.stdout, done.stderr) == ("torchtext torchtext\n", "")


@pytest.mark.env("torch")
def test_the_unpinned_wheel_asks_for_a_pin_and_has_a_stub_for_each_module(tmp_path):
    python(tmp_path, "-m", "vocabbridge", "wheels", "wheels")
    for name in ("torchtext-0.18.0.post1", "gluonnlp-0.10.0"):
        with zipfile.ZipFile(tmp_path / f"wheels/{name}+vocabbridge-py3-none-any.whl") as wheel:
            wheel.extractall(tmp_path)
    program = """
        import pathlib, sys, gluonnlp
        from vocabbridge.compat.torchtext.vocab import build_vocab_from_iterator
        for stub in pathlib.Path().rglob("*.pyi"):
            name = ".".join(stub.with_suffix("").parts).removesuffix(".__init__")
            assert name in sys.modules, name
        build_vocab_from_iterator(["ab"])
    """
    write_files(tmp_path, {"app.py": program})
    assert "as in `torchtext==0.6.0` or" in python(tmp_path, "app.py").stderr.splitlines()[-1]


@pytest.mark.env("torch")
@pytest.mark.parametrize(
    ("version", "shown"), [("0.17.2+cpu", "0.17.2 0.17.2"), ("0.10.0a0+vocabbridge", "0.18.0 None")]
)
def test_only_the_wheel_of_a_whole_release_names_one(version, shown, tmp_path):
    python(tmp_path, "-m", "vocabbridge", "wheels", "wheels")
    with zipfile.ZipFile(tmp_path / f"wheels/torchtext-{version}-py3-none-any.whl") as wheel:
        wheel.extractall(tmp_path)
    program = """
        import torchtext
        from vocabbridge.compat.installer import TORCHTEXT
        print(torchtext.__version__, TORCHTEXT.release)
    """
    for launcher in [(), RUN]:
        assert run_program(tmp_path, program, launcher=launcher).stdout.strip() == shown


@pytest.mark.env("torch")
def test_what_we_convert_loads_with_torch_s_safe_default(tmp_path):
    program = """
        import collections, functools, pickle, torch
        import vocabbridge as vb
        for unknown in (0, 2):
            tokens = ["a", "b"]
            tokens.insert(unknown, "<unk>")
            for target in ("torchtext-classic", "torchtext-field"):
                vb.save(vb.Vocab(tokens, unk_id=unknown), "saved.pt", format=target)
                loaded = torch.load("saved.pt")
                stoi = getattr(loaded, "vocab", loaded).stoi
                print([stoi[word] for word in ("a", "b", "new")], end=" ")
        for other in (functools.partial(list, "ab"), functools.partial(int, "3", base=8)):
            torch.save(collections.defaultdict(other), "other.pt")
            try:
                torch.load("other.pt")
            except pickle.UnpicklingError as error:
                print("functools.partial" in str(error), end=" ")
    """
    printed = "[1, 2, 0] " * 2 + "[0, 1, 2] " * 2 + "True " * 2
    assert run_program(tmp_path, program).stdout == printed

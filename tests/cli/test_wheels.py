"""`vocabbridge wheels`. The tox environment `wheels` installs what it writes."""

import zipfile

import pytest

from tests.compat.programs import python, write_files
from tests.systems import split_command


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Known metadata for vocabbridge, whether or not this copy is installed."""
    metadata = "Metadata-Version: 2.1\nName: vocabbridge\nVersion: 0.1\nRequires-Dist: numpy\n"
    write_files(tmp_path, {"site/vocabbridge-0.1.dist-info/METADATA": metadata})
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.chdir(tmp_path)


def test_it_prints_the_next_command_and_writes_the_same_wheels_again(cli, installed, tmp_path):
    write_files(tmp_path, {"my wheels/other.whl": "kept"})
    contents = []
    for _ in range(2):
        done = cli("wheels", "my wheels")
        words = ["pip", "install", "-f", "my wheels", "-r", "requirements.txt"]
        assert split_command(done.stdout) == words
        contents.append({path: path.read_bytes() for path in tmp_path.glob("my wheels/*")})
    assert contents[0] == contents[1] and b"kept" in contents[0].values()
    assert "it is not a folder" in cli("wheels", "my wheels/other.whl").stderr


@pytest.mark.parametrize(
    ("release", "printed"),
    [
        ("0.6.0", "0.6.0 ['[UNK]', '[PAD]', '[MASK]', '[SEP]', '[CLS]'] ['É']"),
        ("0.10.0", "0.10.0 ['[UNK]', '[CLS]', '[SEP]', '[MASK]', '[PAD]'] ['E']"),
    ],
)
def test_a_wheel_behaves_as_its_release(release, printed, cli, installed, tmp_path):
    cli("wheels", "wheels")
    with zipfile.ZipFile(f"wheels/gluonnlp-{release}+vocabbridge-py3-none-any.whl") as wheel:
        wheel.extractall()
    program = """
        import gluonnlp.data, mxnet
        split = gluonnlp.data.BERTBasicTokenizer(lower=False)
        print(gluonnlp.__version__, gluonnlp.vocab.BERTVocab().idx_to_token, split("É"))
    """
    write_files(tmp_path, {"app.py": program})
    for launcher in [(), ("-m", "vocabbridge", "run"), ("-m", "vocabbridge", "run", "--force")]:
        done = python(tmp_path, "-X", "utf8", "-W", "error", *launcher, "app.py")
        assert (done.stdout.strip(), done.stderr) == (printed, "")


def test_it_names_an_installed_package_that_pip_would_keep(cli, installed, tmp_path):
    real = "Metadata-Version: 2.1\nName: torchtext\nVersion: 0.6.0\n"
    write_files(tmp_path, {"site/torchtext-0.6.0.dist-info/METADATA": real})
    assert cli("wheels", "wheels").stdout.splitlines()[0] == "pip uninstall -y torchtext"

"""The releases that a program's own files name, and what happens where none does."""

import pytest

from tests.compat.programs import RUN, python, write_files
from vocabbridge.compat.run.pinning import find_in_notebook


@pytest.mark.parametrize(
    ("source", "release"),
    [
        ("!pip install -U torch==1.8.0+cu111 torchtext==0.9.0 -f folder", "0.9.0"),
        ("%pip install -q 'TorchText == 0.6'", "0.6"),
        ("!{sys.executable} -m pip3 install spacy \\\n  torchtext~=0.10.0", "0.10.0"),
        ("%%bash\r\nconda install -c pytorch torchtext=0.8.*\r\n", "0.8"),
        ('!pip install "torchtext<0.9"', "0.8.1"),
        ('!pip install "torchtext>=0.4,<=0.12"', "0.12.0"),
        ("!pip install torchtext==0.4\n!pip install torchtext==0.6.0  # newer", "0.6.0"),
        ("!pip install torchtext", None),
        ('!pip install "torchtext>=0.9"', None),
        ("# !pip install torchtext==0.6.0", None),
        ("!pip uninstall torchtext==0.6.0", None),
        ("!pip install my-torchtext==0.6.0 torchtext==0.1.1", None),
        ("print('pip install torchtext==0.6.0 may help')", None),
    ],
)
def test_a_pin_is_found_as_people_write_it(source, release):
    assert find_in_notebook(source).get("torchtext") == release


@pytest.mark.parametrize(
    ("source", "release"),
    [
        ("!pip install gluonnlp pandas tqdm", "0.10.0"),
        ("!pip install gluonnlp\n!pip install gluonnlp==0.8.0", "0.8.0"),
        ("!pip install gluonnlp-extras folder/gluonnlp", None),
    ],
)
def test_an_unpinned_gluonnlp_is_its_last_release(source, release):
    assert find_in_notebook(source).get("gluonnlp") == release


CASED_BERT = """
    import gluonnlp as nlp
    vocab = nlp.vocab.BERTVocab(nlp.data.count_tokens(["\\xe9", "e", "\\xdf"]))
    split = nlp.data.BERTTokenizer(vocab, lower=False)
    print(ascii(split("\\xdf \\xf6")), end="")
    print(ascii(split("\\xe9")))
"""


@pytest.mark.parametrize(("release", "token"), [("0.8", "\\xe9"), ("0.10", "e")])
def test_a_cased_bert_stops_where_its_release_decides_the_tokens(release, token, tmp_path):
    write_files(tmp_path, {"app.py": CASED_BERT})
    alike = "['\\xdf', '[UNK]']"
    stopped = python(tmp_path, *RUN, "app.py")
    assert (stopped.returncode, stopped.stdout) == (1, alike)
    assert f"`--gluonnlp {release}`" in stopped.stderr
    done = python(tmp_path, *RUN, "--gluonnlp", release, "app.py")
    assert (done.stdout, done.stderr) == (f"{alike}['{token}']\n", "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_pin_in_requirements_names_the_release(encoding, tmp_path):
    write_files(tmp_path, {"src/app.py": CASED_BERT})
    listed = "GluonNLP == 0.8.1  # old\r\n# gluonnlp==0.9.1\r\ntorchtext==0.6.0\r\n"
    (tmp_path / "requirements.txt").write_bytes(listed.encode(encoding))
    done = python(tmp_path, *RUN, "src/app.py")
    assert done.stdout.endswith("['\\xe9']\n")
    # pip may have chosen a later torchtext by the Python, so that pin tells nothing.
    assert done.stderr == "note: the stand-in acts as requirements.txt's gluonnlp 0.8.1.\n"
    assert python(tmp_path, *RUN, "--gluonnlp", "0.10", "src/app.py").stdout.endswith("['e']\n")

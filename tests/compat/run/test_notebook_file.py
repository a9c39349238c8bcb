"""The releases that a notebook's own install lines name."""

import pytest

from vocabbridge.compat.run.notebook_file import Cell, find_pins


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
    assert find_pins([Cell("cell 1", source, [])]).get("torchtext") == release

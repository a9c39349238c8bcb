"""The table of hints."""

import re

import pytest

from tests.compat.programs import RUN, python, write_files
from vocabbridge.compat.run import known_errors
from vocabbridge.compat.run.known_errors import KNOWN_ERRORS


def test_a_row_names_only_facts_that_exist():
    named = {fact for known in KNOWN_ERRORS for fact in (known.when, known.unless) if fact}
    assert named == set(known_errors._current_facts())


@pytest.mark.parametrize("flag", ["--cpu", "--trust-pickles"])
def test_a_hint_that_recommends_a_flag_is_not_given_when_it_is_on(flag):
    recommending = [k for k in KNOWN_ERRORS if re.search(rf"(run |add `){flag}", k.advice)]
    assert recommending and {known.unless for known in recommending} == {flag}


@pytest.mark.parametrize(
    "failure",
    [
        "Could not load this library: /lib/torchtext/lib/libtorchtext.so",
        "/lib/torchtext/_torchtext.so: undefined symbol: _ZN5torch",
        "[WinError 127] The specified procedure could not be found",
        "dlopen(/lib/torchtext/lib/libtorchtext.so, 0x0006): Symbol not found: __ZN2at",
    ],
)
def test_a_real_torchtext_that_cannot_load_is_not_replaced_under_real(failure, tmp_path):
    files = {"torchtext.py": f"raise OSError({failure!r})", "train.py": "import torchtext"}
    write_files(tmp_path, files)
    done = python(tmp_path, *RUN, "--real", "train.py")
    assert done.returncode == 1 and "Leave out `--real`" in done.stderr.splitlines()[-1]

"""Lines that once reshaped a tensor through its `.data`."""

import pytest

from tests.compat.programs import run_program, write_files
from vocabbridge.compat.run import lost_reshapes


@pytest.mark.parametrize(
    ("line", "is_lost"),
    [
        ("x.data.t_()", True),
        ("batch.text.data.t_(), y.data.sub_(1)", True),
        ("x.data.resize_(3).copy_(y)", True),
        ("x.data.unsqueeze_ (0)", True),
        ("x = x.data.t_()", False),
        ("x.t_()", False),
        ("self.data.t_()", False),
        ("x.data.sub_(1)  # x.data.t_()", False),
        ("'x.data.t_()'", False),
        ("x.data.t_(", False),
    ],
)
def test_only_a_reshape_that_is_thrown_away_is_reported(line, is_lost, monkeypatch, recwarn):
    monkeypatch.setattr(lost_reshapes, "FOUND", {})
    lost_reshapes.check(f"pass\r\n{line}".encode(), "train.py")
    assert [warning.lineno for warning in recwarn] == ([2] if is_lost else [])


def test_a_reshape_in_a_tuple_is_to_be_moved_out_of_it(monkeypatch, recwarn):
    monkeypatch.setattr(lost_reshapes, "FOUND", {})
    lost_reshapes.check(b"x.data.t_(), y.data.sub_(1)", "train.py")
    assert str(recwarn[0].message).endswith("`x.data = x.data.t_()` on a line of its own.")


def test_the_programs_modules_are_read_and_libraries_are_not(tmp_path):
    lost = "def step(x):\n    x.data.t_()\n"
    write_files(tmp_path, {"loop.py": lost, "site-packages/library.py": lost})
    program = """
        import sys, warnings
        warnings.simplefilter("ignore")
        sys.path.append("site-packages")
        import library, loop
        if False: y.data.squeeze_()
    """
    warned = run_program(tmp_path, program).stderr
    assert warned.count("VocabWarning") == 2
    assert "loop.py:2: " in warned and "program.py:6: " in warned
    assert "Write `x.data = x.data.t_()`" in warned

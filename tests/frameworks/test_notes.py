"""The rows of the table of warnings and refusals that need a framework."""

import pytest

from tests import note_cases
from tests.locations import ENVIRONMENT

ENVIRONMENTS = ["torch", "splitting", "transformers", "eole"]


@pytest.mark.parametrize(("code", "level", "function"), note_cases.parameters(ENVIRONMENT))
def test_an_input_draws_its_note(code, level, function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    note_cases.assert_draws(code, level, function)


def test_no_row_is_left_to_an_environment_that_skips_this_file():
    assert {env for _, _, env, _ in note_cases.all_cases()} <= {None, *ENVIRONMENTS}

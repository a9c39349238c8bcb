"""An `onnx` folder that a release wrote translates and scores as it did."""

import pytest

from tests.locations import ENVIRONMENT
from tests.released import ONNX_FOLDERS, assert_translates, runnable

ENVIRONMENTS = ["onnx", "transformers"]

pytestmark = [
    pytest.mark.filterwarnings("ignore::vocabbridge.VocabWarning"),
    pytest.mark.parametrize("stored", runnable(ONNX_FOLDERS, ENVIRONMENT), ids=str),
]


def test_a_translator_gives_the_pinned_results(stored):
    assert_translates(stored)


def test_the_command_gives_the_pinned_lines(stored, cli_process):
    lines, (_, by_default) = stored.answers["lines"], stored.answers["searches"][0]
    result = cli_process("translate", stored.folder / "onnx" / stored.name, input="\n".join(lines))
    assert result.returncode == 0
    assert result.stdout.splitlines() == [text for [(text, _, _)] in by_default]

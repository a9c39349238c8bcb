"""The commands that `inspect` gives for a model and for its ONNX folder work as pasted."""

import io

from tests.cli.test_next_steps import RNN, commands_in, copied
from tests.locations import FIXTURES


def test_they_lead_to_the_old_translation(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = (FIXTURES / "opennmt-inputs/plain.src").read_bytes()
    expected = (FIXTURES / "opennmt-0.4.1/rnn.beam5.txt").read_text("utf-8")

    def follow(path):
        commands = commands_in(cli("inspect", "--", path))
        for words in commands:
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(source)))
            result = cli(*words)
            assert result.returncode == 0, (words, result.stderr)
        assert result.stdout == expected
        return commands

    folder = follow(copied(RNN)())[1][2]
    follow(folder)
    (words,) = commands_in(cli("inspect", f"{folder}/encoder.onnx"))
    assert words == ["inspect", folder]

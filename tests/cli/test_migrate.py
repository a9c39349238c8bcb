from tests.locations import FIXTURES

MODEL = FIXTURES / "opennmt-0.4.1" / "rnn.pt"


def test_notes_go_to_stderr_and_only_force_overwrites(cli, tmp_path):
    command = ("migrate", MODEL, tmp_path / "out.pt", "--to", "weights-only")
    result = cli(*command)
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr.endswith(f"wrote {command[2]} (weights-only)\n")
    assert "argparse.Namespace" in result.stderr
    again = cli(*command)
    assert (again.returncode, "--force" in again.stderr) == (2, True)
    assert cli(*command, "--force").returncode == 0


def test_an_unknown_target_lists_the_known(cli, tmp_path):
    result = cli("migrate", MODEL, tmp_path / "out", "--to", "tflite")
    assert (result.returncode, "ctranslate2" in result.stderr) == (2, True)

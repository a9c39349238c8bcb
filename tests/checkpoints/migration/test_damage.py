"""One flipped bit in a weight stops every target, however that target reads the weights."""

import gzip
import lzma

import pytest

from tests.checkpoints.gluon.editing import MODELS, arrays_of
from tests.seq2seq.opennmt import editing
from tests.seq2seq.opennmt.toys import files_of
from vocabbridge.checkpoints.migration import table
from vocabbridge.seq2seq.model import SOURCE_WORDS

# These two need their libraries, and are tested with them.
TARGETS = {*table.ANY.targets_at, *table.OPENNMT.targets_at} - {"onnx", "ctranslate2"}
WEIGHTS = [
    ("model", SOURCE_WORDS),
    ("model", "decoder.transformer_layers.0.feed_forward.w_2.weight"),
    ("generator", "0.bias"),
]


def flip_a_bit(path, array):
    content, data = bytearray(path.read_bytes()), array.tobytes()
    content[content.index(data) + len(data) - 2] ^= 1
    path.write_bytes(content)


def damaged_checkpoint(folder, part, name):
    path = folder / "model.pt"
    path.write_bytes(lzma.decompress(files_of("2.3.0")["transformer.pt.xz"]))
    flip_a_bit(path, editing.parts_of(path)[part][name].array())
    return path


def assert_refused(result, folder):
    assert (result.returncode, result.stdout) == (2, "")
    assert "damaged" in result.stderr
    assert len(list(folder.iterdir())) == 1


@pytest.mark.parametrize("target", sorted(TARGETS))
@pytest.mark.parametrize(("part", "name"), WEIGHTS)
def test_a_torch_checkpoint(target, part, name, cli, tmp_path):
    path = damaged_checkpoint(tmp_path, part, name)
    assert_refused(cli("migrate", path, tmp_path / "out", "--to", target), tmp_path)


@pytest.mark.parametrize("target", table.MXNET.targets_at)
def test_mxnets_weights_in_a_gzip_file(target, cli, tmp_path):
    """MXNet's own file has no checksum."""
    path = tmp_path / "bert.params.gz"
    path.write_bytes(gzip.compress((MODELS / "bert.params").read_bytes(), 0))
    flip_a_bit(path, arrays_of(MODELS / "bert.params")["pooler.bias"])
    flags = ["--vocab", MODELS / "bert.json", "--heads=4"] if target == "transformers" else []
    assert_refused(cli("migrate", path, tmp_path / "out", "--to", target, *flags), tmp_path)

"""Each environment really has the frameworks that its name promises, and no others."""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import vocabbridge
from tests.locations import ENVIRONMENT

ENVIRONMENTS = ["py39", "py310", "py311", "py312", "py313", "torch", "torchtext023", "torchtext031",
                "torchtext040", "torchtext060", "torchtext0112", "torchtext0120", "torchtext0180",
                "gluonnlp", "onmt120", "onmt230", "onmt230compat", "onmt351", "eole", "tokenizers0",
                "tokenizers1", "cotk", "gensim", "mlbench", "fairseq", "transformers", "gluonhf",
                "bertbase", "onnx", "torchtext021", "py314", "programs", "extras",
                "splitting", "torch171", "wheels"]  # fmt: skip

TORCH = {"torch": "2.13.0"}
CTRANSLATE2 = {"ctranslate2": "4.9.4"}
TRANSFORMERS = {**TORCH, "tokenizers": "0.23.3", "transformers": "5.27.1"}
GLUONNLP = {"gluonnlp": "0.10.0", "mxnet": "1.9.1"}
EXPECTED = {
    **{f"py3{minor}": (minor, {}) for minor in range(9, 15)},
    "torch": (11, TORCH),
    "torch171": (9, {"torch": "1.7.1", "torchtext": "0.6.0"}),
    "torchtext021": (11, {**TORCH, "torchtext": "0.2.1"}),
    "torchtext023": (11, {**TORCH, "torchtext": "0.2.3"}),
    "torchtext031": (11, {**TORCH, "torchtext": "0.3.1"}),
    "torchtext040": (11, {**TORCH, "torchtext": "0.4.0"}),
    "torchtext060": (11, {**TORCH, "torchtext": "0.6.0"}),
    "torchtext0112": (9, {"torch": "1.10.2", "torchtext": "0.11.2"}),
    "torchtext0120": (10, {"torch": "1.11.0", "torchtext": "0.12.0"}),
    "torchtext0180": (11, {"torch": "2.3.0", "torchtext": "0.18.0"}),
    "gluonnlp": (11, {**TORCH, **GLUONNLP, "torchtext": "0.6.0"}),
    "onmt120": (11, {**TORCH, "torchtext": "0.4.0", "onmt": "1.2.0"}),
    "onmt230": (11, {**TORCH, "torchtext": "0.5.0", "onmt": "2.3.0"}),
    "onmt230compat": (11, {**TORCH, "onmt": "2.3.0"}),
    "onmt351": (11, {**TORCH, **CTRANSLATE2, "onmt": "3.5.1"}),
    "eole": (11, {**TORCH, **CTRANSLATE2, "eole": "0.6.4", "tokenizers": "0.23.3"}),
    "tokenizers0": (11, {"tokenizers": "0.23.3"}),
    "tokenizers1": (11, {"tokenizers": "1.0.0"}),
    "transformers": (11, TRANSFORMERS),
    "gluonhf": (11, {**TRANSFORMERS, **GLUONNLP}),
    "bertbase": (11, {**TRANSFORMERS, **GLUONNLP}),
    "splitting": (11, {**TORCH, "tokenizers": "0.23.3", "torchtext": "0.6.0"}),
    "onnx": (11, {}),
    "extras": (11, {}),
    "wheels": (11, {}),
    "programs": (11, TRANSFORMERS),
    "cotk": (11, {"cotk": "0.1.0"}),
    "gensim": (11, {"gensim": "4.4.0"}),
    "mlbench": (11, {**TORCH, "mlbench_core": "3.0.0"}),
    "fairseq": (10, {"torch": "1.11.0", "fairseq": "0.12.2"}),
}
FRAMEWORKS = {module for _, modules in EXPECTED.values() for module in modules}
DISTRIBUTIONS = {"onmt": "OpenNMT-py"}


def test_has_the_promised_python_and_frameworks():
    minor, expected = EXPECTED[ENVIRONMENT]
    assert sys.version_info[:2] == (3, minor)
    # Asked of a new process, because other tests put stand-ins under these names.
    listing = f"print(*(m for m in {sorted(FRAMEWORKS)} if find_spec(m)))"
    present = run_python(f"from importlib.util import find_spec; {listing}").split()
    assert {m: version(DISTRIBUTIONS.get(m, m)).partition("+")[0] for m in present} == expected


def test_tox_tests_the_wheel_and_not_the_checkout():
    if "TOX_ENV_NAME" in os.environ:
        in_subprocess = run_python("import vocabbridge; print(vocabbridge.__file__)").strip()
        assert Path(vocabbridge.__file__).is_relative_to(sys.prefix)
        assert in_subprocess == vocabbridge.__file__


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True)

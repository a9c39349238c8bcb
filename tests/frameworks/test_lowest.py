"""The environment `lowest` has each requirement at its lower bound.

The core suite uses numpy, rich, onnx and onnxruntime there, and the tests that name `lowest` use
the other extras.
"""

from importlib.metadata import requires, version

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

ENVIRONMENTS = ["lowest"]

# The frameworks have environments for their oldest releases, and users never install `dev`.
TESTED_ELSEWHERE = ("torch", "torchtext", "gluonnlp", "dev")
REQUIREMENTS = [
    requirement
    for requirement in map(Requirement, requires("vocabbridge"))
    if not requirement.marker
    or not any(requirement.marker.evaluate({"extra": extra}) for extra in TESTED_ELSEWHERE)
]


@pytest.mark.parametrize("requirement", REQUIREMENTS, ids=str)
def test_the_installed_release_is_the_bound(requirement):
    (bound,) = (each.version for each in requirement.specifier if each.operator == ">=")
    assert Version(version(requirement.name)) == Version(bound)

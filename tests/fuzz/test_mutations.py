"""A short seeded round of each fuzzer, and the inputs that once were faults."""

from pathlib import Path
from random import Random

import pytest

from tests.fuzz.mutations import damaged_bytes, damaged_structure
from tests.fuzz.targets import TARGETS

FAULTS = sorted(Path(__file__).with_name("faults").glob("*/*"))
ROUNDS = 120


@pytest.mark.parametrize("name", TARGETS)
def test_damage_gives_a_result_or_our_error(name, tmp_path):
    target, chance = TARGETS[name], Random(name)
    seeds = target.seeds()
    for number in range(ROUNDS):
        seed = chance.choice(seeds)
        structural = damaged_structure(seed, chance) if number % 2 else None
        target.run(structural or damaged_bytes(seed, chance), tmp_path)


@pytest.mark.parametrize("path", FAULTS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_fault_stays_mended(path, tmp_path):
    TARGETS[path.parent.name].run(path.read_bytes(), tmp_path)

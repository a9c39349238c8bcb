"""What the programs share: a way to print results and errors alike, and made-up text."""

import hashlib
import random
from pathlib import Path

import torch

WORDS = ["the", "The", "cat", "sat", "on", "a", "mat", "É", "中文", "dog", "ran", "far", "!", "zz"]


def plain(value):
    """Tensors as their type and numbers, which every torch prints alike."""
    if torch.is_tensor(value):
        return str(value.dtype), value.is_contiguous(), value.tolist()
    return type(value)(map(plain, value)) if type(value) in (list, tuple) else value


def tried(action):
    try:
        return plain(action())
    except Exception as error:
        return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins").__name__


def say(label, action):
    print(label, ascii(tried(action)))


def say_all(label, actions):
    """Many cases in one line, with the number that raised, to show that most do not."""
    results = [tried(action) for action in actions]
    digest = hashlib.sha256(ascii(results).encode()).hexdigest()[:24]
    errors = sum(isinstance(result, str) for result in results)
    print(f"{label}: {len(results)} cases, {errors} errors, {digest}")


def sentences(count, seed=0, longest=7):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randint(1, longest))) for _ in range(count)]


def write(name, lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes("".join(f"{line}\n" for line in lines).encode())
    return name

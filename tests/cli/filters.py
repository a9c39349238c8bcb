"""Runs `encode` or `decode` in this process, on a saved vocabulary and given input."""

import io
import sys
from unittest import mock

import vocabbridge as vb

ROLES = {"unk": "<unk>", "pad": "<pad>", "bos": "<s>", "eos": "</s>"}


def vocab_of(*words, **settings):
    return vb.Vocab([*ROLES.values(), *words], unk_id=0, specials=ROLES, settings=settings)


def filter_runner(command, cli, folder):
    def run(vocab, content, *flags):
        vb.save(vocab, folder / "vocab.json")
        data = content.encode() if isinstance(content, str) else content
        with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(data))):
            return cli(command, folder / "vocab.json", *flags)

    return run

"""tensor2tensor's subwords: one to a line, between quotes."""

from __future__ import annotations

from vocabbridge.tokenizing.steps import with_steps
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, ReadContext

# Later releases end these two as they end a word.
_STARTS = ("'<pad>'\n'<EOS>'\n", "'<pad>_'\n'<EOS>_'\n")


def _unquoted(line: str) -> str:
    return line[1:-1] if line[:1] in "'\"" and line.endswith(line[:1]) else line


def _read_text(text: str, context: ReadContext) -> Bundle | None:
    if context.requested_format != FORMAT.name and not text.startswith(_STARTS):
        return None
    tokens = context.with_appended([_unquoted(line.rstrip()) for line in kit.lines_of(text)])
    vocab = kit.later_wins(tokens).vocab(specials=dict(zip(("pad", "eos"), tokens)))
    return kit.single_bundle(with_steps(vocab, [{"kind": "tensor2tensor"}]), FORMAT.name)


FORMAT = Format("tensor2tensor", "tensor2tensor's subwords", read_text=_read_text)

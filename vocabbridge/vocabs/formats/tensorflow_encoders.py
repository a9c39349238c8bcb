"""The text encoders of TensorFlow Datasets (`.subwords`, `.tokens`) and of tensor2tensor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from vocabbridge.core import limits
from vocabbridge.core.settings import LOWER
from vocabbridge.tokenizing.steps import with_steps
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, Note, ReadContext, Vocab, VocabError

_METADATA = "### Metadata: "
# Later releases end these two as they end a word.
_TENSOR2TENSOR_STARTS = ("'<pad>'\n'<EOS>'\n", "'<pad>_'\n'<EOS>_'\n")


def _subwords(
    lines: Sequence[str], metadata: Mapping[str, Any], notes: list[Note], context: ReadContext
) -> Vocab:
    # Each stands between quotes, with nothing escaped. What is then empty took no id.
    subwords = [line[1:-1] for line in lines if len(line) > 2]
    tokens = [None, *subwords, *(bytes([byte]) for byte in range(256))]
    return with_steps(kit.later_wins(context.with_appended(tokens)).vocab(), [{"kind": "tfds"}])


def _tokens(
    lines: Sequence[str], metadata: Mapping[str, Any], notes: list[Note], context: ReadContext
) -> Vocab:
    buckets, unknown = metadata.get("oov_buckets", 1), metadata.get("oov_token", "UNK")
    if type(buckets) is not int or type(unknown) is not str:
        raise VocabError("the metadata in its second line is damaged.")
    limits.HIGHEST_ID.check(buckets, f"it has {buckets:,} ids for unknown words")
    is_lower = metadata.get("lowercase") is True
    words = [line.strip().lower() if is_lower else line.strip() for line in lines]
    ids = {word: index for index, word in enumerate(words, 1)}
    tokens = context.with_appended([None, *words, *[unknown] * buckets])
    vocab = Vocab(tokens, aliases=ids, settings={LOWER.key: is_lower})
    lower = [{"kind": "lower"}] if is_lower else []
    vocab = with_steps(vocab, [*lower, _word_step(words, metadata)])
    unk_id = kit.single_unknown_id(len(words) + 1, buckets, notes)
    return kit.relabelled(vocab, unk_id=unk_id, specials={"unk": unknown} if buckets > 0 else {})


def _word_step(words: Sequence[str], metadata: Mapping[str, Any]) -> dict[str, Any]:
    from vocabbridge.tokenizing.longest_match import kept_whole
    from vocabbridge.tokenizing.missing import missing

    if metadata.get("has_tokenizer"):
        return missing("the Tokenizer in its .tokenizer file")
    whole = kept_whole(words)
    return {"kind": "regex", "pattern": rf"{whole}|(?:(?!{whole})\w)+" if whole else r"\w+"}


_ENCODERS = {"### SubwordTextEncoder": _subwords, "### TokenTextEncoder": _tokens}


def _read_tfds(text: str, context: ReadContext) -> Bundle | None:
    if not text.startswith("### "):
        return None
    title, *lines = kit.lines_of(text)
    if not lines or not lines[0].startswith(_METADATA):
        return None
    if title not in _ENCODERS:
        raise kit.NoVocabularyError(
            f"it holds the settings of tfds's {kit.short_repr(title[4:])}, and no vocabulary.",
            "look for a .subwords or .tokens file.",
        )
    metadata = kit.entries(kit.parse_json(lines[0].removeprefix(_METADATA)))
    notes: list[Note] = []
    return kit.single_bundle(
        _ENCODERS[title](lines[1:], metadata, notes, context), TFDS.name, notes
    )


TFDS = Format("tfds", "TensorFlow Datasets' .subwords and .tokens", read_text=_read_tfds)


def _unquoted(line: str) -> str:
    return line[1:-1] if line[:1] in "'\"" and line.endswith(line[:1]) else line


def _read_tensor2tensor(text: str, context: ReadContext) -> Bundle | None:
    if context.requested_format != TENSOR2TENSOR.name and not text.startswith(
        _TENSOR2TENSOR_STARTS
    ):
        return None
    tokens = context.with_appended([_unquoted(line.rstrip()) for line in kit.lines_of(text)])
    vocab = kit.later_wins(tokens).vocab(specials=dict(zip(("pad", "eos"), tokens)))
    return kit.single_bundle(with_steps(vocab, [{"kind": "tensor2tensor"}]), TENSOR2TENSOR.name)


TENSOR2TENSOR = Format("tensor2tensor", "tensor2tensor's subwords", read_text=_read_tensor2tensor)

"""The formats, in the order in which their readers are tried."""

from __future__ import annotations

from collections.abc import Callable

from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.wording import short_repr
from vocabbridge.vocabs.formats import (
    allennlp,
    cotk,
    fairseq,
    flair,
    gensim,
    gluonnlp,
    huggingface,
    keras,
    keras_layers,
    mlbench,
    mxnet,
    native,
    opennmt_3,
    opennmt_fields,
    plain,
    ruled_lists,
    scikit_learn,
    sentencepiece,
    tensorflow_encoders,
    torch7,
    torchtext_field,
    torchtext_vocab,
    transformers,
    word_vectors,
)
from vocabbridge.vocabs.guessing import home_made
from vocabbridge.vocabs.kit.format import Format
from vocabbridge.vocabs.kit.reading import NodeView, ReadContext
from vocabbridge.vocabs.kit.text_columns import below

FORMATS: tuple[Format, ...] = (
    native.FORMAT,
    torchtext_vocab.CLASSIC,
    torchtext_vocab.LEGACY,
    torchtext_vocab.COMPILED,
    torchtext_field.FORMAT,
    opennmt_fields.LIST,
    opennmt_fields.FIELDS,
    opennmt_3.OPENNMT_3,
    opennmt_3.EOLE,
    opennmt_3.TEXT,
    opennmt_3.PYONMTTOK,
    gluonnlp.PICKLE,
    gluonnlp.BERT,
    gluonnlp.JSON,
    mxnet.FORMAT,
    huggingface.FORMAT,
    transformers.FORMAT,
    fairseq.FORMAT,
    cotk.FORMAT,
    mlbench.FORMAT,
    keras.FORMAT,
    keras_layers.FORMAT,
    gensim.FORMAT,
    scikit_learn.FORMAT,
    sentencepiece.FORMAT,
    sentencepiece.MODEL,
    tensorflow_encoders.TFDS,
    tensorflow_encoders.TENSOR2TENSOR,
    ruled_lists.PARLAI,
    allennlp.FORMAT,
    flair.FORMAT,
    plain.PANDAS,
    torch7.FORMAT,
    word_vectors.FASTTEXT,
    word_vectors.WORD2VEC,
    *ruled_lists.FORMATS,
    plain.DICT,
    plain.LIST,
    plain.COUNTS,
    plain.LINES,
    # Has no reader of its own: it is what the search finds where no reader knows a node.
    Format(home_made.NAME, "Any class or dict that holds a table of tokens and ids"),
)


def named(name: str) -> Format:
    for format in FORMATS:
        if format.name == name:
            return format
    names = ", ".join(format.name for format in FORMATS)
    raise ArgumentError(
        f"there is no format named {short_repr(name)}.", f"the formats are {names}."
    )


def readers(asked: str | None) -> list[Callable[[NodeView, ReadContext], Bundle | None]]:
    ordered = sorted(FORMATS, key=lambda format: format.name != asked)
    return list(dict.fromkeys(format.read for format in ordered if format.read))


def read_text(text: str, context: ReadContext) -> Bundle:
    if not text.strip("\n" if context.requested_format else None):
        raise VocabError("the file is empty, or holds only blank lines.")
    text = below(text, context.rule.skip_lines)
    formats = [f for f in FORMATS if f.takes_columns or context.rule.columns in (None, ("token",))]
    if context.requested_format and named(context.requested_format) not in formats:
        raise ArgumentError(
            f"the {context.requested_format!r} format has no use for --columns.",
            "leave one of the two out.",
        )
    # The plain formats take almost any text, so they come last wherever a new row is put.
    for format in sorted(formats, key=lambda format: format.is_plain):
        if format.read_text and context.requested_format in (None, format.name):
            bundle = format.read_text(text, context)
            if bundle is not None:
                return bundle
    raise VocabError(
        f"it is text, and not in the {context.requested_format!r} format.",
        "leave the format out, and the content will decide.",
    )


def same_family(asked: str, found: str) -> bool:
    """Whether what was found answers a request: a `torchtext-field` does for `torchtext`."""
    is_any_table = found == home_made.NAME and (named(asked).is_plain or named(asked).is_shaped)
    return is_any_table or asked.partition("-")[0] == found.partition("-")[0]

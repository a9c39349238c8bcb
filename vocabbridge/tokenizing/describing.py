"""A vocabulary and its tokenizer as the content of a `tokenizer.json`."""

from __future__ import annotations

from vocabbridge.core import settings
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab, id_table, replace
from vocabbridge.core.wording import counted, examples
from vocabbridge.tokenizing.pipeline import WHITESPACE_SPLIT, Part, Pipeline, added_token
from vocabbridge.tokenizing.renumbering import renumber
from vocabbridge.tokenizing.table import kind_of
from vocabbridge.tokenizing.tokenizer import Lookup, tokenizer_of


def described(vocab: Vocab, notes: list[Note]) -> tuple[Part, Vocab]:
    """The file's content, and the table that it holds: a kind of step may respell the tokens."""
    steps, lookup = tokenizer_of(vocab)
    pipeline = Pipeline(_reached(vocab, lookup, notes), notes)
    for step in steps:
        if "vocab" in pipeline.model and kind_of(step).name != "whitespace":
            pipeline.differs(
                f"tokenizer.json ends with its subword model, so the later {step['kind']!r} step"
                " is left out. Ids differ wherever that changes a piece."
            )
        elif "vocab" not in pipeline.model:
            kind_of(step).add_to_tokenizer_json(step, pipeline)
    _keep_verbatim_tokens(pipeline)
    _note_skipping(pipeline, lookup)
    if "vocab" not in pipeline.model and pipeline.pre_tokenizers[-1:] == [WHITESPACE_SPLIT]:
        _note_spaced_tokens(pipeline)
    try:
        renumber(pipeline)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise VocabError("the tokenizer.json that it holds is damaged.") from error
    return pipeline.finished(), pipeline.vocab


def _reached(vocab: Vocab, lookup: Lookup, notes: list[Note]) -> Vocab:
    """Without the rare words that Keras numbered and never gave out."""
    limit = lookup.limit
    if limit is None or limit >= len(vocab):
        return vocab
    message = (
        f"the words from id {limit} on are left out, since num_words kept them from the model."
    )
    notes.append(Note("rare-words-left-out", message, "info"))
    tokens = list(vocab.tokens[:limit])
    if vocab.unk_id is not None and vocab.unk_id >= limit:
        tokens += [None] * (vocab.unk_id - limit) + [vocab.tokens[vocab.unk_id]]
    specials = {role: token for role, token in vocab.specials.items() if token in tokens}
    return replace(vocab, tokens=tokens, specials=specials, vectors=None)


def _keep_verbatim_tokens(pipeline: Pipeline) -> None:
    """Only those that the source had: an added token is matched even inside a word."""
    vocab, verbatim = pipeline.vocab, settings.VERBATIM_TOKENS.of(pipeline.vocab)
    if isinstance(verbatim, list):
        added = [added_token(t, vocab[t]) for t in verbatim if isinstance(t, str) and t in vocab]
        pipeline.rest.setdefault("added_tokens", added)


def _note_skipping(pipeline: Pipeline, lookup: Lookup) -> None:
    if lookup.skips_unknown:
        pipeline.differs(
            "the original skipped unknown words, and tokenizer.json raises an error at one. Remove"
            " the words that it lacks from the text first."
        )
    elif lookup.skips_rare and lookup.limit is not None:
        pipeline.differs(
            f"the original skipped the words that it had numbered {lookup.limit} or more, and"
            " tokenizer.json gives them the unknown id. Remove them from the text first."
        )


def _note_spaced_tokens(pipeline: Pipeline) -> None:
    if spaced := [token for token in id_table(pipeline.vocab) if str(token).split() != [token]]:
        message = (
            f"{counted(len(spaced), 'token')} ({examples(spaced)}) keep their ids, but"
            " text cannot reach them: it is split at whitespace."
        )
        pipeline.notes.append(Note("unreachable-tokens", message))

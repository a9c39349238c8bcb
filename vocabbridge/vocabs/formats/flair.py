"""flair's Dictionary, in a checkpoint or as its `save` wrote it. It holds its tokens as UTF-8."""

from __future__ import annotations

from collections.abc import Sequence

from vocabbridge.containers.arrays import unwrap_scalar
from vocabbridge.containers.text import text_or_bytes
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Token
from vocabbridge.vocabs.kit.rewriting import fill


def _is_flair(view: NodeView) -> bool:
    if not view.has("idx2item", "item2idx"):
        return False
    # Recommenders give their own tables these names too.
    first = (kit.as_list(view.fields["idx2item"]) or ())[:1]
    return view.class_path.startswith("flair.") or any(
        type(unwrap_scalar(t)) is bytes for t in first
    )


def _decoded(tokens: Sequence[Token]) -> list[Token]:
    return [text_or_bytes(token) if isinstance(token, bytes) else token for token in tokens]


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if not _is_flair(view):
        return None
    stored, table = kit.required_pair(view, "idx2item", "item2idx")
    tokens = _decoded(stored)
    unk_id = 0 if view.fields.get("add_unk", "<unk>" in tokens) is True else None
    notes: list[Note] = []
    table = table._replace(tokens=_decoded(table.tokens))
    vocab = kit.reconcile(tokens, table, notes, unk_id=unk_id).vocab(unk_id=unk_id)
    vocab = kit.with_roles(vocab, {"bos": "<START>", "eos": "<STOP>"})
    return kit.single_bundle(kit.with_guessed_roles(vocab, notes), FORMAT.name, notes)


def _encoded(token: Token) -> Token:
    return token.encode(errors="surrogatepass") if isinstance(token, str) else token


def _rewrite(view: NodeView, replacement: kit.Replacement) -> None:
    ids = kit.id_table(replacement.new)
    kit.assign(view.node, {"idx2item": list(map(_encoded, replacement.new.tokens))})
    fill(view.fields["item2idx"], {_encoded(token): index for token, index in ids.items()})
    # A cache of the same, which flair keeps once it has made it.
    fill(view.fields.get("item2idx_not_encoded"), ids)


FORMAT = Format("flair", "flair's Dictionary", _read, rewrite=_rewrite, rewrites_tables=True)

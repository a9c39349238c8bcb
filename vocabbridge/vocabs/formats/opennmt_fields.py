"""OpenNMT-py up to 2.3: the old list of (name, Vocab), and the three dicts of Fields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from vocabbridge.core.settings import (
    COPY_ATTENTION,
    DATA_TASK,
    FEATURES,
    LOWER,
    TRUNCATE,
    WORD_ALIGNMENT,
)
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.formats import torchtext_field, torchtext_vocab
from vocabbridge.vocabs.formats.torchtext_field import ROLE_ATTRIBUTES, field_to_records
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab, refusals
from vocabbridge.vocabs.kit.format import about
from vocabbridge.vocabs.kit.opennmt_sides import (
    SIDES,
    SPECIALS,
    check_names,
    feature_names,
    note_missing_specials,
    special_token,
    with_both_sides,
    with_numbered_features,
    with_stated_tokenizers,
)

_MOST_ENTRIES = 1000
_RAW_FIELD = {"preprocessing": None, "postprocessing": None, "is_target": False}
# Which of the start and end tokens each side's Fields add, by task.
_MARKS: dict[str, dict[str, Sequence[str]]] = {
    "seq2seq": {"src": (), "tgt": ("bos", "eos")},
    "lm": {"src": ("bos",), "tgt": ("eos",)},
}


def _named_items(node: Any) -> list[tuple[str, Any]] | None:
    items = kit.as_list(node)
    if not items or len(items) > _MOST_ENTRIES:
        return None
    pairs = [kit.as_list(item) or () for item in items]
    if not all(len(pair) == 2 and isinstance(pair[0], str) for pair in pairs):
        return None
    return [(str(name), value) for name, value in pairs]


class _Collector:
    """Gives each distinct torchtext Vocab one `Vocab`, with the roles of all that use it."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._inner: dict[str, Bundle] = {}
        self._roles: dict[int, dict[str, Any]] = {}
        self._settings: dict[int, dict[str, Any]] = {}

    def add(self, name: str, inner: Bundle, roles: Mapping[str, Any], lower: bool = False) -> None:
        self._inner[name] = inner
        stated = {role: token for role, token in roles.items() if token is not None}
        self._roles.setdefault(id(inner), {}).update(stated)
        self._settings.setdefault(id(inner), {}).update({LOWER.key: True} if lower else {})

    def bundle(self, format: str, settings: Mapping[str, Any]) -> Bundle:
        made: dict[int, Vocab] = {}
        notes: list[Note] = []
        for name, inner in self._inner.items():
            if id(inner) not in made:
                vocab = kit.with_roles(kit.only(inner), self._roles[id(inner)])
                # OpenNMT-py patches torchtext so that every Vocab that it loads has 0 for this.
                unk_id = vocab.unk_id if self._context.is_live else 0
                made[id(inner)] = kit.relabelled(
                    vocab, unk_id=unk_id, settings=self._settings[id(inner)]
                )
                notes += about(name, (note for note in inner.notes if note.code != "guessed-roles"))
        vocabs = {name: made[id(inner)] for name, inner in self._inner.items()}
        return Bundle(vocabs, format=format, notes=notes, settings=settings)


def _read_list(view: NodeView, context: ReadContext) -> Bundle | None:
    items = _named_items(view.node) or []
    if not any(name in SIDES for name, _ in items) and context.requested_format != LIST.name:
        return None
    found = [(name, context.find_lone(node)) for name, node in items]
    if not found or any(inner is None or inner.format != "torchtext-classic" for _, inner in found):
        return None
    collector = _Collector(context)
    for name, inner in found:
        if inner is not None:
            collector.add(name, inner, SPECIALS)
    return collector.bundle(LIST.name, {})


def _fields_in(name: str, node: Any) -> list[tuple[str, NodeView]]:
    """The Fields under one key: 0.7.1 has a list of them, 0.7.2 a list of one TextMultiField."""
    items = _named_items(node) or [(name, node)]
    inner = [
        _named_items(kit.attributes(held).get("fields")) or [(key, held)] for key, held in items
    ]
    return [(key, NodeView.of(field)) for group in inner for key, field in group]


def _read_fields(view: NodeView, context: ReadContext) -> Bundle | None:
    target = view.fields.get("tgt")
    is_multi = kit.class_name(target) == "TextMultiField"
    if not is_multi and not (view.has("indices") and _named_items(target)):
        return None
    collector = _Collector(context)
    settings: dict[str, Any] = {}
    fields: dict[str, Any] = {}
    # 1.1 and 1.2 number their corpora with a Vocab, which is of no language.
    for key in [key for key in view.fields if key != "corpus_id"]:
        names = []
        for name, field in _fields_in(key, view.fields[key]):
            inner = torchtext_field.inner_vocab(field, context)
            if inner is not None:
                roles = {role: field.fields.get(slot) for role, slot in ROLE_ATTRIBUTES.items()}
                collector.add(name, inner, roles, field.fields.get("lower") is True)
                names.append(name)
                fields[name] = field.node
                if name in SIDES:
                    _read_side(name, field, settings)
        if key in SIDES and any(n != f"{key}_feat_{i}" for i, n in enumerate(names[1:])):
            settings.setdefault(FEATURES.key, {})[key] = names[1:]
    settings.update(
        {COPY_ATTENTION.key: view.has("src_map"), WORD_ALIGNMENT.key: view.has("align")}
    )
    bundle = collector.bundle(FIELDS.name, {DATA_TASK.key: DATA_TASK.default, **settings})
    for name, node in fields.items():
        context.place(node, bundle[name], torchtext_field.FORMAT.name)
    return bundle or None


def _read_side(side: str, field: NodeView, settings: dict[str, Any]) -> None:
    if side == "src" and field.fields.get("init_token") and not field.fields.get("eos_token"):
        settings[DATA_TASK.key] = "lm"
    tokenize = field.fields.get("tokenize")
    partial = kit.as_list(tokenize.state) if type(tokenize) is kit.Record else None
    length = (
        kit.integer(kit.entries(partial[2]).get("truncate"))
        if partial and len(partial) > 2
        else None
    )
    if length is not None:
        settings.setdefault(TRUNCATE.key, {})[side] = length


def _classic_records(bundle: Bundle, *, with_default: bool) -> dict[str, kit.Record]:
    distinct = {id(vocab): vocab for vocab in bundle.values()}
    records = {
        key: torchtext_vocab.classic_records(
            vocab, stoi=kit.table_to_records(vocab) if with_default else None
        )
        for key, vocab in distinct.items()
    }
    return {name: records[id(vocab)] for name, vocab in bundle.items()}


def _arrange_list(bundle: Bundle) -> tuple[Bundle, list[Note]]:
    bundle, notes = with_both_sides(bundle)
    bundle = with_numbered_features(bundle, notes)
    # The versions that read a list always make the copy-attention fields themselves.
    settings = {key: value for key, value in bundle.settings.items() if key != COPY_ATTENTION.key}
    return Bundle(bundle, settings=settings), notes


def _to_list(bundle: Bundle, notes: list[Note]) -> list[tuple[str, kit.Record]]:
    for name in (name for name in SIDES if name in bundle):
        needed = {role: SPECIALS[role] for role in ("pad", *_MARKS["seq2seq"][name])}
        note_missing_specials(name, needed, bundle[name], notes)
    return list(_classic_records(bundle, with_default=True).items())


def _arrange_fields(bundle: Bundle) -> tuple[Bundle, list[Note]]:
    bundle, notes = with_both_sides(bundle)
    check_names(bundle, SIDES)
    return bundle, notes


def fields_to_records(bundle: Bundle, notes: list[Note]) -> dict[str, Any]:
    """The dict of Fields that OpenNMT-py 2.3 makes, as `vocab.pt` or a checkpoint holds it."""
    records = _classic_records(bundle, with_default=False)
    fields: dict[str, Any] = {}
    for side in SIDES:
        names = [side, *feature_names(bundle, side)]
        held = [(name, _text_field(bundle, side, name, records[name], notes)) for name in names]
        state = {**_RAW_FIELD, "fields": held}
        fields[side] = kit.instance("onmt.inputters.text_dataset.TextMultiField", state)
    fields["indices"] = field_to_records(sequential=False)
    # An old list cannot say. These do no harm to other models, and a copy model fails without them.
    if bundle.settings.get(COPY_ATTENTION.key, True):
        fields["src_map"] = _copy_field("make_src", "float32")
        fields["src_ex_vocab"] = kit.instance("torchtext.data.field.RawField", dict(_RAW_FIELD))
        fields["alignment"] = _copy_field("make_tgt", "int64")
    if WORD_ALIGNMENT.of(bundle):
        parse = kit.Name("onmt.inputters.inputter", "parse_align_idx")
        fields["align"] = field_to_records(
            sequential=False, unk_token=None, is_target=True, preprocessing=parse
        )
        fields["align"].callee = kit.Name("onmt.inputters.inputter", "AlignField")
    return fields


def _text_field(
    bundle: Bundle, side: str, name: str, record: kit.Record, notes: list[Note]
) -> kit.Record:
    vocab = bundle[name]
    marks = _MARKS["lm" if DATA_TASK.of(bundle) == "lm" else "seq2seq"][side]
    tokens = {role: special_token(vocab, role) for role in ("pad", *marks)}
    note_missing_specials(name, tokens, vocab, notes)
    lengths = TRUNCATE.of(bundle)
    length = kit.integer(lengths.get(side)) if isinstance(lengths, Mapping) else None
    function = kit.Name("onmt.inputters.text_dataset", "_feature_tokenize")
    keywords = {**_feature_splitting(bundle, side, name, notes), "truncate": length}
    return field_to_records(
        vocab=record,
        unk_token=special_token(vocab, "unk"),
        include_lengths=name == "src",
        lower=bool(LOWER.of(vocab)),
        tokenize=kit.call("functools.partial", function, state=(function, (), keywords, None)),
        **{ROLE_ATTRIBUTES[role]: token for role, token in tokens.items()},
    )


def _feature_splitting(bundle: Bundle, side: str, name: str, notes: list[Note]) -> dict[str, Any]:
    """Up to 1.2 a Field cuts its part out of `word￨feature`. From 2.0 it gets only that."""
    features = feature_names(bundle, side)
    if features == [f"{side}_feat_0"]:  # The first part and the last are right in both.
        return {"layer": 0 if name == side else -1, "feat_delim": "￨"}
    if features and name == side:
        message = "its features are laid out for OpenNMT-py 2. For 1.x, write 'opennmt-list'."
        notes.append(Note("features-of-version-2", message, "info", name))
    return {"layer": None, "feat_delim": None}


def _copy_field(function: str, dtype: str) -> kit.Record:
    postprocessing = kit.Name("onmt.inputters.inputter", function)
    return field_to_records(sequential=False, dtype=dtype, postprocessing=postprocessing)


_LIST_WRITER = kit.Writer("torch", _to_list, (refusals.UNKNOWN_NOT_ZERO,))
_FIELDS_WRITER = kit.Writer("torch", fields_to_records, (refusals.UNKNOWN_NOT_ZERO,))

LIST = Format(
    "opennmt-list",
    "The list of (name, Vocab) of OpenNMT-py up to 0.7",
    _read_list,
    writers=(_LIST_WRITER,),
    live=kit.Live(kit.Library("torchtext", "torchtext==0.6.0", before=(0, 10)), _LIST_WRITER),
    holds_several=True,
    arrange=_arrange_list,
)
FIELDS = Format(
    "opennmt-fields",
    "The dict of Fields of OpenNMT-py 0.7.1 to 2.3",
    _read_fields,
    writers=(_FIELDS_WRITER,),
    live=kit.Live(kit.Library("onmt", "OpenNMT-py==2.3.0", (0, 8), (3,)), _FIELDS_WRITER),
    holds_several=True,
    arrange=_arrange_fields,
    complete=with_stated_tokenizers,
)

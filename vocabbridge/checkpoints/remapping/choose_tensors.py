"""Which tensors have a row for each token, and along which axis. If in doubt, it refuses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from vocabbridge.checkpoints.layer_names import (
    is_adaptive_softmax,
    is_bias,
    is_opennmt_table,
    layer_of,
    owner_of,
    role_of,
    side_of,
    side_of_weight,
)
from vocabbridge.checkpoints.migration.tensors import are_equal
from vocabbridge.checkpoints.size_causes import is_near, likely_cause
from vocabbridge.checkpoints.weights import Weight, view_of
from vocabbridge.core.errors import VocabError, refusal
from vocabbridge.core.shell import shell_line
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, printable, short_repr

# Each tensor to move, with its token axis.
TokenAxes = dict[Weight, int]

_MOST_LISTED = 8


def choose_found(weights: list[Weight], old: Vocab, vocabs: Mapping[str, Vocab]) -> TokenAxes:
    """The tensors to move, by size and name.

    `vocabs` are all that the model is known to use, `old` among them.
    """
    size = len(old)
    rivals = [name for name, vocab in vocabs.items() if len(vocab) == size and vocab is not old]
    own = [w for w in _of_the_model(weights) if vocabs.get(owner_of(w, vocabs) or "", old) is old]
    sized = [w for w in _of_the_model(weights) if size in w.shape]
    other_side = _of_the_other_side(own, old, vocabs)
    own, sized = ([w for w in each if w not in other_side] for each in (own, sized))
    if not any(weight in own for weight in sized):
        raise _nothing_fits(own, old)
    if adaptive := next(filter(is_adaptive_softmax, own), None):
        raise VocabError(
            f"{adaptive} is part of an adaptive softmax, whose clusters tie words to their ids.",
            "--tensor NAME moves the embedding alone; the output layer then needs training again.",
        )
    if any(is_opennmt_table(weight) for weight in weights):
        # Its layers are all known, so no other size is in doubt.
        named = [w for w in own if role_of(w) in ("embedding", "output") and w.shape[:1] == (size,)]
        if named and all(owner_of(weight, vocabs) for weight in named):
            return _without_rivals(with_followers(dict.fromkeys(named, 0), weights), rivals, vocabs)
    # What has another vocabulary's name and size is that one's.
    sized = [w for w in sized if w in own or owner_of(w, vocabs) not in rivals]
    tables = {w: w.shape.index(size) for w in sized if w in own and _is_table(w, size)}
    chosen = with_followers(tables, weights)
    others = [weight for weight in sized if weight not in chosen]
    doubts = [
        *_doubts_of_ownership(tables, rivals, vocabs),
        *_doubts_of_number(tables, old, vocabs),
        *_doubts_of_place(tables, own),
        *_doubts_of_near_sizes(own, chosen, vocabs),
    ]
    if doubts or others:
        is_plain = not doubts and _are_hidden_layers(others, size) and _are_named(tables)
        raise refusal(
            f"the size {size:,} is ambiguous",
            _shortened([*(_doubt(weight, size) for weight in others), *doubts]),
            _flags_for(tables) if is_plain else _choice_among(sized),
        )
    return _without_rivals(chosen, rivals, vocabs)


def _of_the_other_side(
    weights: list[Weight], old: Vocab, vocabs: Mapping[str, Vocab]
) -> list[Weight]:
    """Where `old` is named for one side, and both have an embedding, the other's tables."""
    sides = {side_of(name) for name, vocab in vocabs.items() if vocab is old}
    embedded = {side_of_weight(weight) for weight in weights if role_of(weight) == "embedding"}
    if len(sides) > 1 or None in sides or not embedded >= {"source", "target"}:
        return []
    tables = [weight for weight in weights if role_of(weight) in ("embedding", "output")]
    return [weight for weight in tables if side_of_weight(weight) not in (*sides, None)]


def _are_hidden_layers(weights: list[Weight], size: int) -> bool:
    """Whether they are inner layers, whose width happens to be the size."""
    is_a_width = any(size in weight.shape[1:] for weight in weights)
    return is_a_width and all(role_of(weight) == "inner" for weight in weights)


def _are_named(tables: TokenAxes) -> bool:
    roles = set(map(role_of, tables))
    return "embedding" in roles and roles <= {"embedding", "output"}


def _without_rivals(chosen: TokenAxes, rivals: list[str], vocabs: Mapping[str, Vocab]) -> TokenAxes:
    for weight in _of_the_model(list(chosen)):
        if (owner := owner_of(weight, vocabs)) in rivals:
            raise VocabError(
                f"{weight} is tied to a table that would move, but belongs to {short_repr(owner)}.",
                "leave out --name, so that both sides move together.",
            )
    return chosen


def choose_named(weights: list[Weight], old: Vocab, names: Sequence[str]) -> TokenAxes:
    chosen = {}
    for spelled in names:
        name, axis = _name_and_axis(spelled, weights)
        named = [weight for weight in weights if weight.name == name]
        named = named or [weight for weight in _of_the_model(weights) if weight.key == name]
        if not named:
            sized = [weight for weight in _of_the_model(weights) if len(old) in weight.shape]
            raise VocabError(f"it has no tensor named {short_repr(name)}.", _choice_among(sized))
        chosen.update({weight: _token_axis(weight, axis, old) for weight in named})
    return with_followers(chosen, weights)


def with_followers(tables: TokenAxes, weights: list[Weight]) -> TokenAxes:
    """The tables, their ties and copies, and their layers' biases, in the order of the file."""
    copies = {
        weight: axis
        for table, axis in tables.items()
        for weight in weights
        if weight.part == "model" and len(weight.shape) == 2 and is_copy(weight, table)
    }
    chosen = _with_ties({**copies, **tables}, weights)
    lengths = {layer_of(weight): weight.shape[axis] for weight, axis in chosen.items() if not axis}
    for weight in weights:
        if is_bias(weight) and weight.shape == (lengths.get(layer_of(weight)),):
            chosen.setdefault(weight, 0)
    chosen = _with_ties(chosen, weights)
    return {weight: chosen[weight] for weight in weights if weight in chosen}


def _with_ties(tables: TokenAxes, weights: list[Weight]) -> TokenAxes:
    views = {view_of(w.tensor.swapped(axis)) for w, axis in tables.items() if w.tensor}
    storages = {weight.tensor.storage for weight in tables if weight.tensor}
    tied = {
        weight: axis
        for weight in weights
        if weight.tensor and weight.tensor.storage in storages
        for axis in range(len(weight.shape))
        if view_of(weight.tensor.swapped(axis)) in views
    }
    return {**tied, **tables}


def _of_the_model(weights: list[Weight]) -> list[Weight]:
    return [weight for weight in weights if weight.part in ("model", "attribute")]


def _is_table(weight: Weight, size: int) -> bool:
    shape, role = weight.shape, role_of(weight)
    if role == "output" and is_bias(weight):
        return shape in ((size,), (1, size))
    return role != "inner" and len(shape) == 2 and shape[0] == size != shape[1]


def _doubt(weight: Weight, size: int) -> str:
    if weight.shape.count(size) > 1:
        return f"{weight} has it on more than one axis"
    if weight.shape[0] != size:
        return f"{weight} has it as a width"
    return f"{weight} has it too, and is not named like an embedding or an output layer"


def _doubts_of_ownership(
    tables: TokenAxes, rivals: list[str], vocabs: Mapping[str, Vocab]
) -> Iterator[str]:
    if not rivals:
        return
    for weight in tables:
        if owner_of(weight, vocabs) is None:
            yield f"{weight} may belong to {printable(rivals[0])}, which has as many tokens"


def _doubts_of_number(tables: TokenAxes, old: Vocab, vocabs: Mapping[str, Vocab]) -> Iterator[str]:
    """One vocabulary has one embedding and one output layer, unless several sides share it."""
    sides = sum(vocab is old for vocab in vocabs.values())
    for holder, count in Counter(w.holder for w in tables if not is_bias(w)).items():
        matrices = [w for w in tables if w.holder == holder and not is_bias(w)]
        distinct = _without_copies(matrices) if count > 1 else matrices
        embeddings = [weight for weight in distinct if role_of(weight) == "embedding"]
        unknown = [weight for weight in distinct if role_of(weight) == "unknown"]
        if len(embeddings) > sides:
            yield f"{embeddings[0]} and {embeddings[1]} may be for different vocabularies"
        elif unknown and len(distinct) > max(len(embeddings), 1) + 1:
            yield f"{unknown[0]} is one of {len(distinct)} layers that have it, and may be hidden"


def _without_copies(weights: list[Weight]) -> list[Weight]:
    distinct: list[Weight] = []
    for weight in weights:
        if not any(is_copy(weight, other) for other in distinct):
            distinct.append(weight)
    return distinct


def is_copy(first: Weight, second: Weight) -> bool:
    """Whether two weights are tied, or are what ties become in safetensors and MXNet files."""
    a, b = first.tensor, second.tensor
    if a is None or b is None or (a.shape, a.dtype) != (b.shape, b.dtype):
        return False
    return view_of(a) == view_of(b) or are_equal(a, b)


def _doubts_of_place(tables: TokenAxes, weights: list[Weight]) -> Iterator[str]:
    """A matrix with no known name and no bias is certain only if it is the first or the last."""
    biased = {layer_of(weight) for weight in weights if is_bias(weight)}
    for holder in dict.fromkeys(weight.holder for weight in tables):
        last = _last_matrix(weights, holder)
        matrices = [w for w in tables if w.holder == holder and not is_bias(w)]
        for weight in _without_copies(matrices)[1:]:
            is_answer = layer_of(weight) in biased or (last and layer_of(last) == layer_of(weight))
            if role_of(weight) == "unknown" and not is_answer:
                yield f"{weight} has it too, and may be a table of something else"


def _last_matrix(weights: list[Weight], holder: str) -> Weight | None:
    return next((w for w in weights[::-1] if w.holder == holder and len(w.shape) == 2), None)


def _doubts_of_near_sizes(
    weights: list[Weight], chosen: TokenAxes, vocabs: Mapping[str, Vocab]
) -> Iterator[str]:
    """A table of nearly the size is likely to be for the same tokens, and must not be missed."""
    sizes = {len(vocab) for vocab in vocabs.values()}
    sides = {side_of_weight(w) for w in weights if role_of(w) == "embedding"}
    chosen_sides = set(map(side_of_weight, chosen))
    for table, axis in list(chosen.items())[:1]:
        last, size = _last_matrix(weights, table.holder), table.shape[axis]
        for weight in weights:
            role = role_of(weight)
            is_table = role in ("embedding", "output") or (role == "unknown" and weight is last)
            if weight in chosen or len(weight.shape) != 2 or is_bias(weight) or not is_table:
                continue
            if sides >= {"source", "target"} and side_of_weight(weight) not in chosen_sides:
                continue
            if weight.shape[0] not in sizes and is_near(weight.shape[0], size):
                yield f"{weight} has nearly as many rows, and may be for the same tokens"


def _nothing_fits(weights: list[Weight], old: Vocab) -> VocabError:
    fact = f"no tensor has a row for each of the old vocabulary's {counted(len(old), 'token')}."
    tables = [w for w in weights if len(w.shape) == 2 and role_of(w) in ("embedding", "output")]
    if not tables:
        return VocabError(fact, "give the vocabulary that the model was trained on with --old.")
    nearest = min(tables, key=lambda weight: abs(weight.shape[0] - len(old)))
    rows = nearest.shape[0]
    hint = "give the vocabulary that the model was trained on with --old."
    if rows > len(old):
        # Nothing shows where the extra rows are, and if they come first, every word is misplaced.
        hint += (
            " If its framework put special tokens before the words, name it with --from, or with"
            " --from-old if the new vocabulary is not that framework's. Only if the extra rows"
            " come after the words, name each such tensor with --tensor NAME."
        )
    return VocabError(f"{fact} The nearest is {nearest}; likely: {likely_cause(rows, old)}.", hint)


def _flags_for(tables: TokenAxes) -> str:
    """Only for tables that are certain, since users paste these flags."""
    # A bias follows its matrix, unless that is tied and stored under another layer's name.
    layers = {layer_of(weight) for weight in tables if not is_bias(weight)}
    names = [w.name for w in tables if not is_bias(w) or layer_of(w) not in layers]
    flags = " ".join(f"--tensor {printable(shell_line(name))}" for name in names)
    return f"name each tensor that has a row for each token, perhaps: {flags}"


def _choice_among(sized: list[Weight]) -> str:
    hint = (
        "name with --tensor NAME each tensor whose rows are this vocabulary's tokens, and no other."
    )
    listed = ", ".join(_shortened([str(weight) for weight in sized if not is_bias(weight)]))
    return f"{hint} The model's code tells which of these are: {listed}." if listed else hint


def _shortened(doubts: list[str]) -> list[str]:
    more = len(doubts) - _MOST_LISTED
    return [*doubts[:_MOST_LISTED], f"and {more:,} more"] if more > 0 else doubts


def _name_and_axis(spelled: str, weights: list[Weight]) -> tuple[str, int | None]:
    name, colon, axis = spelled.rpartition(":")
    # MXNet's names have colons of their own.
    if colon and axis.isdecimal() and all(weight.name != spelled for weight in weights):
        return name, int(axis)
    return spelled, None


def _token_axis(weight: Weight, axis: int | None, old: Vocab) -> int:
    if axis is None:
        axis = weight.shape.index(len(old)) if len(old) in weight.shape else 0
    if axis >= len(weight.shape) or weight.shape[axis] < len(old):
        raise VocabError(
            f"{weight} has no row for each of the old vocabulary's {counted(len(old), 'token')}"
            f" along axis {axis}."
        )
    return axis

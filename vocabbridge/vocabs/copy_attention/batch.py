"""The copy vocabularies of a batch of sentences, beside the model's target vocabulary."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy

from vocabbridge.core import limits
from vocabbridge.core.arguments import checked_integer
from vocabbridge.core.errors import ArgumentError, IdError, UnknownTokenError
from vocabbridge.core.stored_names import public
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.copy_attention import backends
from vocabbridge.vocabs.copy_attention.backends import Array, Ids
from vocabbridge.vocabs.copy_attention.vocab import COPY_UNK_ID, STYLES, CopyVocab, sentence_tokens


@public
class CopyBatch:
    """Padded maps, collapsed scores and decoded words for a batch of source sentences.

    `copy_vocabs` has each sentence's `CopyVocab`, and `target_vocab` is the decoder's. An id past
    the end of the target vocabulary belongs to one sentence, in one of two numberings. OpenNMT-py's
    is `len(target_vocab)` plus the copy id. The extended one, of pointer-generator models, counts
    only the source words that the target vocabulary lacks.

    Arrays are time first or batch first as the style has them, unless `batch_first` says which.
    They are numpy arrays, unless `like` is a tensor, whose device they then share.
    """

    def __init__(
        self,
        copy_vocabs: Iterable[CopyVocab],
        target_vocab: Vocab,
        *,
        batch_first: bool | None = None,
    ) -> None:
        if not isinstance(target_vocab, Vocab):
            raise ArgumentError(
                f"the target vocabulary must be a vocabbridge Vocab, not a {type(target_vocab)}.",
                "convert it once, outside the loop over batches, with from_object(...).",
            )
        self._vocabs = tuple(copy_vocabs)
        self._target = target_vocab
        style = STYLES[_shared_style(self._vocabs)]
        self._batch_first = style.batch_first if batch_first is None else bool(batch_first)
        self._src_maps = [vocab.src_map for vocab in self._vocabs]
        # As in OpenNMT-py: up to the highest id in use, which can be short of the last special.
        self._copy_width = 1 + max(max(ids, default=COPY_UNK_ID) for ids in self._src_maps)

    @property
    def batch_first(self) -> bool:
        """Whether the sentences are the first axis of an array, or the second."""
        return self._batch_first

    @property
    def width(self) -> int:
        """The number of score columns: one per target id, then one per copy id."""
        return len(self._target) + self._copy_width

    @property
    def extended_width(self) -> int:
        """The number of score columns in the extended numbering."""
        return len(self._target) + max(map(len, self._extended_ids))

    def src_map(self, *, like: Array | None = None) -> Array:
        """Each source token's copy id, one-hot, and zeros for padding.

        It is float32, or has the dtype of a floating-point `like`.
        """
        ids = self.src_indices(pad_id=-1)
        size = ids.size * self._copy_width
        limits.TENSOR_ELEMENTS.check(size, f"the one-hot src_map would have {size:,} elements")
        one_hot = numpy.zeros((*ids.shape, self._copy_width), dtype=numpy.float32)
        words = numpy.nonzero(ids >= 0)
        one_hot[(*words, ids[words])] = 1
        return backends.placed_like(one_hot, like)

    def src_indices(self, *, pad_id: int = COPY_UNK_ID, like: Array | None = None) -> Array:
        """Each source token's copy id: what `src_map` holds, without its last axis.

        Short sentences are filled with `pad_id`. If `like` is a tensor, so is the result.
        """
        return self._padded(self._src_maps, pad_id, like)

    def alignments(self, targets: Iterable[Iterable[Token]], *, like: Array | None = None) -> Array:
        """Each sentence's `CopyVocab.alignment` of its tokens in `targets`, padded with 0.

        If `like` is a tensor, so is the result.
        """
        pairs = zip(self._vocabs, self._one_per_sentence(targets))
        return self._padded([vocab.alignment(target) for vocab, target in pairs], COPY_UNK_ID, like)

    def collapse(
        self,
        scores: Array,
        sentences: Iterable[int] | None = None,
        *,
        batch_dim: int | None = None,
        in_place: bool = False,
    ) -> Array:
        """Add the probability of copying each word to that of its target id, if it has one.

        The last axis of `scores` has `width` columns. Along `batch_dim`, entry i belongs to the
        sentence that item i of `sentences` numbers, or to sentence i. That axis is the first of
        two, and among more it follows `batch_first`. With `in_place`, `scores` itself is changed.
        """
        given, scores = scores, backends.as_array(scores, "scores")
        self._check_scores(scores)
        if in_place and not (backends.is_tensor(given) or _is_writable_array(given)):
            raise ArgumentError("in_place=True needs a tensor or a writable numpy array.")
        axis = self._sentence_axis(scores.ndim, batch_dim)
        destinations = self._destinations
        if sentences is not None:
            destinations = destinations.take(self._checked_sentences(sentences), axis=0)
        if scores.shape[axis] != len(destinations):
            raise ArgumentError(
                f"scores of shape {tuple(scores.shape)} have {scores.shape[axis]:,} entries along "
                f"axis {axis}, for {counted(len(destinations), 'sentence')}.",
                "name each entry's sentence with sentences=, or another axis with batch_dim=.",
            )
        shape = [1] * scores.ndim
        shape[axis], shape[-1] = destinations.shape
        collapsed = scores if in_place else backends.copied(scores)
        backends.collapse_in_place(collapsed, destinations.reshape(shape), len(self._target))
        return collapsed

    def extended_source(self, *, pad_id: int | None = None, like: Array | None = None) -> Array:
        """The extended id of each source token.

        The padding is `pad_id`, by default the target's. If `like` is a tensor, so is the result.
        """
        rows = self._extended_rows(vocab.source_tokens for vocab in self._vocabs)
        return self._padded(rows, self._target_pad_id(pad_id), like)

    def extended_target(
        self,
        targets: Iterable[Iterable[Token]],
        *,
        bos: bool = False,
        eos: bool = False,
        pad_id: int | None = None,
        like: Array | None = None,
    ) -> Array:
        """The extended id of each token in `targets`. One that its source lacks too is unknown.

        `bos` and `eos` add the start and end tokens. `pad_id` and `like` are as for
        `extended_source`.
        """
        start, end = self._target.encode([], bos=bos), self._target.encode([], eos=eos)
        rows = self._extended_rows(map(sentence_tokens, self._one_per_sentence(targets)))
        return self._padded([start + row + end for row in rows], self._target_pad_id(pad_id), like)

    def decoder_input(self, ids: Array) -> Array:
        """`ids` of any shape and either numbering, with each copied word made unknown."""
        ids = backends.as_array(ids, "ids")
        unk_id = self._unknown_id("a copied word")
        return backends.filled(ids, ids >= len(self._target), unk_id)

    def decode(
        self,
        ids: Iterable[int],
        sentence: int,
        *,
        extended: bool = False,
        stop_at_eos: bool = False,
    ) -> list[Token]:
        """The words of the hypothesis `ids`, for the sentence with the number `sentence`.

        `extended` says that the ids are in the extended numbering. With `stop_at_eos` the words
        stop before the end token, even a copied one.
        """
        [sentence] = self._checked_sentences([sentence])
        known = self._target.tokens
        own = tuple(self._extended_ids[sentence] if extended else self._vocabs[sentence])
        stop_words = self._target.decode(self._target.encode([], eos=stop_at_eos))
        words = []
        for index in backends.integers(ids, "the ids of a hypothesis"):
            if not 0 <= index < len(known) + len(own):
                raise IdError(
                    f"id {index} is outside the {len(known):,} target ids and the "
                    f"{counted(len(own), 'extended id' if extended else 'copy id')} "
                    f"of sentence {sentence}.",
                    f"check the sentence's number, and that extended={extended} suits the model.",
                )
            word = known[index] if index < len(known) else own[index - len(known)]
            if word in stop_words:
                break
            words.append(word)
        return words

    def __len__(self) -> int:
        return len(self._vocabs)

    def __repr__(self) -> str:
        return f"<CopyBatch of {counted(len(self), 'sentence')}, style={self._vocabs[0].style!r}>"

    @cached_property
    def _destinations(self) -> Ids:
        """Per sentence and copy id, the score column that its probability ends in."""
        table = numpy.tile(numpy.arange(len(self._target), self.width), (len(self), 1))
        target_ids, unk_id = id_table(self._target), self._target.unk_id
        for row, vocab in zip(table, self._vocabs):
            for copy_id, token in enumerate(vocab.tokens[: self._copy_width]):
                target_id = target_ids.get(token, unk_id)
                if copy_id != COPY_UNK_ID and target_id != unk_id:
                    row[copy_id] = target_id
        return table.astype(numpy.int64, copy=False)

    @cached_property
    def _extended_ids(self) -> list[dict[Token, int]]:
        """Per sentence, the words that the target vocabulary lacks, numbered as they occur."""
        target_ids = id_table(self._target)
        lacking = (
            [word for word in dict.fromkeys(vocab.source_tokens) if word not in target_ids]
            for vocab in self._vocabs
        )
        first = len(self._target)
        return [{word: index for index, word in enumerate(words, first)} for words in lacking]

    def _extended_rows(self, texts: Iterable[Sequence[Token]]) -> list[list[int]]:
        target_ids = id_table(self._target)

        def extended_id(word: Token, own_ids: dict[Token, int]) -> int:
            index = target_ids.get(word, own_ids.get(word))
            return self._unknown_id(short_repr(word)) if index is None else index

        return [[extended_id(w, own) for w in text] for text, own in zip(texts, self._extended_ids)]

    def _padded(self, rows: Sequence[Sequence[int]], pad_id: int, like: Array | None) -> Array:
        table = backends.padded(rows, pad_id)
        return backends.placed_like(table if self._batch_first else table.T.copy(), like)

    def _target_pad_id(self, given: int | None) -> int:
        if given is not None:
            return given
        token = self._target.specials.get("pad", self._vocabs[0].specials["pad"])
        if token not in self._target:
            raise ArgumentError("the target vocabulary has no padding token.", "pass pad_id=.")
        return self._target[token]

    def _unknown_id(self, word: str) -> int:
        unk_id = self._target.unk_id
        # An unknown id past the end, as pyonmttok gives, would be taken for a copied word.
        if unk_id is None or unk_id >= len(self._target):
            raise UnknownTokenError(
                f"{word} needs an unknown id inside the target vocabulary, "
                f"which has {len(self._target):,} tokens and unk_id={unk_id}.",
                "make the target vocabulary with Vocab(tokens, unk_id=...).",
            )
        return unk_id

    def _one_per_sentence(self, targets: Iterable[Iterable[Token]]) -> list[Iterable[Token]]:
        targets = list(targets)
        if len(targets) != len(self):
            raise ArgumentError(
                f"a batch of {counted(len(self), 'sentence')} was given "
                f"{counted(len(targets), 'target')}.",
                "pass one list of tokens per sentence.",
            )
        return targets

    def _checked_sentences(self, sentences: Iterable[int]) -> list[int]:
        numbers = backends.integers(sentences, "the sentence numbers")
        for number in (min(numbers, default=0), max(numbers, default=0)):
            if not 0 <= number < len(self):
                raise IdError(
                    f"there is no sentence {number} in a batch of {len(self):,}.",
                    "count from 0, in the order that the batch was made with.",
                )
        return numbers

    def _check_scores(self, scores: Array) -> None:
        if not backends.is_floating(scores):
            raise ArgumentError(f"scores must be floating-point probabilities, not {scores.dtype}.")
        if scores.ndim < 2 or scores.shape[-1] != self.width:
            raise ArgumentError(
                f"scores of shape {tuple(scores.shape)} do not fit this batch: they need an axis "
                f"of sentences, and a last axis of width {self.width} "
                f"({len(self._target)} target ids, then {self._copy_width} copy ids).",
                "keep the first batch and its src_map when sentences finish, and pass sentences=.",
            )

    def _sentence_axis(self, axes: int, batch_dim: int | None) -> int:
        if batch_dim is None:
            return 0 if self._batch_first or axes == 2 else 1
        batch_dim = checked_integer(batch_dim, "batch_dim")
        if not -axes <= batch_dim < axes or batch_dim % axes == axes - 1:
            raise ArgumentError(
                f"batch_dim={batch_dim} must be an axis of the scores other than the last, "
                f"and they have {axes}."
            )
        return batch_dim % axes


def _is_writable_array(scores: object) -> bool:
    return isinstance(scores, numpy.ndarray) and scores.flags.writeable


def _shared_style(vocabs: Sequence[CopyVocab]) -> str:
    if not vocabs or not all(isinstance(vocab, CopyVocab) for vocab in vocabs):
        raise ArgumentError(
            "a batch is made from a list of one or more CopyVocab objects.",
            "pass [CopyVocab(tokens) for tokens in sources].",
        )
    styles = sorted({vocab.style for vocab in vocabs})
    if len(styles) > 1:
        raise ArgumentError(
            f"a batch cannot mix the styles {examples(styles)}.",
            "make every CopyVocab with the same style=.",
        )
    return styles[0]

"""`init="vectors"`: which tensors take the new words' rows from word vectors, and those rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vocabbridge.checkpoints.layer_names import is_bias, role_of
from vocabbridge.checkpoints.remapping.choose_tensors import Chosen, is_copy
from vocabbridge.checkpoints.remapping.matching import NEW_WORD, Matching
from vocabbridge.checkpoints.weights import Weight
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, examples

if TYPE_CHECKING:
    from numpy.typing import NDArray


class VectorStarts:
    def __init__(self, matching: Matching, given: Vocab) -> None:
        vectors = given.vectors
        if vectors is None:
            raise VocabError(
                "the new vocabulary has no vectors to start its words from.",
                "give it some with 'vocabbridge convert --vectors' or Vocab.with_vectors.",
            )
        self._width = vectors.shape[1]
        tokens = enumerate(zip(matching.new.tokens, matching.sources))
        added = {i: token for i, (token, row) in tokens if row == NEW_WORD and token is not None}
        # By new id. Zeros are what a word gets that the file of vectors lacks.
        self.rows: dict[int, NDArray[Any]] = {
            index: vectors[given[token]]
            for index, token in added.items()
            if token in given and vectors[given[token]].any()
        }
        self._lacking = [token for index, token in added.items() if index not in self.rows]

    def fits(self, weight: Weight, axis: int) -> bool:
        return len(weight.shape) == 2 and weight.shape[1 - axis] == self._width

    def takers(self, chosen: Chosen) -> Chosen:
        """The embeddings and their copies. An output layer of its own is in another space."""
        matrices = [w for w in chosen if len(w.shape) == 2 and not is_bias(w)]
        embeddings = [w for w in matrices if role_of(w) == "embedding"] or matrices[:1]
        for weight in embeddings:
            if not self.fits(weight, chosen[weight]):
                raise VocabError(
                    f"the new vocabulary's vectors have {self._width:,} numbers each, which the "
                    f"rows of {weight} have not.",
                    "use vectors of the embedding's size, or --init mean.",
                )
        return {w: chosen[w] for w in matrices if any(is_copy(w, each) for each in embeddings)}

    def notes(self) -> list[Note]:
        if not self._lacking:
            return []
        fact = f"the mean row starts {counted(len(self._lacking), 'new token')} without a vector"
        return [Note("no-vector", f"{fact}: {examples(self._lacking)}.")]

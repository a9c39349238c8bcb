"""Word similarity and analogies, worked out with numpy. Words are given by id."""

from __future__ import annotations

from typing import Any

import numpy

from vocabbridge.compat.gluonnlp.mxnet.ndarray import as_ndarray, as_numpy


class _Block:
    """What programs call on an MXNet block: a subclass gives `forward`."""

    forward: Any

    def __call__(self, *arrays: Any) -> Any:
        return self.forward(*arrays)

    def initialize(self, *args: Any, **kwargs: Any) -> None:
        """There are no parameters to place, and no graph to compile."""

    hybridize = initialize


class WordEmbeddingSimilarityFunction(_Block):
    """Scores two batches of vectors, row by row."""


class WordEmbeddingAnalogyFunction(_Block):
    """Answers "`words1` is to `words2` as `words3` is to what?" with `k` ids for each row."""


_BASES = {"similarity": WordEmbeddingSimilarityFunction, "analogy": WordEmbeddingAnalogyFunction}
_REGISTERED: dict[str, dict[str, Any]] = {kind: {} for kind in _BASES}


def register(class_: Any) -> Any:
    for kind, base in _BASES.items():
        if issubclass(class_, base):
            _REGISTERED[kind][class_.__name__.lower()] = class_
            return class_
    raise RuntimeError(f"{class_.__name__} is neither a similarity nor an analogy function.")


def create(kind: str, name: str, **kwargs: Any) -> Any:
    known = _REGISTERED[kind]
    if name.lower() not in known:
        raise AssertionError(f"{name!r} is not one of the {kind} functions: {', '.join(known)}.")
    return known[name.lower()](**kwargs)


def list_evaluation_functions(kind: str | None = None) -> Any:
    """The names of one kind of function, or of each kind."""
    names = {each: list(known) for each, known in _REGISTERED.items()}
    return names if kind is None else names[kind]


def _unit(vectors: Any, eps: float) -> Any:
    rows = as_numpy(vectors)
    return rows / numpy.sqrt(numpy.square(rows).sum(axis=1, keepdims=True) + eps)


def _ids(words: Any) -> Any:
    # MXNet's programs hold ids as floats.
    return as_numpy(words).astype(int)


@register
class CosineSimilarity(WordEmbeddingSimilarityFunction):
    def __init__(self, eps: float = 1e-10) -> None:
        self.eps = eps

    def forward(self, x: Any, y: Any) -> Any:
        return as_ndarray((_unit(x, self.eps) * _unit(y, self.eps)).sum(axis=1))


class _NearestAnswer(WordEmbeddingAnalogyFunction):
    """A subclass's `_scores` joins each word's likeness to the three of the question."""

    _scores: Any

    def __init__(self, table: Any, k: int, eps: float, exclude_question_words: bool) -> None:
        self.k, self.eps = k, eps
        self._table, self._exclude_question_words = table, exclude_question_words

    def forward(self, words1: Any, words2: Any, words3: Any) -> Any:
        question = numpy.stack([_ids(words1), _ids(words2), _ids(words3)])
        scores = self._scores(*(self._table[question] @ self._table.T))
        if self._exclude_question_words:
            # As in gluonnlp, such a word still beats one whose score is negative.
            numpy.put_along_axis(scores, question.T, 0, axis=1)
        best = numpy.argsort(-scores, axis=1, kind="stable")[:, : self.k]
        return as_ndarray(best.astype("float32"))


@register
class ThreeCosMul(_NearestAnswer):
    """Levy and Goldberg's 3CosMul."""

    def __init__(
        self, idx_to_vec: Any, k: int = 1, eps: float = 1e-10, exclude_question_words: bool = True
    ) -> None:
        super().__init__(_unit(idx_to_vec, eps), k, eps, exclude_question_words)

    def _scores(self, *cosines: Any) -> Any:
        first, second, third = ((each + 1) / 2 for each in cosines)
        return second * third / (first + self.eps)


@register
class ThreeCosAdd(_NearestAnswer):
    """The word nearest to `words2 - words1 + words3`."""

    def __init__(
        self,
        idx_to_vec: Any,
        normalize: bool = True,
        k: int = 1,
        eps: float = 1e-10,
        exclude_question_words: bool = True,
    ) -> None:
        table = _unit(idx_to_vec, eps) if normalize else as_numpy(idx_to_vec)
        super().__init__(table, k, eps, exclude_question_words)

    def _scores(self, first: Any, second: Any, third: Any) -> Any:
        return third - first + second


class WordEmbeddingSimilarity(_Block):
    def __init__(
        self, idx_to_vec: Any, similarity_function: str = "CosineSimilarity", eps: float = 1e-10
    ) -> None:
        self._table = as_numpy(idx_to_vec)
        self.similarity = create("similarity", similarity_function, eps=eps)

    def forward(self, words1: Any, words2: Any) -> Any:
        return self.similarity(*(as_ndarray(self._table[_ids(w)]) for w in (words1, words2)))


class WordEmbeddingAnalogy(_Block):
    def __init__(
        self,
        idx_to_vec: Any,
        analogy_function: str = "ThreeCosMul",
        k: int = 1,
        exclude_question_words: bool = True,
    ) -> None:
        if k < 1:
            raise AssertionError(f"k is the number of answers, so it cannot be {k}.")
        options = {"k": k, "exclude_question_words": exclude_question_words}
        self.forward = self.analogy = create(
            "analogy", analogy_function, idx_to_vec=idx_to_vec, **options
        )

"""Moving the probability of copying a word onto that word's target id."""

from __future__ import annotations

import numpy

from vocabbridge.vocabs.copy_attention.backends import Array, Ids, copied, is_tensor, placed_like

# What OpenNMT-py leaves behind. It is not 0 because the caller takes the logarithm next.
_LEFT_BEHIND = 1e-10


def collapse_in_place(scores: Array, destinations: Ids, target_size: int) -> None:
    """Empty the copy columns, then add what each held to its destination column.

    `destinations` broadcasts against the copy columns, and one that stays put names itself.
    Synonyms share a target id, so the additions must accumulate.
    """
    copy_columns = scores[..., target_size:]
    taken = copied(copy_columns)
    emptied = placed_like(numpy.where(destinations < target_size, _LEFT_BEHIND, 0.0), scores)
    if is_tensor(scores):
        copy_columns.copy_(emptied)
        scores.scatter_add_(-1, placed_like(destinations, scores).expand_as(taken), taken)
    else:
        copy_columns[...] = emptied
        *leading, _ = numpy.indices(taken.shape, sparse=True)
        numpy.add.at(scores, (*leading, destinations), taken)

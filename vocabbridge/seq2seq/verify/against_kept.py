"""Compares a model's translations with the output that was kept from its old program."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from vocabbridge.checkpoints.files import Progress
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.subwords import as_text
from vocabbridge.core.wording import counted
from vocabbridge.seq2seq.translate.decoding import Decoding
from vocabbridge.seq2seq.translate.sentences import Sentence
from vocabbridge.seq2seq.translate.translator import Engine, Translation
from vocabbridge.seq2seq.verify.verification import NEAR_TIE, Finding, Verification, record

# What -with_score puts after a line. eole has a second number.
_SCORES = re.compile(r"(\t-?(\d+\.\d+(e[-+]?\d+)?|inf))+\s*$")
# A hypothesis that fairseq prints: H before its tokenizer is undone, and D after.
_FAIRSEQ_LINE = re.compile(r"([HD])-(\d{1,9})\t\S+\t?(.*)", re.DOTALL)


def hypotheses_in(kept: Sequence[str], *, is_raw: bool) -> Sequence[str]:
    """From all that fairseq-generate or fairseq-interactive printed, in the sources' order.

    Any other text is returned as it is.
    """
    found = [match for match in map(_FAIRSEQ_LINE.fullmatch, kept) if match]
    kind = "D" if is_raw and any(match[1] == "D" for match in found) else "H"
    found.sort(key=lambda match: int(match[2]))
    return [match[3] for match in found if match[1] == kind] or kept


def compare_with_kept(
    result: Verification,
    engine: Engine,
    sources: Sequence[Sentence],
    kept: Sequence[str],
    decoding: Decoding,
    batch_size: int,
    progress: Progress,
) -> None:
    lists = _by_source(kept, sources, decoding.n_best)
    translated = engine.translate(
        sources, decoding, batch_size, lambda done: progress(done, len(sources))
    )
    same = total = 0
    for number, (source, texts, best) in enumerate(zip(sources, lists, translated), 1):
        if not source.words:  # The old program fails on an empty line, or makes something up.
            continue
        for text, found in zip(texts, best):
            total += 1
            if _is_same_line(engine, text, found):
                same += 1
            else:
                finding = _explained(engine, source, text, found, decoding)
                shown = {"source": " ".join(source.words), "expected": text, "found": found.text}
                record(result, finding._replace(line=number, **shown))  # type: ignore[arg-type]
    result.compared.append(f"{same:,} of {counted(total, 'line')} as expected")
    result.unproven.append("the expected lines speak only for the words and lengths in them.")


def _is_same_line(engine: Engine, text: str, found: Translation) -> bool:
    # OpenNMT-py 2 left a target's prefix in its output.
    words, found_words = engine.sentences.without_affixes(text).split(), found.text.split()
    # Under a pattern, as for SMILES, spaces between the same tokens make no difference.
    is_respaced = "".join(words) == "".join(found_words)
    if words == found_words or (is_respaced and engine.sentences.target(text) == found.tokens):
        return True
    # fairseq only joins SentencePiece's pieces, and so leaves a byte spelled as in <0xC3>.
    joined = "".join(map(as_text, found.tokens))
    is_joined = engine.config.rules.family == "fairseq" and "<0x" in joined
    return is_joined and words == joined.replace("▁", " ").split()


def _by_source(kept: Sequence[str], sources: Sequence[Sentence], n_best: int) -> list[list[str]]:
    """Each source's lines. Blank lines at the end of either file are no error."""
    texts = [_SCORES.sub("", text).strip() for text in kept]
    needed = n_best * max(number for number, source in enumerate(sources, 1) if source.words)
    if len(texts) < needed or any(texts[len(sources) * n_best :]):
        hint = "give one expected line for each source line."
        if len(texts) > len(sources) and len(texts) % len(sources) == 0:
            hint = f"if they are n-best lists, give --n-best {len(texts) // len(sources)}."
        raise ArgumentError(
            f"{counted(len(sources), 'source line')} cannot be paired with "
            f"{counted(len(texts), 'expected line')}, {n_best} for each.",
            hint,
        )
    return [texts[start : start + n_best] for start in range(0, needed, n_best)]


def _explained(
    engine: Engine, source: Sentence, text: str, found: Translation, decoding: Decoding
) -> Finding:
    sentences, unk_id = engine.sentences, engine.vocabs["tgt"].unk_id
    words = sentences.target(text)
    ids = engine.target_ids(source, words)
    unknown = [w for w, i in zip(words, ids) if i == unk_id and w not in engine.vocabs["tgt"]]
    if unknown and not decoding.replace_unk:
        message = "the expected line has a word that the model lacks: was -replace_unk used?"
        return Finding("line", message)
    score = engine.searched_score(source, words, decoding)
    # A forbidden token has a huge negative score, which a penalty only divides.
    if engine.config.end_id in ids[:-1] or not -1e9 < score < math.inf:
        return Finding("line", "with these options, the search cannot give the expected line.")
    gap = score - found.score
    if unknown or ids == engine.target_ids(source, sentences.target(found.text)):
        # Which word stands for an id is not in the score, so a small gap shows no tie.
        return Finding("line", f"the expected line's score differs by {gap:+.4f}.", gap=gap)
    # A length penalty shrinks a gap by up to the length.
    tie = NEAR_TIE if decoding.length_penalty == "none" else NEAR_TIE / len(ids)
    if abs(gap) <= tie:
        return Finding("near-tie", f"a near tie: the scores differ by {abs(gap):.4f}.", gap=gap)
    if gap > 0:
        message = f"the expected line scores {gap:.4f} higher: was its search wider?"
        return Finding("line", message, gap=gap)
    return Finding("line", f"the expected line scores {-gap:.4f} lower.", gap=gap)

"""Compares the original, run here, with the migrated model in its real program.

Programs end a beam search by different rules, so a line of that search proves nothing by itself.
Log-probabilities and the search at beam 1 are the same in all of them, and those decide.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import count, cycle, islice
from typing import NamedTuple

import numpy

from vocabbridge.checkpoints.files import Progress
from vocabbridge.core.subwords import as_text
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, short_repr
from vocabbridge.seq2seq.onnx_folder import has_tokenizer
from vocabbridge.seq2seq.runners import Line, Setup
from vocabbridge.seq2seq.translate.decoding import Decoding
from vocabbridge.seq2seq.translate.network import Drift
from vocabbridge.seq2seq.translate.sentences import Sentence, cased_for
from vocabbridge.seq2seq.translate.translator import Engine
from vocabbridge.seq2seq.verify import process
from vocabbridge.seq2seq.verify.migrated import Migrated, vocabulary_findings
from vocabbridge.seq2seq.verify.verification import NEAR_TIE, Finding, Verification, record
from vocabbridge.tokenizing.steps import stored_steps
from vocabbridge.vocabs.kit.opennmt_sides import SPECIALS

# For one token's log-probability. float32 in another order of operations stays well within it.
TOLERANCE = 1e-3
# Below this a float32 probability is zero or has lost its digits.
_IMPOSSIBLE = -80.0
# A copy gate and sparsemax subtract, which leaves a probability an error of about 1e-7 however
# small it is. There this is added to each, so that the tolerance covers that error.
_AFTER_SUBTRACTION = math.log(5e-4)


# Made-up sentences need no meaning, since two programs must agree on any input.
_LENGTHS = (4, 2, 7, 12, 3, 24, 9, 17)
_MOST_SENTENCES = 64
_UNKNOWN_WORD = "unheard-of-word"


class SourceLine(NamedTuple):
    number: int
    sentence: Sentence
    # As the user wrote it, or None if it is made up.
    text: str | None


class Comparison:
    def __init__(
        self, result: Verification, engine: Engine, migrated: Migrated, batch_size: int
    ) -> None:
        self._result, self._engine, self._migrated = result, engine, migrated
        self._batch_size = batch_size
        self._words, self._target = engine.sentences.source_vocabs[0], engine.vocabs["tgt"]
        self._splits = has_tokenizer(self._words)
        self._has_affixes = any(step.get("kind") == "affix" for step in stored_steps(self._words))

    def run(
        self,
        given: list[SourceLine] | None,
        decoding: Decoding,
        threads: int | None,
        progress: Progress,
    ) -> None:
        engine, migrated, result = self._engine, self._migrated, self._result
        vocabs = engine.sentences.source_vocabs
        if findings := list(vocabulary_findings(vocabs, self._target, migrated)):
            result.findings += findings
            result.unproven.append("the model was not run, since its vocabularies differ.")
            return
        result.compared.append("every token has the same id in both")
        version = process.installed_version(migrated.program)
        sample_count = sentence_count(*vocabs, self._target)
        sources = given or [
            SourceLine(number, sentence, None)
            for number, sentence in enumerate(made_up_sources(engine, sample_count), 1)
        ]
        # Beam 1 comes first, since wider searches change a CNN's kernels unequally in the two.
        searches = {size: decoding._replace(beam_size=size) for size in (1, decoding.beam_size)}
        drift = Drift()
        ours = {size: self._best(sources, search, drift) for size, search in searches.items()}
        # Best lines have few rare words, so made-up targets reach the other rows.
        longest = engine.config.target_positions - 1
        made_up = enumerate(w[:longest] for w in made_up_words(self._target, sample_count))
        pairs = [*enumerate(ours[decoding.beam_size]), *((n % len(sources), w) for n, w in made_up)]

        job = process.Job(
            self._setup(decoding, threads),
            [self._line(source, decoding) for source in sources],
            [self._scored(place, sources[place].sentence, words) for place, words in pairs],
            [(place, size) for size in searches for place in range(len(sources))],
        )
        done, total = count(1), len(job.scored) + len(job.searched)
        answers = process.answers_from_process(
            migrated.made_for, job, lambda: progress(next(done), total)
        )
        made = "" if given else "made-up "
        program = f"{migrated.program.distribution} {version}"
        result.compared.append(f"{counted(len(sources), made + 'sentence')} in {program}")
        self._compare_log_probs([(sources[n], words) for n, words in pairs], answers[: len(pairs)])
        theirs = dict(zip(job.searched, answers[len(pairs) :]))
        for size in sorted(searches):
            lines = [theirs[place, size] for place in range(len(sources))]
            self._compare_lines(sources, ours[size], lines, searches[size])
        result.unproven += self._unproven(sources, job)

    def _best(self, sources: list[SourceLine], search: Decoding, drift: Drift) -> list[list[str]]:
        sentences = [source.sentence for source in sources]
        results = self._engine.translate(sentences, search, self._batch_size, drift=drift)
        return [list(map(as_text, best.tokens)) for (best,) in results]

    def _setup(self, decoding: Decoding, threads: int | None) -> Setup:
        power = 0.0
        if decoding.length_penalty == "avg":
            power = 1.0 if self._engine.config.rules.family == "opennmt-2" else decoding.alpha
        path, _, sources, _, self_attn_type = self._migrated
        return Setup(
            path,
            list(sources)[1:],
            self_attn_type,
            power,
            decoding.min_length,
            threads,
            self._engine.config.source_ending,
        )

    def _line(self, source: SourceLine, decoding: Decoding) -> Line:
        (words, ids), vocabs = source.sentence, self._engine.sentences.source_vocabs
        features = [
            [as_text(vocab.tokens[index]) for index in ids[:, column].tolist()]
            for column, vocab in enumerate(vocabs[1:], 1)
        ]
        text = None
        if self._migrated.program.tokenizes and self._splits == self._migrated_splits:
            text = source.text
            # A tokenizer would add a prefix to made-up words.
            if text is None and not features and not self._splits and not self._has_affixes:
                text = " ".join(words)
        if not self._migrated.program.lower_cases:
            words = list(cased_for(self._words, words))
        return Line(words, features, decoding.longest(len(ids), self._engine.config), text)

    @property
    def _migrated_splits(self) -> bool:
        return has_tokenizer(next(iter(self._migrated.sources.values())))

    def _scored(
        self, place: int, source: Sentence, words: list[str]
    ) -> tuple[int, list[int], list[str]]:
        ids, known = self._engine.target_ids(source, words), self._migrated.target.tokens
        # An id past the vocabulary is a copy of a source word.
        tokens = [as_text(known[i]) if i < len(known) else w for i, w in zip(ids, words)]
        return place, ids, tokens

    def _log_probs(self, pairs: Sequence[tuple[SourceLine, list[str]]]) -> list[list[float]]:
        sources, targets = [source.sentence for source, _ in pairs], [words for _, words in pairs]
        return self._engine.score(sources, targets, self._batch_size, as_searched=True)

    def _compare_log_probs(
        self, pairs: Sequence[tuple[SourceLine, list[str]]], answers: Sequence[list[float]]
    ) -> None:
        largest, findings, scores = 0.0, [], self._log_probs(pairs)
        is_sparse = any(-math.inf in ours for ours in scores)
        floor = _AFTER_SUBTRACTION if self._engine.copies or is_sparse else _IMPOSSIBLE
        for (source, words), ours, theirs in zip(pairs, scores, answers):
            # A program that ended the line elsewhere gave the rest no probability.
            theirs = [*theirs, *[-math.inf] * len(ours)][: len(ours)]
            with numpy.errstate(invalid="ignore"):
                errors = abs(numpy.logaddexp(ours, floor) - numpy.logaddexp(theirs, floor))
            place = int(errors.argmax())  # This takes a NaN first.
            largest = float(numpy.maximum(largest, errors[place]))
            if not errors[place] <= TOLERANCE:
                token = short_repr(words[place]) if place < len(words) else "the end"
                message = (
                    f"{token} has the log-probability {ours[place]:.4f} in the original, and "
                    f"{theirs[place]:.4f} now."
                )
                finding = Finding("log-probability", message, gap=_gap(ours[place], theirs[place]))
                findings.append(_about(finding, source, words))
        self._result.findings += findings
        tokens = counted(sum(len(words) + 1 for _, words in pairs), "token")
        self._result.compared.append(
            f"the log-probabilities of {tokens} differ by at most {largest:.6f} "
            f"({TOLERANCE} is allowed)"
        )

    def _compare_lines(
        self,
        sources: list[SourceLine],
        ours: list[list[str]],
        theirs: list[list[str]],
        search: Decoding,
    ) -> None:
        known = self._migrated.target
        is_same_model, same = not self._result.findings, 0
        for source, expected, tokens in zip(sources, ours, theirs):
            # This gives a renamed duplicate its old name.
            found = [as_text(self._target.tokens[known[t]]) if t in known else t for t in tokens]
            if found == expected:
                same += 1
            else:
                finding = self._explained(source, expected, found, search, is_same_model)
                record(self._result, _about(finding, source, expected, found))
        lines = counted(len(sources), "best line")
        self._result.compared.append(f"{same:,} of {lines} equal at beam {search.beam_size}")

    def _explained(
        self,
        source: SourceLine,
        expected: list[str],
        found: list[str],
        search: Decoding,
        is_same_model: bool,
    ) -> Finding:
        first, second = self._log_probs([(source, expected), (source, found)])
        beam = f"at beam {search.beam_size}"
        if search.beam_size == 1:  # It chose between two tokens, and all the rest follows.
            fork = next(n for n, (a, b) in enumerate(zip([*expected, 0], [*found, 0])) if a != b)
            gap = _gap(first[fork], second[fork])
        else:
            gap = _gap(sum(first), sum(second))
        if gap is not None and abs(gap) <= NEAR_TIE:
            message = f"a near tie {beam}: the log-probabilities differ by {abs(gap):.4f}."
            return Finding("near-tie", message, gap=gap)
        worth = "impossible"
        if gap is not None:
            worth = f"{abs(gap):.4f} {'lower' if gap > 0 else 'higher'}"
        fact = f"another line {beam}, whose log-probability in the original is {worth}."
        if is_same_model and search.beam_size > 1:
            return Finding("search", f"the program's search finds {fact}", gap=gap)
        return Finding("line", f"it gives {fact}", gap=gap)

    def _unproven(self, sources: list[SourceLine], job: process.Job) -> Iterator[str]:
        program = self._migrated.program
        if self._migrated.made_for == "onnx":
            yield (
                "an onnx folder has the graphs that the original is run with here, so a fault in "
                "them would be in both. Only --expect is independent of them."
            )
        else:
            yield "the original ran here, and not in its old program: only --expect has that."
        tried = {
            "source": ({i for s in sources for i in s.sentence.ids[:, 0].tolist()}, self._words),
            "target": ({i for _, ids, _ in job.scored for i in ids}, self._target),
        }
        for side, (ids, vocab) in tried.items():
            if untried := len(set(vocab.encode(plain_words(vocab))) - ids):
                yield f"{untried:,} of the {len(vocab):,} {side} tokens were in no sentence."
        if self._migrated_splits and job.lines[0].text is None and program.tokenizes:
            yield "its tokenizer was not tried: give raw text as --source, and --tokenizer."
        elif self._splits and job.lines[0].text is None:
            yield f"{program.distribution} got tokens, so splitting raw text for it was not tried."
        pairs = zip(job.lines, sources)
        if any(line.text is None and line.words != s.sentence.words for line, s in pairs):
            yield f"the source was lower-cased for {program.distribution}, as it was in training."
        yield "larger batches, n-best lists and training were not tried."


def _gap(expected: float, found: float) -> float | None:
    return expected - found if math.isfinite(expected - found) else None


def _about(
    finding: Finding, source: SourceLine, expected: list[str], found: list[str] | None = None
) -> Finding:
    return finding._replace(
        line=source.number,
        source=" ".join(source.sentence.words),
        expected=" ".join(expected),
        found=None if found is None else " ".join(found),
    )


def sentence_count(*vocabs: Vocab) -> int:
    """Enough for each token of a small vocabulary, and at least one sentence of each length."""
    rounds = -(-max(map(len, vocabs)) // sum(_LENGTHS))
    return min(rounds * len(_LENGTHS), _MOST_SENTENCES)


def made_up_words(vocab: Vocab, count: int) -> list[list[str]]:
    """A third are the first ids, which are the frequent ones. The rest spread up to the last."""
    lengths = list(islice(cycle(_LENGTHS), count))
    words, room = plain_words(vocab) or [_UNKNOWN_WORD], sum(lengths)
    if len(words) > room:
        spread = numpy.linspace(room // 3, len(words) - 1, room - room // 3).round().astype(int)
        words = words[: room // 3] + [words[index] for index in spread.tolist()]
    order = numpy.random.default_rng(0).permutation(room) % len(words)
    stream = (words[index] for index in order.tolist())
    return [list(islice(stream, length)) for length in lengths]


def made_up_sources(engine: Engine, count: int) -> list[Sentence]:
    sentences, longest = engine.sentences, engine.config.source_positions - 1
    by_vocab = [made_up_words(vocab, count) for vocab in sentences.source_vocabs]
    for column in by_vocab:
        column[0].insert(1, _UNKNOWN_WORD)
    return [sentences.of_columns([c[:longest] for c in columns]) for columns in zip(*by_vocab)]


def plain_words(vocab: Vocab) -> list[str]:
    """The tokens that any program's input can spell, less those that are no words."""
    specials = {*SPECIALS.values(), *vocab.specials.values(), "｟newline｠"}
    return [
        token
        for token in dict.fromkeys(vocab.tokens)
        if isinstance(token, str)
        and token.isprintable()
        and token.split() == [token]
        and "￨" not in token
        and token not in specials
        and token in cased_for(vocab, [token])
    ]

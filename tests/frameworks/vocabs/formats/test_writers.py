"""Every format, before its real framework: it gives our ids, or the writer refused."""

from collections import Counter

import pytest
from hypothesis import given, note, settings

import vocabbridge as vb
from fixtures.asking import WORDS, counts, rows
from tests.answers import recorded
from tests.frameworks.vocabs.formats import judges
from tests.frameworks.vocabs.formats.judges import assert_gives_our_ids
from tests.frameworks.vocabs.formats.vocabularies import TWO_SIDED, bundles, native_specials

ENVIRONMENTS = ["torchtext023", "torchtext031", "torchtext040", "torchtext060", "torchtext0112",
                "torchtext0120", "torchtext0180", "gluonnlp", "onmt120", "onmt230", "onmt351",
                "eole", "tokenizers0", "tokenizers1", "cotk", "mlbench", "fairseq"]  # fmt: skip

every_format = pytest.mark.parametrize("judge", judges.HERE, ids=lambda judge: judge.name)


def assert_arrived_or_noted(answer, vocab, notes):
    codes = {note.code for note in notes}
    if vocab.vectors is not None and "dropped-vectors" not in codes:
        assert answer["vectors"] == vocab.vectors.tolist()
    if vocab.counts and "dropped-counts" not in codes:
        theirs = dict(map(tuple, answer["counts"]))
        words = [word for word in vocab.counts if word not in answer["specials"].values()]
        assert [theirs.get(word) for word in words] == [vocab.counts[word] for word in words]


def written_and_judged(vocabs, path, judge):
    """Whether the writer agreed. If it did, the framework and our reader both give our ids."""
    path.unlink(missing_ok=True)
    try:
        notes = vb.save(vocabs, path, format=judge.format)
    except vb.VocabError:
        assert not path.exists()
        return False
    answers = judge.answers(judge.load(path))
    assert set(answers) == set(vocabs)
    read_back = vb.load_all(path, format=judge.format)
    for name, vocab in vocabs.items():
        assert_gives_our_ids(answers[name], vocab, notes)
        assert_arrived_or_noted(answers[name], vocab, notes)
        assert_gives_our_ids(answers[name], read_back[name], notes)
    return True


@every_format
def test_generated_vocabularies(judge, tmp_path):
    format, path = judge.format, tmp_path / judge.name
    written = Counter()

    @settings(max_examples=judge.examples)
    @given(bundles(format))
    def check(vocabs):
        for vocab in vocabs.values():
            note(vocab.__getstate__())
        written[written_and_judged(vocabs, path, judge)] += 1

    check()
    assert written[True] >= judge.examples / 6, "a writer must not pass by refusing"


@every_format
def test_the_vocabularies_of_every_other_library(judge, tmp_path):
    format, path = judge.format, tmp_path / judge.name
    sources = [
        vb.load_all(path, format=entry.get("format"))
        for path, entry in recorded().items()
        if "refused" not in entry
    ]
    if format not in TWO_SIDED:
        distinct = dict.fromkeys(vocab for bundle in sources for vocab in bundle.values())
        spread = list(distinct)[:: 1 + len(distinct) // judge.examples]
        sources = [{"vocab": vocab} for vocab in spread]
    elif format != "opennmt-fields":
        # Only Fields keep a name that the user chose for a feature.
        sources = [bundle for bundle in sources if "pos" not in bundle]
    written = [
        written_and_judged(vocabs, path, judge)
        for vocabs in sources
        if ("src" in vocabs) == (format in TWO_SIDED)
    ]
    assert any(written)


# What each framework has a place for, which therefore may not be dropped.
ARRIVES = {
    "torchtext-classic": {"counts", "vectors"},
    "torchtext-legacy": {"counts", "vectors"},
    "torchtext-field": {"counts", "vectors", "specials"},
    "opennmt-list": {"counts", "vectors"},
    "opennmt-fields": {"counts", "vectors", "specials"},
    "gluonnlp": {"vectors", "specials"},
    "gluonnlp-bert": {"vectors", "specials"},
    "gluonnlp-json": {"specials"},
    "eole": {"specials"},
    "cotk": {"specials"},
    "fairseq": {"counts", "specials"},
}


@every_format
def test_counts_vectors_and_roles_arrive_or_are_noted(judge, tmp_path):
    format, path = judge.format, tmp_path / judge.name
    specials = native_specials(format)
    tokens = [*specials.values(), *counts()]
    vocab = vb.Vocab(
        tokens,
        unk_id=tokens.index(specials["unk"]),
        specials=specials,
        counts=counts(WORDS),
        vectors=rows(len(tokens)),
    )
    vocabs = {"src": vocab, "tgt": vocab}
    notes = vb.save(vocabs if format in TWO_SIDED else vocab, path, format=format)
    answer = judge.answers(judge.load(path))["tgt" if format in TWO_SIDED else "vocab"]
    arrived = {
        "counts": dict(map(tuple, answer["counts"] or [])) == vocab.counts,
        "vectors": answer["vectors"] == rows(len(tokens)),
        "specials": answer["specials"] == specials,
    }
    assert {part for part in arrived if arrived[part]} >= ARRIVES.get(format, set())
    for part in ("counts", "vectors"):
        assert (f"dropped-{part}" in {note.code for note in notes}) != arrived[part]


@pytest.mark.env("torchtext060", "torchtext0120", "gluonnlp")
@pytest.mark.parametrize(
    "judge", [judge for judge in judges.HERE if judge.format not in ("mxnet", "gluonnlp-bert")]
)
def test_a_bracketed_unknown_at_3_beside_tokens_with_whitespace(judge, tmp_path):
    format, path = judge.format, tmp_path / judge.name
    tokens = ["two words", "line\nbreak", "a\u2028b", "[UNK]", "cat"]
    vb.save(vb.Vocab(tokens, unk_id=3), path, format=format)
    answer = judge.ask(judge.load(path))
    assert (answer["tokens"], answer["ids"], answer["unknown"]) == (tokens, [0, 1, 2, 3, 4], 3)

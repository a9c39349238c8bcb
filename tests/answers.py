"""The real libraries' answers about their own files, and how to hold a `Vocab` to one."""

import json

from fixtures.asking import UNSEEN, attempt
from tests.locations import FIXTURES


def _byte(value):
    return bytes([value["byte"]]) if list(value) == ["byte"] else value


def recorded(pattern="*", root=FIXTURES):
    """The path of each fixture in the matching folders, and what its library said of it."""
    return {
        listing.parent / name: entry
        for listing in sorted(root.glob(f"{pattern}/answers.json"))
        for name, entry in json.loads(listing.read_bytes(), object_hook=_byte)
        .get("files", {})
        .items()
    }


def short_name(path):
    return f"{path.parent.name}/{path.name}"


def assert_same_ids(vocab, answer):
    """Each id decodes alike, each token encodes alike, and so does an unknown word."""
    assert list(vocab.tokens) == answer["tokens"]
    assert [None if token is None else vocab[token] for token in vocab.tokens] == answer["ids"]
    assert attempt(vocab.__getitem__, UNSEEN) == answer["unknown"]


def assert_keeps_all(vocab, answer):
    assert_same_ids(vocab, answer)
    assert {role: vocab.specials.get(role) for role in answer["specials"]} == answer["specials"]
    if answer["counts"] is not None:
        counts = vocab.counts or {}
        assert [[token, counts.get(token)] for token, _ in answer["counts"]] == answer["counts"]
        assert set(counts) - set(vocab.tokens) <= {token for token, _ in answer["counts"]}
    assert (None if vocab.vectors is None else vocab.vectors.tolist()) == answer["vectors"]
    for text, ids in answer.get("texts", ()):
        assert vocab.encode_text(text) == ids
    for (_, ids), text in zip(answer.get("texts", ()), answer.get("decoded", ())):
        assert vocab.detokenize(ids) == text


def assert_as_recorded(bundle, entry):
    assert set(bundle) == set(entry["vocabs"])
    for name, answer in entry["vocabs"].items():
        assert_keeps_all(bundle[name], answer)
    if "src" in bundle:
        assert (bundle["src"] is bundle["tgt"]) == ("shared" in entry)

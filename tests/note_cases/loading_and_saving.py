"""The warnings and refusals of reading a vocabulary and of writing it in a format."""

import pickle
from pathlib import Path

import numpy

import vocabbridge as vb
from tests.note_cases import OUT, case, printed_notes

WORDS = ["<unk>", "the", "cat"]
BYTES = numpy.array([b"the", b"cat"], object)


class Classic:
    def __init__(self, **more):
        vars(self).update(itos=WORDS, stoi={w: i for i, w in enumerate(WORDS)}, freqs={}, **more)


def read(content, **options):
    Path("file").write_bytes(pickle.dumps(content))
    return vb.load_all("file", **options).notes


def written(format, tokens=WORDS, **parts):
    return vb.save(vb.Vocab(tokens, **parts), OUT, format=format)


@case("ambiguous-duplicates", "error")
def a_list_that_repeats_a_word(accept):
    return read(["a", "b", "a", "c"])


@case("guessed-ids", "error")
def a_few_numbers_out_of_order(accept):
    return read({"good": 3, "bad": 1, "fair": 2})


@case("guessed-vocabulary", "error")
def only_stop_words(accept):
    return read({"stop_words": [f"word{number}" for number in range(60)]})


@case("implied-specials", "error")
def keras_weights_without_a_config(accept):
    return read([BYTES])


@case("maybe-keras-weights", "error")
def a_bare_array_of_bytes(accept):
    return read(BYTES)


@case("negative-ids")
def padding_at_minus_one(accept):
    return read({"<pad>": -1, "a": 0, "b": 1})


@case("negative-ids", "error")
def padding_that_would_be_unknown(accept):
    return read({"<pad>": -1, "<unk>": 0, "a": 1})


@case("passed-over")
def a_broken_file_in_a_folder(accept):
    Path("vocab.txt").write_text("the\ncat\n")
    Path("labels.json").write_text('{"a": 0, "b')
    return vb.load_all(".").notes


@case("passed-over", "error")
def added_tokens_of_no_known_tokenizer(accept):
    Path("words.txt").write_text("the\ncat\n")
    Path("added_tokens.json").write_text('{"<new>": 2}')
    return vb.load_all(".").notes


@case("rule-not-applied", "error")
def a_first_id_for_a_table_with_ids(accept):
    return read({"itos": WORDS, "tag2id": {"B": 0, "I": 1, "O": 2}}, first_id=1)


@case("unknown-overridden")
def another_unknown_id_than_the_files(accept):
    return read(Classic(unk_index=0), unk_id=1)


@case("unknown-out-of-range")
def an_unknown_id_past_the_end(accept):
    return read(WORDS, unk_id=9)


@case("vectors-misfit", "error")
def saving_without_vectors_that_do_not_fit(accept):
    read(Classic(vectors=numpy.ones((2, 4))))
    return vb.save(vb.load_all("file")["vocab"].padded(), OUT, format="list", accept=accept)


@case("vectors-misfit", "error")
def converting_without_vectors_that_do_not_fit(accept):
    read(Classic(vectors=numpy.ones((2, 4))))
    return printed_notes("convert", "file", f"{OUT}.json", *(f"--accept={code}" for code in accept))


@case("misleading-name", "error")
def tokenizer_json_with_no_format(accept):
    return vb.save(vb.Vocab(WORDS), "tokenizer.json")


@case("needs-format")
def lines_that_look_like_a_table(accept):
    return written("lines", ["a 0", "b 1", "c 2"])


@case("dropped-counts")
def counts_in_a_list(accept):
    return written("list", counts={"the": 2})


@case("dropped-ids")
def an_unused_last_id_in_a_dict(accept):
    return written("dict", ["a", "b", None])


@case("dropped-roles")
def roles_in_a_list(accept):
    return written("list", specials={"pad": "cat"})


@case("dropped-settings")
def lower_casing_in_a_list(accept):
    return written("list", settings={"lower": True})


@case("dropped-unknown")
def an_unknown_id_in_a_list(accept):
    return written("list", unk_id=0)


@case("dropped-vectors")
def vectors_in_a_list(accept):
    return written("list", vectors=numpy.ones((3, 2)))


@case("fixed-roles")
def mlbench_without_its_specials(accept):
    return written("mlbench")


@case("missing-specials")
def opennmt_without_padding(accept):
    return written("opennmt-list", unk_id=0)


@case("subscript-differs")
def torchtext_with_the_unknown_id_of_its_first_releases(accept):
    return vb.save(vb.Vocab(["<pad>", "<unk>"], unk_id=0), OUT, format="torchtext-classic")


@case("subscript-differs", "error")
def torchtext_with_another_unknown_id(accept):
    return vb.save(vb.Vocab(WORDS, unk_id=1), OUT, format="torchtext-classic", accept=accept)


@case("tokenizer-differs", "error")
def a_field_whose_tokenizer_is_a_function(accept):
    vocab = vb.Vocab(WORDS, unk_id=0).with_tokenizer(lambda text: text.split("/"))
    return vb.save(vocab, OUT, format="torchtext-field", accept=accept)

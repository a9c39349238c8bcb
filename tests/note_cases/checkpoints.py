"""`remap`, and the targets that take any checkpoint."""

import pickle
from pathlib import Path

import numpy

import vocabbridge as vb
from tests.checkpoints.toys import save, table, tables, words
from tests.locations import FIXTURES
from tests.note_cases import OUT, case, printed_notes
from vocabbridge.containers import safetensors_file
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.records import Name, Table, call, instance

OLD = vb.Vocab(words(9), unk_id=0, specials={"unk": "<unk>", "pad": "<pad>"})
LONGER = OLD.extended(["quokka"])


def remapped(accept, more=None, new=LONGER, old=OLD, **options):
    source = save("in", {"emb.weight": table(9, 2), **(more or {})})
    return vb.remap(source, OUT, new, old=old, accept=accept, **options)


def reversed_in(fixture, accept, **arguments):
    old = vb.load(FIXTURES / fixture)
    content = {"emb.weight": table(len(old), 1), "vocab": open_document(FIXTURES / fixture).root}
    new = vb.Vocab(old.tokens[::-1], **arguments)
    return remapped(accept, content, new, None, tensors=["emb.weight"])


def migrated(accept, more, to):
    return vb.migrate(save("in", {"model": tables({"w": (2,)}), **more}), OUT, to=to, accept=accept)


@case("dropped-tokens")
@case("special-dropped")
@case("special-moved")
def fewer_words(accept):
    return remapped(accept, new=vb.Vocab(["w3", "<unk>"]))


@case("special-changed")
def a_word_becomes_the_padding(accept):
    return remapped(accept, new=vb.Vocab(OLD.tokens, specials={"pad": "w3"}))


@case("dropped-rows")
def an_unused_id_is_filled(accept):
    return remapped(accept, new=vb.Vocab(words(8)), old=vb.Vocab([None, *words(8)]))


@case("extra-rows")
def a_padded_table(accept):
    return remapped(accept, {"emb.weight": table(16, 2)}, tensors=["emb.weight"])


@case("no-vector")
def a_new_word_without_a_vector(accept):
    return remapped(accept, new=LONGER.with_vectors({"w3": [1.0, 2.0]}), init="vectors")


@case("changed-container")
def a_plain_pickle(accept):
    Path("in").write_bytes(pickle.dumps({"emb.weight": numpy.ones((9, 2))}))
    return vb.remap("in", OUT, LONGER, old=OLD)


@case("dropped-optimizer")
def moments_of_two_parameters_of_one_shape(accept):
    state = {number: {"exp_avg": table(9, 2)} for number in range(2)}
    more = {"other.weight": table(9, 2), "optim": {"state": state, "param_groups": []}}
    return remapped(accept, more, tensors=["emb.weight"])


@case("stale-optimizer", "error")
def moments_in_a_layout_of_their_own(accept):
    more = {"other.weight": table(9, 2), "optim": [table(9, 2), table(9, 2)]}
    return remapped(accept, more, tensors=["emb.weight"])


@case("stale-option", "error")
def a_hidden_size_that_is_the_vocabularys(accept):
    more = {"rnn.weight": table(9, 9), "config": {"input_size": 9}}
    return remapped(accept, more, tensors=["emb.weight"])


@case("vocab-unchanged", "error")
def a_stored_vocabulary_that_is_not_the_given_one(accept):
    return remapped(accept, {"vocab": words(9)[::-1]}, tensors=["emb.weight"])


@case("words-in-text", "error")
def stored_sentences_with_a_dropped_word(accept):
    return remapped(accept, {"examples": [["w3", "w5"]]}, vb.Vocab(OLD.tokens[:5]))


@case("words-in-text", "error")
def stored_raw_sentences_with_a_dropped_word(accept):
    return remapped(accept, {"log": [("w3 is w5 here", 1)]}, vb.Vocab(OLD.tokens[:5]))


@case("inherited-setting", "error")
def frequent_words_that_no_longer_come_first(accept):
    return reversed_in("cotk-0.1.0/general.pkl", accept)


@case("role-not-stored", "error")
def a_class_that_ties_roles_to_ids(accept):
    return reversed_in("mlbench-3.0.0/tokenizer.pkl", accept)


@case("dropped-settings")
def a_setting_that_the_layout_has_no_place_for(accept):
    return reversed_in("torchtext-0.12.0/compiled.pt", accept, settings={"lower": True})


@case("unknown-not-stored", "error")
def a_plain_table_whose_unknown_word_moves(accept):
    more = {"emb.weight": table(3, 2), "word2id": {"a": 0, "b": 1, "other": 2}}
    return remapped(accept, more, vb.Vocab(["other", "b", "a"], unk_id=0), None)


@case("format-not-applied", "error")
def a_dictionary_with_one_bad_line(accept):
    Path("old.txt").write_text("".join(f"w{number} 5\n" for number in range(5)))
    Path("new.txt").write_text("id,token,count\n0,w3,9\n1,w2,9\n2,w1,4\n")
    source = save("in", tables({"emb.weight": (9, 2)}))
    flags = ["--old", "old.txt", "--new", "new.txt", "--from", "fairseq"]
    return printed_notes("remap", source, OUT, *flags)


@case("code-to-name")
@case("dropped-object")
@case("dropped-attributes")
def objects_that_have_no_plain_form(accept):
    module = {"_parameters": {}, "_buffers": {}, "_modules": {}, "scale": table(1)}
    more = {"f": Name("os", "getcwd"), "day": call("datetime.date"), "m": instance("a.B", module)}
    return migrated(accept, more, "weights-only")


@case("dropped-metadata")
def metadata_in_a_torch_file(accept):
    with open("in", "wb") as file:
        safetensors_file.write(tables({"w": (2,)}), {"licence": "MIT"}, file)
    return vb.migrate("in", OUT, to="weights-only")


@case("vocab-changed", "error")
def a_table_that_owes_its_unknown_id_to_its_class(accept):
    ids = Table("abc", range(3))
    stoi = call("collections.defaultdict", Name("builtins", "int"), table=ids)
    return migrated(accept, {"stoi": stoi, "itos": list("abc")}, "weights-only")


@case("dropped-tensors")
@case("dropped-options")
def what_safetensors_cannot_hold(accept):
    return migrated(
        accept, {"stats": instance("a.B", {"mean": table(1)}), "key": b"\xff"}, "safetensors"
    )


@case("dropped-vectors")
def vectors_beside_the_weights(accept):
    vocab = open_document(FIXTURES / "torchtext-0.6.0" / "vectors_stream.pt").root
    return migrated(accept, {"vocab": vocab}, "safetensors")

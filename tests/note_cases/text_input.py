"""Text tables and lists, word vectors, and `build`."""

from pathlib import Path

from tests.note_cases import OUT, case, printed_notes
from tests.written import word2vec
from vocabbridge.containers.pickles.records import instance
from vocabbridge.containers.pickles.writer import write_pickle

WORDS = ["<pad>", "<unk>", *(f"w{number}" for number in range(12))]


def typed(row):
    return "".join(row.format(t=token, i=index) + "\n" for index, token in enumerate(WORDS))


# Text that has several likely readings
DOUBTFUL = [
    ("ambiguous-duplicates", typed("{t}") + "w3\n"),
    ("ambiguous-duplicates", "<unk> 9\na 5\na 5\n"),
    ("blank-lines", "a\n\nb\n"),
    ("blank-lines", "\n\na\nb\n"),
    ("extra-cells", typed("{t},{i}") + "extra,5,14\n"),
    ("extra-cells", typed("{t}\t{i}") + "extra\tNN\t14\n"),
    ("guessed-ids", "NOUN 9\nVERB 4\nADJ 6\nX 1\nADV 2\n"),
    ("guessed-ids", "".join(f"{n}\t{n * 7 % 30}00\n" for n in range(30))),
    ("guessed-ids", "id,count\n0,9\n1,5\n2,1\n"),
    ("guessed-ids", "rank,word,count\n1,the,90\n2,cat,7\n3,sat,7\n"),
    ("guessed-thousands", "<unk>;3.500\na;1.200\n"),
    ("ids-from-line-order", "the 90\ncat 7\nsat 7\n"),
    ("ids-from-line-order", "the\t90\ncat\t7\nsat\t7\n"),
    ("ids-from-line-order", 'word,count\nthe,90\n",",7\nsat,7\n'),
    ("implied-specials", "__null__\t1000000003\n__unk__\t1000000000\nthe\t5\n"),
    ("possible-header", "3\nO\nB-PER\nI-PER\n"),
    ("possible-header", ",0\na,1\nb,2\n"),
    ("possible-header", "old,7\nword,id\n" + typed("{t},{i}")),
    ("quotes-kept", typed("{t}") + '""""\n","\nx"\n'),
    ("spaces-kept", "a \nb\nc\n"),
    ("spaces-kept", "the\n   \ncat\n"),
    ("spaces-kept", "token,id\n <unk> ,0\nthe,1\n"),
    ("spaces-kept", " a \t0\nb\t1\n"),
    ("whole-lines", typed("{t!r}\t{i}")),
    ("whole-lines", typed("b{t!r}")),
    ("whole-lines", typed("({t!r}, {i})")),
    ("whole-lines", typed("- {t}")),
]


def converted(content, *flags, accept=()):
    Path("input").write_bytes(content if isinstance(content, bytes) else content.encode())
    accepted = [f"--accept={code}" for code in accept]
    return printed_notes("convert", "input", OUT, "--to=vocabbridge", *flags, *accepted)


def add_case(code, content, *flags):
    @case(code, "error")
    def text_file(accept):
        return converted(content, *flags, accept=accept)


for _code, _text in DOUBTFUL:
    add_case(_code, _text)
add_case("lines-skipped", "the 9\n0800\xa0555 7\n", "--from=pointer-generator")
_LONG = "".join(f"w{number} 1\n" for number in range(50_001))
add_case("size-not-stored", _LONG, "--from=pointer-generator")
add_case("size-not-stored", _LONG, "--from=opennmt-2-source")
add_case("undecodable-tokens", word2vec(["a", b"caf\xe9"], binary=True))
add_case("vector-count", "3 3\na 0.5 0.5 0.5\n")


def with_vectors(content, accept):
    Path("vectors").write_bytes(content)
    return converted("a\nb\n", "--vectors=vectors", accept=accept)


@case("vector-count", "error")
def vectors_that_are_cut_off(accept):
    return with_vectors(b"3 2\na 0.5 0.5\nb 0.5 0.5\n", accept)


@case("undecodable-vectors", "error")
def vectors_in_another_encoding(accept):
    return with_vectors(b"a 0.5 0.5\nb 0.5 0.5\ncaf\xe9 0.5 0.5\n", accept)


@case("duplicate-vectors")
def two_rows_for_a_word(accept):
    return with_vectors(b"a 0.5 0.5\nb 0.5 0.5\na 1.5 0.5\n", accept)


@case("vectors-missing", "error")
def gensim_without_its_side_file(accept):
    state = {"index_to_key": ["a", "b"], "__numpys": ["vectors"]}
    saved = write_pickle(instance("gensim.models.keyedvectors.KeyedVectors", state))
    return converted(saved, accept=accept)


def built(text, *flags):
    Path("corpus").write_text(text)
    return printed_notes("build", "corpus", OUT, "--to=lines", *flags)


@case("assumed-order", "error")
def mlbench_from_text(accept):
    return built("the cat sat\n", "--like=mlbench")


@case("specials-as-written", "error")
def specials_copied_from_a_script(accept):
    return built("the cat sat\n", "--like=torchtext", "--specials", "['<unk>','<pad>']")


@case("whole-lines", "error")
def printed_pairs(accept):
    return built("('the', 9)\n('cat', 5)\n('sat', 2)\n", "--like=torchtext")

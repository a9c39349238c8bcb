"""A case on either side of each number that a guess turns on.

Each case asks one question of an input of size `n`. The sizes are literal: one that was derived
from the threshold would move with it.
"""

import pickle
from collections import defaultdict
from itertools import cycle, islice

import pytest

import vocabbridge as vb
from vocabbridge.core import thresholds

CASES = []


def case(name, *, yes, no):
    def add(question):
        CASES.append(pytest.param(question, yes, no, id=name))
        return question

    return add


class Thing:
    def __init__(self, **attributes):
        vars(self).update(attributes)


class Outcome:
    """What loading gave: the vocabularies and the codes of their notes, or the error."""

    def __init__(self, path):
        self.vocabs, self.codes, self.format, self.error = [], set(), None, ""
        try:
            bundle = vb.load_all(path)
        except vb.VocabError as error:
            self.error = str(error)
            self.codes = {note.code for note in error.notes}
            self.format = "counts" if "ids-from-line-order" in self.codes else None
        else:
            self.vocabs, self.format = list(bundle.values()), bundle.format
            self.codes = {note.code for note in bundle.notes}

    @property
    def vocab(self):
        (vocab,) = self.vocabs
        return vocab


class Loader:
    def __init__(self, path):
        self.path = path

    def pickled(self, obj):
        self.path.write_bytes(pickle.dumps(obj))
        return Outcome(self.path)

    def lines(self, lines):
        self.path.write_bytes("\n".join(lines).encode())
        return Outcome(self.path)

    def finds(self, obj):
        """Whether it is taken for a vocabulary, if only a doubtful one."""
        outcome = self.pickled(obj)
        return bool(outcome.vocabs or outcome.codes)

    def takes_as_ids(self, numbers):
        numbers = list(numbers)
        return self.finds(dict(zip(words(len(numbers)), numbers)))

    def is_sure_of(self, table):
        outcome = self.pickled({"x": table, "rate": 0.1})
        return bool(outcome.vocabs) and "guessed-vocabulary" not in outcome.codes


def words(size, stem="word"):
    return [f"{stem}{number}" for number in range(size)]


def forward(tokens):
    return {token: index for index, token in enumerate(tokens)}


def partly(size, kept):
    """The first `kept` of the usual words, and others up to `size`."""
    return words(kept) + words(size - kept, "other")


def with_token(size, place, token):
    return [*words(place), token, *words(size - place - 1, "other")]


def quoted(size):
    return [f"'{word}'" for word in words(size)]


def rows(size, number="5"):
    return [f"{word}\t{number}" for word in words(size)]


# Whether numbers are ids or counts


@case("HIGHEST_FIRST_ID", yes=4, no=5)
def three_ids_from(load, n):
    return load.takes_as_ids([n, n + 1, n + 2])


@case("USUAL_FIRST_ID", yes=1, no=2)
def ids_that_fall_to(load, n):
    return load.takes_as_ids([n + 2, n + 1, n])


@case("LEAST_ORDERED_RUN", yes=2, no=3)
def so_many_falling_ids(load, n):
    return load.takes_as_ids(range(n + 1, 1, -1))


@case("LEAST_SHUFFLED_IDS", yes=5, no=4)
def so_many_ids_out_of_order(load, n):
    return bool(load.pickled(dict(zip(words(n), [2, 1, *range(3, n + 1)]))).vocabs)


@case("CLOSE_NUMBERS_OF_IDS", yes=10, no=9)
def so_many_high_ids(load, n):
    return load.takes_as_ids(range(100, 100 + n))


@case("LEAST_DENSITY_FROM_ZERO", yes=17, no=18)
def ids_from_zero_to(load, n):
    return load.takes_as_ids([0, 1, n])


@case("LEAST_DENSITY_FROM_ONE", yes=6, no=7)
def ids_from_one_to(load, n):
    return load.takes_as_ids([1, 2, n])


@case("DENSITY_WITH_FAR_IDS", yes=124, no=123)
def last_id_set_aside(load, n):
    return load.takes_as_ids([*range(100, 111), n])


@case("ENTRIES_PER_FAR_ID", yes=10, no=11)
def far_ids_in_a_hundred(load, n):
    return load.takes_as_ids([*range(100 - n), *range(5000, 5000 + n)])


@case("IDS_PER_SHARED_ID", yes=10, no=11)
def much_shared_ids_in_a_hundred(load, n):
    return load.takes_as_ids([*range(100), *list(range(n)) * 20])


@case("MOST_TOKENS_PER_ID", yes=40, no=41)
def tokens_on_twenty_ids(load, n):
    return load.takes_as_ids(islice(cycle(range(20)), n))


@case("LEAST_DENSITY_WITH_SHARED_IDS", yes=90, no=89)
def used_ids_in_a_hundred_with_a_synonym(load, n):
    return load.takes_as_ids([*range(n - 1), 99, 99])


@case("LEAST_SHARED_IDS_FROM_ONE", yes=50, no=49)
def ids_from_one_with_a_synonym(load, n):
    return load.takes_as_ids([*range(1, n + 1), n])


@case("ENTRIES_PER_NEGATIVE_ID", yes=10, no=11)
def negative_ids_in_a_hundred(load, n):
    return load.takes_as_ids(range(-n, 100 - n))


# Whether a list is tokens or text


@case("SENTENCE_SAMPLE", yes=500, no=499)
def words_before_many_sentences(load, n):
    return load.finds(words(n) + words(2000, "this is sentence number "))


@case("LEAST_SPACES_IN_A_SENTENCE", yes=2, no=3)
def tokens_with_spaces(load, n):
    return load.finds(words(20, "very " * n))


@case("MOST_SHARE_OF_SENTENCES", yes=10, no=11)
def sentences_in_twenty(load, n):
    return load.finds(words(20 - n) + words(n, "this is sentence number "))


@case("REPEAT_SAMPLE", yes=18_000, no=17_999)
def words_before_many_repeats(load, n):
    return load.finds(words(n) + words(4000))


@case("MOST_REPEATED_SPECIALS", yes=4, no=5)
def repeats_in_a_short_list(load, n):
    return load.finds(words(12) + words(n))


@case("TOKENS_PER_REPEAT", yes=10, no=11)
def repeats_in_a_hundred(load, n):
    return load.finds(words(100 - n) + words(n))


# Special tokens and subword marks


@case("SPECIALS_AT_AN_END", yes=3, no=4)
def list_with_a_special_at(load, n):
    return load.is_sure_of(with_token(30, n, "<pad>"))


@case("NEAR_AN_END", yes=9, no=10)
def loose_spelling_at(load, n):
    return "pad" in load.pickled(with_token(50, n, "PAD")).vocab.specials


@case("LONGEST_SPECIAL", yes=30, no=31)
def special_of_length(load, n):
    return "pad" in load.pickled(with_token(20, 0, "PAD".center(n, "*"))).vocab.specials


@case("OPENING_SPECIALS", yes=2, no=1)
def short_list_in_a_list_after_specials(load, n):
    return load.finds([{"vocab": ["<pad>", "<unk>"][:n] + words(10)}])


@case("MOST_SHARE_OF_CHANCE_MARKS", yes=3, no=2)
def marked_pieces_in_a_hundred(load, n):
    vocab = vb.Vocab(words(100 - n) + words(n, "##piece"))
    return vocab.detokenize([0, 100 - n]) == "word0piece0"


# How two tables are related


def decodes_by_the_list(load, size, listed):
    return load.pickled(Thing(a=forward(words(size)), b=listed)).vocab.tokens == tuple(listed)


@case("COMPARED_ENTRIES", yes=501, no=500)
def long_reverse_that_agrees_on_the_first(load, n):
    return decodes_by_the_list(load, 2000, partly(2000, n))


@case("MOST_CHANCE_AGREEMENT", yes=51, no=50)
def reverse_that_agrees_in_a_hundred(load, n):
    return decodes_by_the_list(load, 100, partly(100, n))


@case("LEAST_SHARE_IN_A_REVERSE", yes=50, no=49)
def short_reverse_of_a_hundred(load, n):
    return "table-replaced" in load.pickled(Thing(a=forward(words(100)), b=words(n))).codes


@case("MOST_SLOTS_PER_ID", yes=40, no=41)
def repeating_reverse_of_twenty(load, n):
    return decodes_by_the_list(load, 20, list(islice(cycle(words(20)), n)))


@case("WHOLE_PER_EXCERPT", yes=10, no=11)
def pair_of_five_stands_beside_a_table_of(load, n):
    holder = Thing(a=forward(words(5)), b=words(5), vocab=forward(words(n)))
    return len(load.pickled(holder).vocabs) == 2


@case("MOST_OVERLAP_OF_DIFFERENT_WORDS", yes=90, no=91)
def second_vocabulary_that_shares_in_a_hundred(load, n):
    holder = Thing(w2i=forward(words(100)), vocab=partly(100, n)[::-1])
    return len(load.pickled(holder).vocabs) == 2


@case("LEAST_SHARE_IN_A_RESTATEMENT", yes=49, no=50)
def second_vocabulary_inside_a_hundred(load, n):
    holder = Thing(w2i=forward(words(100)), vocab=words(100)[-n:])
    return len(load.pickled(holder).vocabs) == 2


@case("MOST_OVERLAP_OF_OTHER_COUNTS", yes=51, no=50)
def counts_that_share_in_a_hundred(load, n):
    holder = Thing(w2i=forward(words(100)), counts=dict.fromkeys(partly(100, n), 7))
    return bool(load.pickled(holder).vocab.counts)


@case("MOST_STATED_SIZE_PER_TOKEN", yes=20, no=21)
def own_pad_id_of_ten_beside_a_stated_size(load, n):
    holder = Thing(label2id=forward(words(10)), vocab_size=n, pad_id=0)
    return "pad" in load.pickled(holder).vocab.specials


@case("LEAST_LOOKUPS", yes=2, no=1)
def last_keys_are_lookups(load, n):
    table = defaultdict(int, zip(words(20), range(1, 21)))
    table.update(dict.fromkeys(words(n, "other"), 0))
    return "other0" not in load.pickled(table).vocab


# Whether a table is a vocabulary, and where to look for one


@case("LEAST_SIZE_BEYOND_CHANCE", yes=10, no=9)
def unnamed_table_of(load, n):
    return load.is_sure_of(forward(words(n)))


@case("LEAST_LONG_LIST", yes=50, no=49)
def deep_unnamed_list_of(load, n):
    return load.finds({"a": {"b": {"x": words(n)}}})


@case("LEAST_DENSITY_UNNAMED", yes=39, no=40)
def twenty_unnamed_ids_up_to(load, n):
    return load.is_sure_of({**forward(words(19)), "last": n})


@case("DEEPEST_DOUBTFUL_HOLDER", yes=1, no=2)
def short_unnamed_list_at_depth(load, n):
    holder = {"x": words(20)}
    for _ in range(n):
        holder = {"a": holder}
    return load.finds(holder)


@case("MOST_SAVED_TOGETHER", yes=12, no=13)
def among_items(load, n):
    return load.finds([Thing(w2i=forward(words(20))), *[0.5] * (n - 1)])


def among_containers(size):
    return {"w2i": forward(words(20)), **{name: [0.5] for name in words(size - 1)}}


@case("MOST_TABLES_IN_A_DICT", yes=64, no=65)
def among_entries(load, n):
    return load.finds(among_containers(n))


@case("MOST_TABLES_IN_AN_OBJECT", yes=250, no=251)
def among_attributes(load, n):
    return load.finds(Thing(**among_containers(n)))


@case("MOST_FIELDS", yes=1000, no=1001)
def among_scalars(load, n):
    return load.finds({"w2i": forward(words(20)), **dict.fromkeys(words(n - 1), 0.5)})


@case("MOST_CELLS", yes=8, no=9)
def rows_of_width(load, n):
    return load.finds({word: (index, *[0.5] * (n - 1)) for index, word in enumerate(words(20))})


@case("ROW_SAMPLE", yes=99, no=100)
def tags_first_repeat_in_row(load, n):
    entries = enumerate(words(300))
    return load.finds({word: {"id": index, "tag": f"tag{index % n}"} for index, word in entries})


@case("LEAST_NEAR_TABLE", yes=3, no=2)
def nearly_a_table_of(load, n):
    return "nearly a table" in load.pickled({**forward(words(n - 1)), "last": 0.5}).error


@case("ENTRIES_PER_BAD_VALUE", yes=10, no=11)
def nearly_a_table_with_bad_values_in_a_hundred(load, n):
    table = {**forward(words(100 - n)), **dict.fromkeys(words(n, "other"), 0.5)}
    return "nearly a table" in load.pickled(table).error


# Text files


@case("MOST_DIGITS", yes=18, no=19)
def counts_with_digits(load, n):
    return load.lines(rows(5, "1" * n)).format == "counts"


@case("MOST_DECIMALS", yes=30, no=31)
def counts_with_decimals(load, n):
    return load.lines(rows(5, "0." + "1" * n)).format == "counts"


@case("MOST_EXPONENT_DIGITS", yes=2, no=3)
def counts_with_exponent_digits(load, n):
    return load.lines(rows(5, "1e" + "1" * n)).format == "counts"


@case("COLUMN_SAMPLE", yes=181, no=180)
def rows_before_many_lone_tokens(load, n):
    return "most of its lines" in load.lines(rows(n) + words(500, "other")).error


@case("MOST_SHARE_OF_CHANCE_ROWS", yes=61, no=60)
def rows_in_a_hundred_lines(load, n):
    return "most of its lines" in load.lines(rows(n) + words(100 - n, "other")).error


@case("MOST_VARIETY_OF_LABELS", yes=51, no=50)
def different_tokens_in_a_hundred_rows(load, n):
    return load.lines(islice(cycle(rows(n)), 100)).format == "counts"


@case("MOST_SHARE_WITHOUT_A_PATTERN", yes=46, no=45)
def quoted_lines_in_fifty(load, n):
    return "whole-lines" in load.lines(quoted(n) + words(50 - n)).codes


@case("LEAST_LINES_FOR_A_PATTERN", yes=3, no=2)
def only_quoted_lines(load, n):
    return "whole-lines" in load.lines(quoted(n)).codes


@case("LINE_SAMPLE", yes=91, no=90)
def quoted_lines_before_many_others(load, n):
    return "whole-lines" in load.lines(quoted(n) + words(200)).codes


@case("LEAST_LINES_FOR_SPACED_PARTS", yes=100, no=99)
def lines_of_two_words(load, n):
    return "whole-lines" in load.lines(words(n, "some word")).codes


@case("LEAST_LINES_BELOW_A_SIZE", yes=10, no=9)
def size_above_lines(load, n):
    return "header" in load.lines([str(n), *words(n)]).codes


@case("MOST_TITLE_LINES", yes=10, no=11)
def titles_above_a_header(load, n):
    return load.lines([*words(n, "title"), "word count", *rows(50)]).format == "counts"


@case("MOST_STRAY_LINES", yes=3, no=4)
def lines_above_the_padding(load, n):
    return "possible-header" in load.lines([*words(n, "title"), "<pad>", *words(50)]).codes


@case("LEAST_VECTOR_WIDTH", yes=2, no=1)
def fractions_after_each_token(load, n):
    return "word vectors" in load.lines(word + " 0.5" * n for word in words(5)).error


@case("LONGEST_LONE_TOKEN", yes=100, no=101)
def one_line_of_length(load, n):
    return load.lines(["x" * n]).format == "lines"


@case("CHARACTERS_PER_NUL", yes=5, no=6)
def nuls_in_a_hundred_characters(load, n):
    return load.lines(["x" * 49, "y" * (50 - n) + "\0" * n]).format == "lines"


@pytest.mark.parametrize(("question", "yes", "no"), CASES)
def test_the_answer_turns_at_the_threshold(tmp_path, question, yes, no):
    load = Loader(tmp_path / "file")
    assert question(load, yes)
    assert not question(load, no)


def test_every_threshold_has_its_case():
    assert set(filter(str.isupper, vars(thresholds))) <= {param.id for param in CASES}

"""Every number that a guess turns on, with its reason. Each has one meaning.

`tests/vocabs/guessing/test_thresholds.py` has a case on either side of each, and `vocabs.guessing`
gives the order of the decisions. Limits on input, which refuse and do not guess, are in `limits`.
"""

# Whether numbers are ids or counts

# Ids start at 0, or after the few that a program reserves for its specials.
HIGHEST_FIRST_ID = 4
# Numbering by hand starts at 0 or 1. In a tiny table that is the only sign of ids.
USUAL_FIRST_ID = 1
# Fewer numbers than this rise or fall by chance.
LEAST_ORDERED_RUN = 3
# So many numbers that run from 1 with no gap are ids, even if they are out of order.
LEAST_SHUFFLED_IDS = 5
# This many distinct, dense values are ids: real counts would repeat. (Their number times density.)
CLOSE_NUMBERS_OF_IDS = 10
# No count is 0, so numbers from 0 are ids even with wide gaps.
LEAST_DENSITY_FROM_ZERO = 1 / 6
# Small counts start at 1 too, so numbers from there must lie closer.
LEAST_DENSITY_FROM_ONE = 0.5
# Below this density, a few ids may lie far off, such as -100 for padding, and the rest are judged.
DENSITY_WITH_FAR_IDS = 0.5
# One entry in so many may be such an id. Counts have wide gaps everywhere above the lowest.
ENTRIES_PER_FAR_ID = 10
# Synonyms share one id in so many, and looked-up unknown words share one. Most low counts repeat.
IDS_PER_SHARED_ID = 10
# Or every id has a second spelling, as with upper and lower case.
MOST_TOKENS_PER_ID = 2
# Numbers that repeat are more likely counts, so they are ids only if almost none is skipped.
LEAST_DENSITY_WITH_SHARED_IDS = 0.9
# So many different numbers without a gap are no run of counts, even if they do not start at 0.
LEAST_SHARED_IDS_FROM_ONE = 50
# One word in so many may have a negative id. More are scores, or a damaged table.
ENTRIES_PER_NEGATIVE_ID = 10

# Whether a list is tokens or text

# The first items are enough to tell, and a corpus is long.
SENTENCE_SAMPLE = 1000
# A token may be a phrase, such as "New York City", but seldom one of four words.
LEAST_SPACES_IN_A_SENTENCE = 3
# A vocabulary may hold some long phrases. Text is mostly sentences.
MOST_SHARE_OF_SENTENCES = 0.5
# Text repeats itself long before this, and hashing a whole corpus is slow.
REPEAT_SAMPLE = 20_000
# A vocabulary of any size may list its specials twice.
MOST_REPEATED_SPECIALS = 4
# A large one may repeat one token in so many, as after lower-casing. Text repeats far more.
TOKENS_PER_REPEAT = 10

# Special tokens and subword marks

# A special so near either end shows a table to be a vocabulary. Programs have four usual ones.
SPECIALS_AT_AN_END = 4
# A loose spelling, such as "PAD", is a special so near either end, and further in it is a word.
NEAR_AN_END = 10
# No special token is longer, and matching long text is slow.
LONGEST_SPECIAL = 30
# A sentence may start with one special, but only a vocabulary starts with so many.
OPENING_SPECIALS = 2
# A fifth or more of a subword vocabulary is marked. A word vocabulary has the odd '##th'.
MOST_SHARE_OF_CHANCE_MARKS = 0.02

# How two tables are related

# The first entries show how far two tables agree, and every pair in a holder is compared.
COMPARED_ENTRIES = 1000
# A table's reverse may be stale or edited, but it agrees on more than this share of the entries.
MOST_CHANCE_AGREEMENT = 0.5
# A shorter list, such as one of the specials, agrees with a table and is not its reverse.
LEAST_SHARE_IN_A_REVERSE = 0.5
# A longer list that repeats is the corpus. Its start agrees, since ids were given in its order.
MOST_SLOTS_PER_ID = 2
# A pair of tables is only a part of a third that agrees with it and is so many times larger.
WHOLE_PER_EXCERPT = 2
# Past this overlap two tables are about the same words, give or take the specials.
MOST_OVERLAP_OF_DIFFERENT_WORDS = 0.9
# A named list with less than this share of a table's words is a vocabulary too, as a target's is.
LEAST_SHARE_IN_A_RESTATEMENT = 0.5
# Counts are a vocabulary's if over this share of either is in the other: rare words are cut.
MOST_OVERLAP_OF_OTHER_COUNTS = 0.5
# A `vocab_size` over so many times a table's size is another's, and so are the ids beside it.
MOST_STATED_SIZE_PER_TOKEN = 2
# One last key with the unknown id may be the unknown token. So many are words that were looked up.
LEAST_LOOKUPS = 2

# Whether a table is a vocabulary, and where to look for one

# From this size, a table is no settings dict or list of options that happens to look like one.
LEAST_SIZE_BEYOND_CHANCE = 10
# From this size a list is no sentence or list of options either, wherever it lies.
LEAST_LONG_LIST = 50
# With no vocabulary's name and no special token, a table must use this share of its range of ids.
LEAST_DENSITY_UNNAMED = 0.5
# A short doubtful table is taken only so near the top of a file. Deeper down it is an option.
DEEPEST_DOUBTFUL_HOLDER = 1
# A list of more items than this is a list of examples, not a few things saved together.
MOST_SAVED_TOGETHER = 12
# The same for the containers in a dict. Comparing its tables pairwise would also take long.
MOST_TABLES_IN_A_DICT = 64
# The same for an object, which is seldom data and may be a model with many parts.
MOST_TABLES_IN_AN_OBJECT = 250
# A token's row has its id, its count and little else. A wider one is an example.
MOST_CELLS = 8
# The first rows are enough to rule out a dataset, which can be large.
ROW_SAMPLE = 100
# A smaller dict with a bad entry is not reported as a damaged table of ids.
LEAST_NEAR_TABLE = 3
# Nor is one in which more than one value in so many is no integer.
ENTRIES_PER_BAD_VALUE = 10

# Text files

# Every integer of so many digits fits in 64 bits. A longer run of digits is a token.
MOST_DIGITS = 18
# No program prints a float with more decimals.
MOST_DECIMALS = 30
# A longer exponent could overflow, and "1e100" is more likely a token.
MOST_EXPONENT_DIGITS = 2
# The first lines show the columns, and every layout is tried on each.
COLUMN_SAMPLE = 300
# If more lines than this fit a layout, the file has columns and the other lines are mistakes.
MOST_SHARE_OF_CHANCE_ROWS = 0.6
# Lines such as "class 1" and "class 2" are tokens: in a column of tokens, most differ.
MOST_VARIETY_OF_LABELS = 0.5
# What holds for more than this share of the lines is the file's pattern, with a header or a slip.
MOST_SHARE_WITHOUT_A_PATTERN = 0.9
# Fewer lines show no pattern.
LEAST_LINES_FOR_A_PATTERN = 3
# The first lines show whether each has quotes or several parts.
LINE_SAMPLE = 100
# A short list of labels may be all phrases. From this length, spaces suggest a second column.
LEAST_LINES_FOR_SPACED_PARTS = 100
# A first line that counts so many lines below it is a header. Above fewer, it may be a token.
LEAST_LINES_BELOW_A_SIZE = 10
# A header may have so many lines of title above it. Further down it is a broken row.
MOST_TITLE_LINES = 10
# So many lines above a list's special tokens may be a title. More are its first words.
MOST_STRAY_LINES = 3
# One fraction after a token may be its score. So many are a word vector.
LEAST_VECTOR_WIDTH = 2
# A file of one longer line is running text.
LONGEST_LONE_TOKEN = 100
# NUL may be a token, but UTF-16 and binary data have more than one in so many characters.
CHARACTERS_PER_NUL = 20

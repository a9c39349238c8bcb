"""The steps that a vocabulary's plain settings stand for, such as a Field's or Keras's."""

from __future__ import annotations

import re

from vocabbridge.core import settings
from vocabbridge.core.subwords import marking_of
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import short_repr
from vocabbridge.tokenizing import bert, tokenizer_json
from vocabbridge.tokenizing.languages import is_spacy_name
from vocabbridge.tokenizing.missing import missing
from vocabbridge.tokenizing.pipeline import WHITESPACE_SPLIT, document
from vocabbridge.tokenizing.steps import ANALYZERS, Step, stored_steps
from vocabbridge.tokenizing.words import compiled_pattern

WHITESPACE: Step = {"kind": "whitespace"}
LOWER: Step = {"kind": "lower"}
_NAMED: dict[str, Step] = {
    "characters": {"kind": "characters"},
    "basic_english": {"kind": "basic_english"},
    # torchtext passes its language to spaCy alone.
    "moses": {"kind": "moses", "language": "en"},
    "toktok": {"kind": "toktok"},
    "revtok": {"kind": "revtok"},
    "subword": {"kind": "revtok", "decap": True},
    "nltk.tokenize.word_tokenize": {"kind": "nltk"},
}
WITHOUT_LINE_END: Step = {"kind": "replace", "pattern": r"\n+\Z", "by": ""}
_SUBWORD_MODELS = {
    "sentencepiece": missing("a SentencePiece model", "FILE.model"),
    "suffix": missing("BPE codes", "CODES_FILE"),
    "mlbench": missing("BPE codes", "CODES_FILE"),
    "joiner": missing("OpenNMT's tokenizer", "pyonmttok:MODE,joiner_annotate"),
    "bytes": missing("byte-level BPE merges", "merges.txt"),
}
_LONGEST_NGRAM = 1000
# What scikit-learn leaves out for `stop_words="english"`. Its files do not list them.
ENGLISH_STOP_WORDS = """
a about above across after afterwards again against all almost alone along already also although
always am among amongst amoungst amount an and another any anyhow anyone anything anyway anywhere
are around as at back be became because become becomes becoming been before beforehand behind being
below beside besides between beyond bill both bottom but by call can cannot cant co con could
couldnt cry de describe detail do done down due during each eg eight either eleven else elsewhere
empty enough etc even ever every everyone everything everywhere except few fifteen fifty fill find
fire first five for former formerly forty found four from front full further get give go had has
hasnt have he hence her here hereafter hereby herein hereupon hers herself him himself his how
however hundred i ie if in inc indeed interest into is it its itself keep last latter latterly least
less ltd made many may me meanwhile might mill mine more moreover most mostly move much must my
myself name namely neither never nevertheless next nine no nobody none noone nor not nothing now
nowhere of off often on once one only onto or other others otherwise our ours ourselves out over own
part per perhaps please put rather re same see seem seemed seeming seems serious several she should
show side since sincere six sixty so some somehow someone something sometime sometimes somewhere
still such system take ten than that the their them themselves then thence there thereafter thereby
therefore therein thereupon these they thick thin third this those though three through throughout
thru thus to together too top toward towards twelve twenty two un under until up upon us very via
was we well were what whatever when whence whenever where whereafter whereas whereby wherein
whereupon wherever whether which while whither who whoever whole whom whose why will with within
without would yet you your yours yourself yourselves
"""


def is_keras(vocab: Vocab) -> bool:
    return settings.FILTERS.key in vocab.settings


def is_scikit_learn(vocab: Vocab) -> bool:
    return settings.ANALYZER.key in vocab.settings and not is_keras(vocab)


def is_field(vocab: Vocab) -> bool:
    """A torchtext Field always states both, which a few others may also come to do."""
    states_both = {settings.LOWER.key, settings.TOKENIZER.key} <= vocab.settings.keys()
    is_other = is_keras(vocab) or is_scikit_learn(vocab) or settings.SENTENCEPIECE.of(vocab)
    return states_both and not is_other


def names_no_tokenizer(vocab: Vocab) -> bool:
    """Whether neither the file nor a subword mark says how text was split."""
    stated = (settings.TOKENIZER, settings.FILTERS, settings.ANALYZER, settings.PREPROCESSING)
    if vocab.settings.keys() & {setting.key for setting in stated} or stored_steps(vocab):
        return False
    return bool(settings.SEQUENTIAL.of(vocab)) and _named(vocab) == [WHITESPACE]


def derived_steps(vocab: Vocab) -> list[Step]:
    if is_keras(vocab):
        return _keras(vocab)
    if is_scikit_learn(vocab):
        return _scikit_learn(vocab)
    lower = [LOWER] if settings.LOWER.of(vocab) else []
    steps = lower
    if settings.SEQUENTIAL.of(vocab):
        splitting = _named(vocab)
        if splitting[-1]["kind"] == "bert":
            return splitting
        # A Field lower-cases the tokens, and not the text.
        steps = [*splitting, *lower, *later_steps(vocab)]
    if function := settings.PREPROCESSING.of(vocab):
        steps.append(missing(f"the function {short_repr(function)}", splits=False))
    return steps


def _named(vocab: Vocab) -> list[Step]:
    name, language = str(settings.TOKENIZER.of(vocab)), settings.TOKENIZER_LANGUAGE.of(vocab)
    if name == "spacy" and not is_spacy_name(language):
        return [missing(f"the spaCy model {short_repr(language)}", "spacy:LANG")]
    if name == "spacy":
        return [WITHOUT_LINE_END, {"kind": "spacy", "language": language}]
    if name in ("characters", "revtok", "subword"):
        return [WITHOUT_LINE_END, _NAMED[name]]
    if name in _NAMED:
        return [_NAMED[name]]
    style, mark = marking_of(vocab.tokens, vocab.settings)
    if style in _SUBWORD_MODELS:
        return [_SUBWORD_MODELS[style]]
    if style == "prefix" and mark != "##":
        return [_word_pieces(mark)]
    if style == "prefix" and (settings.WORDPIECE_PREFIX.of(vocab) or not is_field(vocab)):
        return [{"kind": "bert", "lower": True} if settings.LOWER.of(vocab) else {"kind": "bert"}]
    if style == "prefix":
        return [missing("a WordPiece tokenizer", "bert")]
    if name != settings.TOKENIZER.default:
        return [missing(f"the tokenizer {short_repr(name)}")]
    return [WHITESPACE]


def _word_pieces(prefix: str) -> Step:
    model = {**bert.word_piece_model(), "continuing_subword_prefix": prefix}
    return tokenizer_json.step_for(document(model, pre_tokenizer=WHITESPACE_SPLIT))


def _keras(vocab: Vocab) -> list[Step]:
    steps = [LOWER] if settings.LOWER.of(vocab) else []
    if settings.TOKENIZER.of(vocab) == "characters":
        return [*steps, _NAMED["characters"]]
    if function := settings.ANALYZER.of(vocab):
        return [missing(f"the function {short_repr(function)}")]
    separator, filters = str(settings.SPLIT.of(vocab) or " "), settings.FILTERS.of(vocab)
    dropped = "".join(map(str, filters)) if isinstance(filters, (str, list)) else ""
    if dropped:
        steps.append({"kind": "replace", "pattern": f"[{re.escape(dropped)}]", "by": separator})
    return [*steps, {"kind": "split", "separator": separator}]


def _scikit_learn(vocab: Vocab) -> list[Step]:
    analyzer, tokenizer = settings.ANALYZER.of(vocab), settings.TOKENIZER.of(vocab)
    if analyzer not in ANALYZERS:
        return [_function(analyzer)]
    steps = [LOWER] if settings.LOWER.of(vocab) else []
    if function := settings.PREPROCESSOR.of(vocab):
        steps = [missing(f"the function {short_repr(function)}", splits=False)]
    steps += earlier_steps(vocab)
    if analyzer != "word":
        steps.append({"kind": "replace", "pattern": r"\s\s+", "by": " "})
        steps += [WHITESPACE] if analyzer == "char_wb" else []
        of = "characters" if analyzer == "char" else "characters of words"
        return [*steps, {"kind": "ngrams", "sizes": _ngram_sizes(vocab), "of": of}]
    if tokenizer != "scikit-learn":
        return [*steps, _function(tokenizer), *later_steps(vocab)]
    pattern = str(settings.TOKEN_PATTERN.of(vocab))
    matches = {
        "kind": "regex",
        "pattern": pattern,
        "group": min(compiled_pattern(pattern).groups, 1),
    }
    return [*steps, matches, *later_steps(vocab)]


def _function(name: object) -> Step:
    known = {"builtins.str.split": WHITESPACE, "builtins.list": _NAMED["characters"]}
    if name == "nltk.tokenize.word_tokenize":
        return _NAMED[str(name)]
    return known.get(str(name)) or missing(f"the function {short_repr(name)}")


def _ngram_sizes(vocab: Vocab) -> list[int]:
    ends = settings.NGRAM_RANGE.of(vocab)
    if not isinstance(ends, list) or list(map(type, ends)) != [int, int]:
        return [1]
    return list(range(max(ends[0], 1), min(ends[1], _LONGEST_NGRAM) + 1))


def earlier_steps(vocab: Vocab) -> list[Step]:
    """What the original did before it split the text, other than lower-casing."""
    accents = settings.STRIP_ACCENTS.of(vocab)
    if (
        not accents
        or settings.PREPROCESSOR.of(vocab)
        or settings.ANALYZER.of(vocab) not in ANALYZERS
    ):
        return []
    if accents not in ("ascii", "unicode"):
        return [missing(f"the function {short_repr(accents)}", splits=False)]
    return [{"kind": "strip_accents", "ascii_only": accents == "ascii"}]


def later_steps(vocab: Vocab) -> list[Step]:
    """What the original did to the words, whichever tokenizer gave them."""
    if settings.ANALYZER.of(vocab) not in (None, "word"):
        return []
    steps: list[Step] = []
    if words := stop_words(vocab):
        steps.append({"kind": "stop_words", "words": words})
    if (sizes := _ngram_sizes(vocab)) != [1]:
        steps.append({"kind": "ngrams", "sizes": sizes})
    return steps


def stop_words(vocab: Vocab) -> list[str]:
    words = settings.STOP_WORDS.of(vocab)
    if words == "english":
        return ENGLISH_STOP_WORDS.split()
    return list(map(str, words)) if isinstance(words, list) else []

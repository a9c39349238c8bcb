"""Vocabularies to try the writers on: mostly shaped as a format likes them, and often not."""

from hypothesis import strategies as st

import vocabbridge as vb
from fixtures.asking import ODD_WORDS, rows
from vocabbridge.vocabs.formats.table import FORMATS

OPENNMT = {"unk": "<unk>", "pad": "<blank>", "bos": "<s>", "eos": "</s>"}
TORCHTEXT = {"unk": "<unk>", "pad": "<pad>"}
BERT = {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
# The special tokens that each framework puts first, in its order.
NATIVE = {
    "cotk": {"pad": "<pad>", "unk": "<unk>", "bos": "<go>", "eos": "<eos>"},
    "eole": OPENNMT,
    "gluonnlp-bert": BERT,
    "mlbench": {"pad": "<pad>", "unk": "<unk>", "bos": "<s>", "eos": "<\\s>"},
    "opennmt-3": OPENNMT,
    "opennmt-fields": OPENNMT,
    "opennmt-list": OPENNMT,
    "pyonmttok": OPENNMT,
}
DEMANDED = {
    format.name: refusal.start
    for format in FORMATS
    for writer in format.writers
    for refusal in writer.refuses
    if refusal.start
}
NATIVE.update(DEMANDED)
TWO_SIDED = {"eole", "opennmt-3", "opennmt-fields", "opennmt-list"}

TRICKY_TEXT = [*ODD_WORDS, "\r", "\0", " x", "x ", "x 1", "\x1c", "##s", "<unk>", "None", "\ud800"]
TEXT = st.text("abAé中", min_size=1, max_size=3)
ODD_TEXT = st.sampled_from(TRICKY_TEXT) | st.text(max_size=3)
NOT_TEXT = st.integers(-2, 9) | st.binary(max_size=2)


def native_specials(format):
    return NATIVE.get(format, TORCHTEXT)


@st.composite
def vocabularies(draw, format):
    chance = draw(st.randoms(use_true_random=True))

    def sometimes(share=0.1):
        return chance.random() < share

    specials = native_specials(format)
    if sometimes(0.25):
        specials = chance.choice([{}, TORCHTEXT, *NATIVE.values()])
    words = draw(st.lists(TEXT, max_size=6))
    words += draw(st.lists(ODD_TEXT, min_size=1, max_size=3)) if sometimes(0.4) else []
    words += draw(st.lists(NOT_TEXT, min_size=1, max_size=2)) if sometimes(0.05) else []
    tokens = list(dict.fromkeys([*specials.values(), *words]))
    if sometimes():
        chance.shuffle(tokens)

    aliases = {}
    if tokens and sometimes():
        tokens.append(chance.choice(tokens))
        aliases = {tokens[-1]: len(tokens) - 1} if sometimes(0.5) else {}
    if tokens and sometimes(0.05):
        aliases["synonym"] = chance.randrange(len(tokens))
    if sometimes():
        gap = chance.randint(0, len(tokens))
        tokens.insert(gap, None)
        aliases = {token: index + (index >= gap) for token, index in aliases.items()}

    unk_id = tokens.index(specials["unk"]) if "unk" in specials else None
    if sometimes(0.2):
        unk_id = chance.choice([None, None, -1, len(tokens), *range(len(tokens))])
    return vb.Vocab(
        tokens,
        unk_id=unk_id,
        aliases=aliases,
        specials=None if sometimes() else specials,
        counts={word: chance.randint(1, 9) for word in words} if sometimes(0.3) else None,
        vectors=rows(len(tokens)) if tokens and sometimes(0.3) else None,
    )


def bundles(format):
    one = vocabularies(format)
    if format not in TWO_SIDED:
        return st.fixed_dictionaries({"vocab": one})
    shared = one.map(lambda vocab: {"src": vocab, "tgt": vocab})
    return shared | st.fixed_dictionaries({"src": one, "tgt": one})

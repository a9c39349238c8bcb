"""Style opennmt-2 against the real `_dynamic_dict`, batch Fields and collapse."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest
import torch
from onmt.inputters.dataset_base import _dynamic_dict
from onmt.inputters.inputter import make_src, make_tgt
from onmt.modules.copy_generator import collapse_copy_scores
from onmt.translate import TranslationBuilder
from torch.testing import assert_close
from torchtext.data import Field
from torchtext.vocab import Vocab

import vocabbridge as vb
from tests.frameworks.vocabs.copy_attention.sentences import TARGET_TOKENS, random_batches
from tests.locations import ENVIRONMENT

ENVIRONMENTS = ["onmt120", "onmt230"]

TARGET = vb.Vocab(TARGET_TOKENS, unk_id=0, specials={"eos": "</s>"})
EXACTLY = {"rtol": 0, "atol": 0}


def real_example(source, target=(), **specials):
    field = Field(**{"pad_token": "<blank>", **specials})
    source, target = " ".join(source), " ".join(target)
    if ENVIRONMENT == "onmt120":
        return _dynamic_dict({"src": source, "tgt": target}, field, field)[1]
    return _dynamic_dict({"src": {"src": source}, "tgt": {"tgt": target}}, field, field)


def real_target():
    return Vocab(Counter(), specials=TARGET_TOKENS)


def both_sides(sources):
    ours = vb.CopyBatch(map(vb.CopyVocab, sources), TARGET)
    return ours, [real_example(source)["src_ex_vocab"] for source in sources]


@pytest.mark.parametrize("specials", [{}, {"pad_token": "<pad>"}])
def test_tokens_maps_alignments_and_batch_tensors(specials):
    for sources, targets in random_batches():
        real = [real_example(*pair, **specials) for pair in zip(sources, targets)]
        vocabs = [vb.CopyVocab(source, **specials) for source in sources]
        for vocab, target, example in zip(vocabs, targets, real):
            assert vocab.itos == example["src_ex_vocab"].itos
            assert vocab.to_vocab().counts == example["src_ex_vocab"].freqs
            assert vocab.src_map == example["src_map"].tolist()
            assert vocab.alignment(target) == example["alignment"].tolist()
        batch = vb.CopyBatch(vocabs, TARGET)
        src_map = make_src([example["src_map"] for example in real], None)
        alignments = make_tgt([example["alignment"] for example in real], None)
        assert_close(torch.from_numpy(batch.src_map()), src_map, **EXACTLY)
        assert_close(batch.alignments(targets, like=src_map), alignments, **EXACTLY)


def test_a_named_unknown_token():
    # The real one raises KeyError here for a target word that the source lacks.
    for sources, _ in random_batches(10):
        real = real_example(sources[0], unk_token="[UNK]")
        vocab = vb.CopyVocab(sources[0], unk_token="[UNK]")
        assert (vocab.itos, vocab.src_map) == (real["src_ex_vocab"].itos, real["src_map"].tolist())


def collapsible_batches():
    # The real collapse fails on scores that are narrower than its specials.
    return [sources for sources, _ in random_batches() if sources != [["<unk>"]]]


def test_collapse_as_sentences_finish_at_different_steps():
    rng = random.Random(0)
    torch.manual_seed(0)
    for sources in collapsible_batches():
        ours, real_vocabs = both_sides(sources)
        real_batch = SimpleNamespace(indices=torch.arange(len(sources)))
        alive = list(range(len(sources)))
        while alive:
            scores, offset = torch.rand(len(alive), 5, ours.width), torch.tensor(alive)
            expected = collapse_copy_scores(
                scores.clone(), real_batch, real_target(), real_vocabs, 0, offset
            )
            flat = ours.collapse(scores.flatten(0, 1).numpy(), offset.repeat_interleave(5))
            assert_close(torch.from_numpy(flat), expected.flatten(0, 1), **EXACTLY)
            ours.collapse(scores, offset, batch_dim=0, in_place=True)
            assert_close(scores, expected, **EXACTLY)
            alive = rng.sample(alive, rng.randrange(len(alive)))


def test_collapse_in_training_where_the_real_code_can_hold_our_vocabularies():
    torch.manual_seed(0)
    for sources in collapsible_batches():
        ours, real_vocabs = both_sides(sources)
        scores = torch.rand(4, len(sources), ours.width)
        for held in (real_vocabs, [vb.CopyVocab(source) for source in sources]):
            real_batch = SimpleNamespace(indices=torch.arange(len(sources)), src_ex_vocab=held)
            expected = collapse_copy_scores(scores.clone(), real_batch, real_target())
            assert_close(ours.collapse(scores), expected, **EXACTLY)


def test_decoding():
    rng = random.Random(0)
    field = SimpleNamespace(base_field=SimpleNamespace(vocab=real_target(), eos_token="</s>"))
    builder = TranslationBuilder(None, {"src": field, "tgt": field})
    for sources, _ in random_batches():
        ours, real_vocabs = both_sides(sources)
        for sentence, real_vocab in enumerate(real_vocabs):
            ids = torch.tensor(rng.choices(range(len(TARGET) + len(real_vocab)), k=10))
            expected = builder._build_target_tokens(None, real_vocab, None, ids, None)
            assert ours.decode(ids, sentence, stop_at_eos=True) == expected

"""Prepares reviews as KoBERT's notebooks do, with a SentencePiece model trained here."""

import pickle
import random
from pathlib import Path

import gluonnlp as nlp
import numpy
import sentencepiece
from showing import show, show_digest

chance = random.Random(0)
STEMS = [
    "영화",
    "배우",
    "연기",
    "음악",
    "이야기",
    "정말",
    "최고",
    "지루",
    "감동",
    "OST",
    "Café",
    "10",
]
ENDINGS = ["", "가", "는", "를", "였다", "하다", "네요", "!", "...", "ㅋㅋ"]


def review():
    return " ".join(
        chance.choice(STEMS) + chance.choice(ENDINGS) for _ in range(chance.randint(1, 9))
    )


def train(name, **options):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(review() for _ in range(500)),
        model_prefix=name,
        vocab_size=70,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    return f"{name}.model"


model = train(
    "kobert",
    unk_piece="[UNK]",
    bos_id=-1,
    eos_id=-1,
    user_defined_symbols="[PAD],[CLS],[SEP],[MASK]",
)
rows = [f"{n}\t{review()} 낯선 漢字\t{n % 2}\n" for n in range(200)]
Path("ratings.txt").write_text("id\tdocument\tlabel\n" + "".join(rows), encoding="utf-8")

vocab = nlp.vocab.BERTVocab.from_sentencepiece(model, padding_token="[PAD]")
print(vocab, ascii(vocab.idx_to_token), vocab[vocab.padding_token], vocab["unseen"])
dataset = nlp.data.TSVDataset("ratings.txt", field_indices=[1, 2], num_discard_samples=1)
tokenizer = nlp.data.BERTSPTokenizer(model, vocab, lower=False)
saved = pickle.dumps(tokenizer)
show("tokens", tokenizer, dataset[0][0])
show("lower", nlp.data.BERTSPTokenizer(model, vocab), "OST는 Café")
show("unpickled", pickle.loads(saved), dataset[0][0])
print(tokenizer.convert_tokens_to_ids(["[CLS]", "?"]), tokenizer.is_first_subword("▁영화"))

whole_text = nlp.data.SentencepieceTokenizer(model)
single = nlp.data.BERTSentenceTransform(tokenizer, max_seq_length=24, pad=True, pair=False)
paired = nlp.data.BERTSentenceTransform(whole_text.__call__, max_seq_length=24, vocab=vocab)
for transform, lines in [
    (single, [[text] for text, _ in dataset]),
    (paired, [(text, review()) for text, _ in dataset]),
]:
    samples = [(*transform(line), numpy.int32(1)) for line in lines]
    print([part.tolist() for part in samples[0]])
    show_digest("all rows", ([part.tolist() for part in sample] for sample in samples))

pieces = whole_text("영화가 정말 최고였다")
print(ascii([pieces, nlp.data.SentencepieceDetokenizer(model)(pieces), len(whole_text)]))
sampling = nlp.data.SentencepieceTokenizer(model, num_best=-1, alpha=0.1)
print(len({tuple(sampling(dataset[0][0] * 3)) for _ in range(20)}) > 1)

# SentencePiece's defaults have none of BERT's marks, which then get ids after the pieces.
default_model = train("default")
for options in [{}, {"padding_token": "<pad>", "reserved_tokens": ["<r>"]}, {"bos_token": "<bos>"}]:
    show(
        "default model",
        lambda o: nlp.vocab.BERTVocab.from_sentencepiece(default_model, **o).to_json(),
        options,
    )

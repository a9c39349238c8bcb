"""The gluonnlp stand-in in a torch program."""

from tests.compat.programs import run_program

ENVIRONMENTS = ["torch"]


def test_a_training_program_saves_loads_and_uses_workers(tmp_path):
    (tmp_path / "vectors.txt").write_text("a 1 2\nb 3 4\n")
    (tmp_path / "train.tsv").write_text("a b\t1\nb z\t0\n")
    program = """
        import pickle, torch
        import gluonnlp as nlp

        if __name__ == "__main__":
            vocab = nlp.vocab.BERTVocab(nlp.data.count_tokens("abb"))
            vocab.set_embedding(nlp.embedding.TokenEmbedding.from_file("vectors.txt"))
            torch.save(vocab, "vocab.pt")
            vocab = torch.load("vocab.pt", weights_only=True)
            print(vocab[["a", "z"]], torch.tensor(vocab.embedding.idx_to_vec)[-1].tolist())

            transform = nlp.data.BERTSentenceTransform(nlp.data.BERTTokenizer(vocab), 5, pair=False)
            dataset = nlp.data.TSVDataset("train.tsv").transform(transform)
            loader = torch.utils.data.DataLoader(
                dataset, 2, num_workers=1, multiprocessing_context="spawn"
            )
            print([part.tolist() for part in next(iter(loader))][:2])

            torch.save(dataset, "dataset.pt")
            try:
                torch.load("dataset.pt")
            except pickle.UnpicklingError:
                print("refused")
    """
    assert run_program(tmp_path, program).stdout.splitlines() == [
        "[6, 0] [1.0, 2.0]",
        "[[[1, 6, 5, 2, 4], [1, 5, 0, 2, 4]], [4, 4]]",
        "refused",
    ]


def test_a_tokenizer_that_knows_its_model_s_file_stands_for_the_path(tmp_path):
    program = """
        import types, gluonnlp as nlp, sentencepiece
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["영화가 정말 최고였다"] * 20), model_prefix="k", vocab_size=30,
            hard_vocab_limit=False, minloglevel=2,
        )
        for model in ("k.model", types.SimpleNamespace(vocab_file="k.model")):
            print(*nlp.data.BERTSPTokenizer(model, None, lower=False)("영화가 정말"))
    """
    done = run_program(tmp_path, program)
    by_path, by_object = done.stdout.splitlines()
    assert by_path == by_object
    assert by_path.replace(" ", "") == "▁영화가▁정말"
    assert not done.stderr

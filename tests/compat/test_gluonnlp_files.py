"""A program opens gluonnlp's old files, and its cache folder, with no MXNet."""

import json
import os
import shutil
from pathlib import Path

from tests.answers import recorded
from tests.compat.programs import RUN, run_program, write_files
from tests.locations import FIXTURES

ROLES = {"unk": "unknown", "pad": "padding"}
# A real gluonnlp, if one is installed, would download what is missing and unpickle the .npz.
FORCED = (*RUN, "--force")


def test_old_pickles_and_json_give_the_answers_of_the_release_that_wrote_them(tmp_path):
    answers = {
        path: entry["vocabs"]["vocab"]
        for path, entry in recorded("gluonnlp-0.*").items()
        if entry["vocabs"] and path.suffix != ".npz" and not path.name.startswith("mxnet")
    }
    program = """
        import json, pickle, sys, warnings
        warnings.simplefilter("ignore")
        for path in sys.argv[1:]:
            with open(path, "rb") as file:
                if path.endswith(".pkl"):
                    vocab = pickle.loads(pickle.dumps(pickle.load(file, encoding="utf-8")))
                else:
                    import gluonnlp
                    vocab = gluonnlp.Vocab.from_json(file.read())
            tokens = vocab.to_tokens(list(range(len(vocab))))
            vectors = vocab.embedding and vocab.embedding[tokens].asnumpy().tolist()
            unknown = vocab["never seen"] if vocab.unknown_token else None
            roles = json.loads(vocab.to_json())["identifiers_to_tokens"]
            roles = {role: getattr(vocab, role) for role in [*roles, "unknown_token"]}
            print(json.dumps([tokens, vocab[tokens], unknown, vectors, roles]))
    """
    lines = run_program(tmp_path, program, *answers, launcher=FORCED).stdout.splitlines()
    assert len(lines) == len(answers) > 30
    for (path, answer), line in zip(answers.items(), lines):
        *found, roles = json.loads(line)
        assert found == [answer[key] for key in ("tokens", "ids", "unknown", "vectors")], path
        for role, token in answer["specials"].items():
            assert roles[f"{ROLES.get(role, role)}_token"] == token, path


def test_a_direct_import_loads_and_saves_under_the_old_names(tmp_path):
    program = """
        import pickle, sys
        from vocabbridge.compat import gluonnlp as nlp
        saved = pickle.dumps(nlp.Vocab({"a": 1}))
        print(b"gluonnlp.vocab.vocab" in saved, b"vocabbridge" in saved)
        with open(sys.argv[1], "rb") as file:
            print(type(pickle.load(file)) is nlp.Vocab)
    """
    old = FIXTURES / "gluonnlp-0.5.0" / "embedding_protocol2.pkl"
    assert run_program(tmp_path, program, old, launcher=()).stdout == "True False\nTrue\n"


def test_named_vectors_come_from_the_cache_folder_or_not_at_all(tmp_path, monkeypatch):
    monkeypatch.setenv("MXNET_HOME", "home")
    write_files(
        tmp_path,
        {
            "home/embedding/glove/glove.6B.100d.txt": "cat 7 8\n",
            "home/embedding/fasttext/wiki.en-news.npz": "another source's file",
        },
    )
    for name in ("glove/glove.6B.50d.npz", "fasttext/cc.ko.300-1a2b3c4d.npz"):
        shutil.copy(
            FIXTURES / "gluonnlp-0.5.0/token_embedding.npz", tmp_path / "home/embedding" / name
        )
    program = """
        import gluonnlp as nlp, vocabbridge
        for kind, options in [
            ("glove", {}),
            ("GloVe", {"source": "glove.6B.100d"}),
            ("fasttext", {"source": "cc.ko.300"}),
            ("fasttext", {"source": "wiki.en"}),
            ("fasttext", {"load_ngrams": True}),
        ]:
            try:
                print(nlp.embedding.create(kind, **options)["cat"].asnumpy().tolist())
            except vocabbridge.VocabError as error:
                print(error.message)
    """
    assert run_program(tmp_path, program, launcher=FORCED).stdout.splitlines() == [
        "[4.0, 5.0, 6.5]",
        "[7.0, 8.0]",
        "[4.0, 5.0, 6.5]",
        f"{Path('home/embedding/fasttext/wiki.en.npz')} is missing,"
        " and vocabbridge downloads nothing.",
        "load_ngrams=True needs a model that runs on MXNet.",
    ]


def test_a_models_vocabulary_comes_from_the_cache_folder_or_not_at_all(tmp_path):
    for name in ("one-0123abcd", "two-0123abcd", "two-4567abcd", "one-more-0123abcd"):
        tokens = {"idx_to_token": ["b", name], "token_to_idx": {"b": 0, name: 1}}
        roles = dict.fromkeys(["unknown_token", "padding_token", "bos_token", "eos_token"])
        write_files(tmp_path, {f"models/{name}.vocab": json.dumps(tokens | roles)})
    program = """
        import vocabbridge
        from gluonnlp.model.utils import _load_vocab
        print(_load_vocab("one", None, "models").idx_to_token, _load_vocab(None, "own", "models"))
        for name in ("two", "three"):
            try:
                _load_vocab(name, None, "models")
            except vocabbridge.VocabError as error:
                print(error.message)
        try:
            import gluonnlp.model.bart
        except ImportError as error:
            print(error)
    """
    found, two, three, model, _ = run_program(
        tmp_path, program, launcher=FORCED
    ).stdout.splitlines()
    assert found == "['b', 'one-0123abcd'] own"
    assert f"models{os.sep}two-4567abcd.vocab are versions of one vocabulary" in two
    assert three.startswith(f"models{os.sep}three-CHECKSUM.vocab is missing")
    assert model.endswith("has no gluonnlp.model.bart.")


def test_an_npz_file_runs_no_code(tmp_path):
    program = """
        import os, numpy, gluonnlp as nlp, vocabbridge

        class Folder:
            def __reduce__(self):
                return os.mkdir, ("made",)

        numpy.savez("bad.npz", idx_to_token=[Folder()], idx_to_vec=[[1.0]], unknown_token="")
        try:
            nlp.embedding.TokenEmbedding.deserialize("bad.npz")
        except vocabbridge.VocabError:
            print("refused")
    """
    assert run_program(tmp_path, program, launcher=FORCED).stdout == "refused\n"
    assert not (tmp_path / "made").exists()

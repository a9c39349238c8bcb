"""The errors that Python and the packages round torch give an old program."""

from vocabbridge.compat.run.known_errors.entry import KnownError

_ONLY_IN_COLAB = (
    "only Colab has this. Delete the lines that use it, and put any files where the program "
    "looks for them."
)

ERRORS = [
    # The two libraries.
    KnownError(
        "No module named 'torchtext.legacy'",
        "module 'torchtext' has no attribute 'legacy'",
        advice="the installed torchtext is of another time. Add the flag: "
        "`vocabbridge run --torchtext 0.9`.",
        unless="torchtext",
    ),
    KnownError(
        "cannot import name 'NAME' from 'torchtext.data'",
        "module 'torchtext.data' has no attribute",
        "No module named 'torchtext.data.field'",
        advice="the installed torchtext is too new. Add the flag: "
        "`vocabbridge run --torchtext 0.6`.",
        unless="torchtext",
    ),
    KnownError(
        "missing 1 required positional argument",
        line="self.postprocessing(numbers",
        advice="torchtext 0.2 passed `postprocessing` a third argument. Add the flag: "
        "`vocabbridge run --torchtext 0.2`.",
        unless="torchtext",
    ),
    KnownError(
        "'Vocab' object has no attribute 'stoi'",
        "'Vocab' object has no attribute 'itos'",
        "'Vocab' object has no attribute 'freqs'",
        advice="torchtext's `Vocab` had this only up to 0.9. For a program of that time, use "
        "`vocabbridge run --torchtext 0.6`. In a later one, write `get_stoi()` or `get_itos()`.",
    ),
    KnownError(
        "'Vocab' object has no attribute 'get_stoi'",
        "'Vocab' object has no attribute 'get_itos'",
        "'Vocab' object has no attribute 'set_default_index'",
        "'Vocab' object has no attribute 'lookup_token",
        advice="torchtext's `Vocab` has had this only since 0.10. For a program of that time, use "
        "`vocabbridge run --torchtext 0.12`. In an earlier one, write `.stoi` or `.itos`.",
    ),
    KnownError(
        "unexpected keyword argument 'wv_",
        advice='torchtext 0.2 renamed these. Write `vectors="glove.6B.300d"` for '
        '`wv_type="glove.6B", wv_dim=300`.',
    ),
    KnownError(
        "No module named 'mxnet'",
        advice="only gluonnlp's text handling has a stand-in. MXNet's models need Python 3.11 or "
        'older, and `pip install mxnet==1.9.1 "numpy<1.24"`.',
    ),
    # Other packages.
    KnownError(
        "[E050] Can't find model 'NAME'",
        advice="install spaCy's model: `python -m spacy download NAME`.",
    ),
    KnownError(
        "No module named 'spacy.en'",
        advice="write `spacy.lang.en` for `spacy.en`.",
    ),
    KnownError(
        "load() got an unexpected keyword argument 'NAME'",
        line="spacy.load(",
        advice='spaCy now takes the parts to leave out as a list, such as `disable=["parser"]`. '
        "Take `NAME=` out.",
    ),
    KnownError(
        "[E1005] Unable to set attribute 'NAME'",
        advice="take NAME out of the special case. The text is split the same without it.",
    ),
    KnownError(
        "Token' object has no attribute 'string'",
        "Span' object has no attribute 'string'",
        advice="write `.text_with_ws` for `.string`.",
    ),
    KnownError(
        "Defaults' ...has no attribute 'create_tokenizer'",
        advice="write `nlp.tokenizer` for `nlp.Defaults.create_tokenizer(nlp)`.",
    ),
    KnownError(
        "Word2Vec.__init__() got an unexpected keyword argument 'size'",
        "Word2Vec.__init__() got an unexpected keyword argument 'iter'",
        "FastText.__init__() got an unexpected keyword argument 'size'",
        "FastText.__init__() got an unexpected keyword argument 'iter'",
        advice="gensim 4 renamed two options. Write `vector_size=` for `size=`, and `epochs=` for "
        "`iter=`.",
    ),
    KnownError(
        "The vocab attribute was removed from KeyedVector",
        advice="write `.key_to_index` for `.vocab`. Its values are the ids, so drop any `.index`.",
    ),
    KnownError(
        "attribute has been replaced by index_to_key",
        advice="write `.index_to_key` for `.index2word` and `.index2entity`.",
    ),
    KnownError(
        "No module named 'nltk.tokenize.moses'",
        advice="it has moved: `pip install sacremoses`, and import from `sacremoses`.",
    ),
    KnownError(
        "Resource ...nltk.download('NAME')",
        advice="install NLTK's data: `python -m nltk.downloader NAME`.",
    ),
    KnownError(
        "No module named 'pkg_resources'",
        advice='setuptools has dropped it: `pip install "setuptools<81"`.',
    ),
    KnownError(
        "DistributionNotFound: The 'NAME' distribution was not found",
        "No package metadata was found for NAME",
        advice="NAME must be installed. If it is the program itself, run "
        "`pip install --no-deps -e .` in its folder, which leaves torch as it is.",
    ),
    KnownError(
        "pkg_resources...VersionConflict: ",
        "pkg_resources.DistributionNotFound: ...is required by",
        advice="the program checks every version that it lists. Empty its `install_requires`, "
        "which is often read from `requirements.txt`, and run `pip install --no-deps -e .` again.",
    ),
    KnownError(
        "No module named 'torchdata.datapipes'",
        "No module named 'torchdata'",
        "module 'torchdata' has no attribute 'datapipes'",
        advice="torchdata 0.10 dropped its datapipes: `pip install torchdata==0.9.0`.",
    ),
    KnownError(
        "unexpected keyword argument 'sys_stream'",
        "unexpected keyword argument 'ref_streams'",
        "corpus_chrf() got an unexpected keyword argument",
        "module 'sacrebleu' has no attribute",
        advice='sacrebleu 2 changed its names: `pip install "sacrebleu<2"`.',
    ),
    KnownError(
        "cannot import name 'AdamW' from 'transformers",
        "module transformers has no attribute AdamW",
        advice='transformers has dropped it: `pip install "transformers<4.50"`. '
        "torch's AdamW has other defaults, so it would train differently.",
    ),
    KnownError(
        "has no attribute encode_plus",
        "has no attribute batch_encode_plus",
        advice='transformers 5 has dropped it: `pip install "transformers<4.50"`.',
    ),
    KnownError(
        "has no attribute max_model_input_sizes",
        "has no attribute 'max_model_input_sizes'",
        advice="write `tokenizer.model_max_length` for `tokenizer.max_model_input_sizes[...]`.",
    ),
    KnownError(
        "argument 'input' (position 1) must be Tensor, not str",
        advice="a transformers model now returns a dict, so unpacking it gives the keys. If this "
        "value comes from one, call it with `return_dict=False`.",
    ),
    KnownError(
        "No module named 'transformers.modeling_NAME'",
        "No module named 'transformers.tokenization_NAME'",
        advice="transformers 4 moved that module into `transformers.models.NAME`.",
    ),
    KnownError(
        "cannot import name 'WarmupLinearSchedule'",
        advice="write `get_linear_schedule_with_warmup(optimizer, warmup_steps, t_total)`, with "
        "no keywords.",
    ),
    KnownError(
        "cannot import name 'joblib' from 'sklearn.externals'",
        "No module named 'sklearn.externals.joblib'",
        advice="write `import joblib`.",
    ),
    KnownError(
        "No module named 'sklearn.cross_validation'",
        "No module named 'sklearn.grid_search'",
        advice="import from `sklearn.model_selection`.",
    ),
    KnownError(
        "object has no attribute 'get_feature_names'",
        advice="write `get_feature_names_out().tolist()`.",
    ),
    KnownError(
        "load() missing 1 required positional argument: 'Loader'",
        advice="write `yaml.safe_load` for `yaml.load`.",
    ),
    KnownError(
        "'DataFrame' object has no attribute 'append'",
        advice="write `pd.concat([frame, rows])` for `frame.append(rows)`, where `rows` is a "
        "DataFrame.",
    ),
    KnownError(
        "'DataFrame' object has no attribute 'as_matrix'",
        "'Series' object has no attribute 'as_matrix'",
        advice="write `.to_numpy()` for `.as_matrix()`.",
    ),
    KnownError(
        "'DataFrame' object has no attribute 'ix'",
        advice="write `.loc` for `.ix`, or `.iloc` where it is given positions.",
    ),
    KnownError(
        "'DataFrame' object has no attribute 'iteritems'",
        "'Series' object has no attribute 'iteritems'",
        advice="write `.items()` for `.iteritems()`.",
    ),
    KnownError(
        "unexpected keyword argument 'error_bad_lines'",
        advice='write `on_bad_lines="warn"` for `error_bad_lines=False`.',
    ),
    KnownError(
        "'DataFrame' object has no attribute 'applymap'",
        "fillna() got an unexpected keyword argument 'method'",
        advice='pandas 3 has dropped it: `pip install "pandas<3"`.',
    ),
    KnownError(
        "The requested array has an inhomogeneous shape",
        advice="numpy no longer takes rows of different lengths by itself. Add `dtype=object`.",
    ),
    KnownError(
        "IProgress not found",
        advice="tqdm's bars for notebooks need `pip install ipywidgets`.",
    ),
    KnownError("No module named 'google.colab'", "%tensorflow_version", advice=_ONLY_IN_COLAB),
    KnownError("No module named 'google'", line="colab", advice=_ONLY_IN_COLAB),
    KnownError(
        "name 'get_ipython' is not defined",
        advice="this script was exported from a notebook. Run the notebook itself, or delete "
        "the lines with `get_ipython()`.",
    ),
    # Python.
    KnownError(
        "generator raised StopIteration",
        advice="that no longer ends a generator. Write `return` for `raise StopIteration`, and "
        "catch it round a `next()`.",
    ),
    KnownError(
        "invalid mode: 'rU'",
        "invalid mode: 'U'",
        advice='write `"r"`, which reads the same.',
    ),
    KnownError(
        "Population must be a sequence",
        advice="write `random.sample(tuple(items), n)`, as Python used to do for a set.",
    ),
    KnownError(
        "'ascii' codec can't decode",
        line="pickle.load",
        advice='Python 2 wrote this pickle. Add `encoding="utf-8"`, or `encoding="latin1"` if it '
        "holds numpy's arrays.",
    ),
    KnownError(
        "Missing parentheses in call to 'print'",
        "No module named 'cPickle'",
        "name 'xrange' is not defined",
        advice="this is Python 2. Convert it first: `pip install fissix`, then "
        "`python -m fissix -w .` in the program's folder.",
    ),
]

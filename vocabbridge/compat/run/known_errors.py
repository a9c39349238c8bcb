"""The errors that stop old programs, and the hint for each. Errors are matched by their text."""

from __future__ import annotations

import re
import traceback

from vocabbridge.compat.installer import TORCHTEXT, is_option_on
from vocabbridge.compat.releases import parse_version


class KnownError:
    """In a text, `...` is anything, and NAME is a name that the advice repeats.

    `line` must be in the line that failed. The row applies only `when` a fact about the run holds,
    or `unless` one does, so that no hint recommends a flag that is on. See `_current_facts`.
    """

    def __init__(
        self, *texts: str, advice: str, line: str = "", when: str = "", unless: str = ""
    ) -> None:
        self.texts = texts
        self.advice = advice
        self.line = line
        self.when = when
        self.unless = unless


def hint_for(error: BaseException, *, skipped_installs: bool = False) -> str | None:
    """The hint for `error` or for its cause. None if it is unknown, or has a hint already."""
    facts = _current_facts()
    for cause in _causes(error):
        text = "".join(traceback.format_exception_only(type(cause), cause))
        if "\nhint: " in text:
            return None
        frames = traceback.extract_tb(cause.__traceback__, limit=-1)
        line = (frames[0].line or "") if frames else ""
        for known in KNOWN_ERRORS:
            if (advice := _match_advice(known, text, line, facts)) is not None:
                return advice
        if skipped_installs and isinstance(cause, ModuleNotFoundError) and cause.name:
            return (
                f"the notebook's installs were skipped. Install the package that has "
                f"`{cause.name}` yourself, with `--no-deps` if it asks for an old torch."
            )
    return None


def _causes(error: BaseException) -> list[BaseException]:
    causes = [error]
    # An error that the program handled is ignored, unless its handler called `sys.exit`.
    cause = error.__context__ if isinstance(error, SystemExit) else error.__cause__
    while cause is not None and cause not in causes:
        causes.append(cause)
        cause = cause.__cause__
    return causes


def _match_advice(known: KnownError, text: str, line: str, facts: dict[str, bool]) -> str | None:
    if known.line not in line or (known.when and not facts[known.when]) or facts.get(known.unless):
        return None
    for wanted in known.texts:
        pattern = re.escape(wanted).replace(re.escape("..."), "(?s:.*?)")
        if found := re.search(pattern.replace("NAME", r"(?P<name>[\w.]+)"), text):
            return known.advice.replace("NAME", found.groupdict().get("name", "NAME"))
    return None


def _current_facts() -> dict[str, bool]:
    """The facts that a row's `when` and `unless` can name."""
    release = parse_version(TORCHTEXT.release or "")
    is_real = TORCHTEXT.choice == "real"
    return {
        "--cpu": is_option_on("cpu"),
        "--trust-pickles": is_option_on("trust_pickles"),
        "--real": is_real,
        "torchtext 0.2": not is_real and release[:2] == (0, 2),
        "classic release": not is_real and () < release < (0, 10),
        "modern release": not is_real and release >= (0, 10),
    }


_NO_CUDA = (
    "Torch not compiled with CUDA enabled",
    "compiled without CUDA support",
    "without ATen_cuda library",
    "Found no NVIDIA driver",
    "No CUDA GPUs are available",
    "The NVIDIA driver on your system is too old",
    "Cannot access accelerator device",
    "module 'torch._C' has no attribute '_cuda_",
    "type torch.cuda.NAME not available",
)
_CLASSIC_ATTRIBUTES = [
    f"'Vocab' object has no attribute '{name}'" for name in ("stoi", "itos", "freqs")
]
_MODERN_METHODS = [
    f"'Vocab' object has no attribute '{name}"
    for name in ("get_", "set_default_index", "lookup_token", "append_token", "insert_token")
]
_KOBERT = "git+https://github.com/SKTBrain/KoBERT.git"
_ONLY_IN_COLAB = (
    "only Colab has this. Delete the lines that use it, and put any files where the program "
    "looks for them."
)

# The first row that fits is used.
KNOWN_ERRORS = [
    # Loading.
    KnownError(
        "Weights only load failed",
        "Object arrays cannot be loaded when allow_pickle=False",
        "contains pickled (object) data",
        "with files saved in the legacy .tar format",
        advice="if you trust the file, add the flag: `vocabbridge run --trust-pickles`. "
        "The file can then run any code.",
        unless="--trust-pickles",
    ),
    KnownError(
        "Weights only load failed",
        advice="the program itself, or TORCH_FORCE_WEIGHTS_ONLY_LOAD, asks for "
        "`weights_only=True`. Take that out if you trust the file.",
    ),
    KnownError(
        "size mismatch for NAME: copying a param",
        advice="the model's options or its vocabulary are not those that it was trained with. "
        "For the vocabulary, `vocabbridge check MODEL --vocab VOCAB` gives the likely cause.",
    ),
    KnownError(
        'Unexpected key(s) in state_dict: "NAME.position_ids".',
        advice="transformers no longer saves these, and they hold nothing learnt. Before loading, "
        'write `del state["NAME.position_ids"]`.',
    ),
    KnownError(
        "object has no attribute '_flat_weight",
        "'LSTM' object has no attribute 'proj_size'",
        advice="an old torch pickled this whole model. Build a new one, and give it "
        "`load_state_dict(old.state_dict())`.",
    ),
    KnownError(
        "Config' object has no attribute '_",
        "Config' object has no attribute 'output_",
        "Config' object has no attribute 'return_dict'",
        "Model' object has no attribute 'attn_implementation'",
        "SelfAttention' object has no attribute",
        advice="if an older transformers pickled this whole model, keep only its weights: "
        "`vocabbridge migrate MODEL OUT --to weights-only`. Build a new model, and give it those "
        "with `load_state_dict`.",
    ),
    # CUDA.
    KnownError(
        *_NO_CUDA,
        "Attempting to deserialize object on a CUDA device",
        "Device index must not be negative",
        advice="to keep the program on the CPU, add the flag: `vocabbridge run --cpu`.",
        unless="--cpu",
    ),
    KnownError(
        *_NO_CUDA,
        advice="`--cpu` has no stand-in for this use of CUDA. Take the call out, or make it "
        "depend on `torch.cuda.is_available()`.",
    ),
    *(
        KnownError(
            "AssertionError",
            line=f"{start}torch.cuda.is_available()",
            advice=f"the program insists on a GPU. Delete that `assert`{flag}, or skip every "
            "`assert` by starting with `python -O -m vocabbridge run`.",
            unless="--cpu" if flag else "",
        )
        for flag in (" and add `--cpu`", "")
        for start in ("assert ", "assert(")
    ),
    KnownError(
        "doesn't have NCCL built in",
        "ProcessGroupNCCL is only supported with GPUs",
        advice='NCCL needs GPUs. Give `init_process_group` the backend `"gloo"`.',
    ),
    KnownError(
        "'lengths' argument should be a 1D CPU int64 tensor",
        advice="give `pack_padded_sequence` its lengths as `lengths.cpu()`.",
    ),
    KnownError(
        "async=...SyntaxError",
        "async = ...SyntaxError",
        advice="`async` is now a keyword of Python. Write `non_blocking=` in its place.",
    ),
    # torch's tensors.
    KnownError(
        "invalid index of a 0-dim tensor",
        advice="a loss or a sum no longer has a dimension. Write `.item()` for `.data[0]`.",
    ),
    KnownError(
        "array is 0-dimensional, but 1 were indexed",
        line=".numpy()[0]",
        advice="a loss or a sum no longer has a dimension. Write `.item()` for `.numpy()[0]`.",
    ),
    KnownError(
        "zero-dimensional tensor (at position ...) cannot be concatenated",
        advice="a loss, a sum or one element no longer has a dimension. Write `torch.stack` for "
        "that `torch.cat`.",
    ),
    KnownError(
        "iteration over a 0-d tensor",
        advice="if the program tests `type(h) == Variable`, which is now never true, write "
        "`isinstance(h, torch.Tensor)`. To iterate over one value, write `x.reshape(-1)`.",
    ),
    KnownError(
        "Can't call numpy() on Tensor that requires grad",
        advice="write `.detach().numpy()`. If the program counts on `volatile=True`, which now "
        "does nothing, put that code under `with torch.no_grad():`.",
    ),
    KnownError(
        "unexpected keyword argument 'volatile'",
        advice="delete `volatile=`, and put the code under `with torch.no_grad():`.",
    ),
    KnownError(
        "only supports boolean masks",
        "expected BoolTensor for mask",
        "only bool and floating types of NAME are supported",
        advice="masks are now bool, and no longer uint8. Write `mask.bool()`.",
    ),
    KnownError(
        "Subtraction, the `-` operator, with ... bool tensor",
        advice="a comparison now gives bool, and no longer uint8. Write `~mask` for `1 - mask`, "
        "or `mask.long()` for other arithmetic.",
    ),
    KnownError(
        "view size is not compatible with input tensor's size and stride",
        advice="write `.reshape(...)` for that `.view(...)`.",
    ),
    KnownError(
        "Expected dtype int32 or int64 for index",
        "Expected dtype int32/int64 for index",
        "Expected dtype int64 for index",
        "tensors used as indices must be long",
        "only integer tensors of a single element can be converted to an index",
        "scalar types: Long, Int; but got torch.FloatTensor",
        "result type Float can't be cast to the desired output type Long",
        advice="`/` and `.div()` on integer tensors now give floats. If this value comes from "
        'one, write `//` or `.div(n, rounding_mode="trunc")` there.',
    ),
    KnownError(
        "is a view and is being modified inplace",
        "leaf Variable that requires grad is being used in an in-place operation",
        advice="to set a part of a parameter, go through `.data`, as in "
        "`bias.data.chunk(4)[1].fill_(1)`. For any other tensor, `.clone()` the part first.",
    ),
    KnownError(
        "more than one element of the written-to tensor refers to a single memory location",
        advice="write `.expand(...).clone()` where this tensor is expanded.",
    ),
    KnownError(
        "modified by an inplace operation",
        advice="if an optimizer's `step()` comes before this `backward()`, move it after: torch "
        "once let that pass, with wrong gradients. Otherwise write `x = x + y` for `x += y`.",
    ),
    KnownError(
        "multinomial() missing 1 required positional argument",
        advice="it used to draw one sample. Write `.multinomial(1)`.",
    ),
    # torch's layers and optimizers.
    KnownError(
        "input to conv1d, but got input of size: [..., ..., ..., ...]",
        advice="a `Conv1d` with a kernel of two sizes used to work as a `Conv2d`. If this is one, "
        "write `nn.Conv2d`, which takes the same weights.",
    ),
    KnownError(
        "Using a target size ... is deprecated",
        advice="the loss no longer reshapes its target. Pass `target.view_as(output)`.",
    ),
    KnownError(
        "Found dtype Long but expected Float",
        advice="give the loss `target.float()`. `torch.full` of an integer used to give floats.",
    ),
    KnownError(
        "NAME should be of type bool, got: int",
        advice="write `NAME=bool(...)` for that number.",
    ),
    KnownError(
        "betas must be either both floats or both Tensors",
        advice="write both `betas` as floats, such as `0.0` for `0`.",
    ),
    # torchtext, gluonnlp and KoBERT.
    KnownError(
        "libtorchtext",
        "_torchtext.so",
        "_torchtext.pyd",
        "[WinError 127]",
        "No module named 'torchtext",
        "cannot import name 'NAME' from 'torchtext",
        "module 'torchtext...has no attribute",
        "got an unexpected keyword argument 'specials'",
        "Can't get attribute 'NAME' on <module 'torchtext",
        *_CLASSIC_ATTRIBUTES,
        *_MODERN_METHODS,
        advice="the installed torchtext is missing, built for another torch, or not the program's "
        "release. Leave out `--real` to get the stand-in.",
        when="--real",
    ),
    KnownError(
        "missing 1 required positional argument",
        line="self.postprocessing(numbers",
        advice="torchtext 0.2 passed `postprocessing` a third argument. Add the flag: "
        "`vocabbridge run --torchtext 0.2`.",
        unless="torchtext 0.2",
    ),
    KnownError(
        *_CLASSIC_ATTRIBUTES,
        advice="this is a `Vocab` of torchtext 0.10 or later. Write `get_stoi()` or `get_itos()`, "
        "or rewrite its file: `vocabbridge convert IN OUT --to torchtext-classic`.",
        when="classic release",
    ),
    KnownError(
        *_CLASSIC_ATTRIBUTES,
        advice="torchtext's `Vocab` had this only up to 0.9. For a program of that time, use "
        "`vocabbridge run --torchtext 0.6`. In a later one, write `get_stoi()` or `get_itos()`.",
    ),
    KnownError(
        *_MODERN_METHODS,
        advice="this is a `Vocab` of torchtext 0.9 or before. Write `.stoi` or `.itos`, or rewrite "
        "its file: `vocabbridge convert IN OUT --to torchtext`.",
        when="modern release",
    ),
    KnownError(
        *_MODERN_METHODS,
        advice="torchtext's `Vocab` has had this only since 0.10. For a program of that time, use "
        "`vocabbridge run --torchtext 0.12`. In an earlier one, write `.stoi` or `.itos`.",
    ),
    KnownError(
        "build_vocab_from_iterator() got an unexpected keyword argument 'NAME'",
        advice="torchtext has had `NAME=` only since 0.10. Use `vocabbridge run --torchtext 0.12`.",
        when="classic release",
    ),
    KnownError(
        "__init__() got an unexpected keyword argument 'NAME'",
        line="Vocab(",
        advice="torchtext's `Vocab` took `NAME=` only up to 0.9. "
        "Use `vocabbridge run --torchtext 0.9`.",
        when="modern release",
    ),
    KnownError(
        "'ShardingFilterIterDataPipe' object is not an iterator",
        "'Rows' object is not an iterator",
        advice="a dataset was an iterator only up to torchtext 0.11. For a program of that time, "
        "use `vocabbridge run --torchtext 0.11`. In a later one, write `next(iter(dataset))`.",
    ),
    KnownError(
        "Can't get attribute 'TextMultiField'",
        "No module named 'onmt.inputters.text_dataset'",
        advice="OpenNMT-py 1 or 2 saved this file. Rewrite a model with `vocabbridge migrate MODEL "
        "OUT --to opennmt-3`, or a vocabulary with `vocabbridge convert IN OUT`.",
    ),
    KnownError(
        "The 'torchtext...' distribution was not found",
        "The 'gluonnlp...' distribution was not found",
        advice="the program looks for an installed package. `vocabbridge wheels FOLDER` writes one "
        "that gives the stand-in, and prints the command that installs it.",
    ),
    KnownError(
        "No module named 'kobert'",
        advice=f"install it without its old MXNet: `pip install --no-deps {_KOBERT}`. "
        "It also needs sentencepiece, transformers and onnxruntime.",
    ),
    KnownError(
        "No module named 'kobert_tokenizer'",
        advice=f'`pip install --no-deps "{_KOBERT}#subdirectory=kobert_hf"`. It also needs '
        'sentencepiece and "transformers<4.50".',
    ),
    KnownError(
        "cannot import name 'get_tokenizer' from 'kobert",
        advice="KoBERT 0.2.4 renamed it. Write `get_tokenizer_path` for `get_tokenizer`.",
    ),
    KnownError(
        "Tokenizer.__init__() got multiple values for argument 'vocab'",
        advice="transformers 5 changed its tokenizers' arguments, which breaks a subclass such as "
        '`KoBERTTokenizer`: `pip install "transformers<4.50"`.',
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
        "catch it around a `next()`.",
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

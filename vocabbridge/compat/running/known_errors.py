"""The errors that stop old programs, and the way out of each. docs/errors.md lists them."""

from __future__ import annotations


class KnownError:
    """In a text, `...` is anything, and NAME is a name that the advice repeats.

    `line` must be in the line that failed. `unless` is the option that the advice recommends.
    """

    def __init__(self, *texts: str, advice: str, line: str = "", unless: str | None = None) -> None:
        self.texts = texts
        self.advice = advice
        self.line = line
        self.unless = unless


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

# The first that fits is given.
KNOWN_ERRORS = [
    # Loading.
    KnownError(
        "Weights only load failed",
        "Object arrays cannot be loaded when allow_pickle=False",
        "contains pickled (object) data",
        "with files saved in the legacy .tar format",
        advice="if you trust the file, add the flag: `vocabbridge run --trust-pickles`. "
        "The file can then run any code.",
        unless="trust_pickles",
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
    # CUDA.
    KnownError(
        *_NO_CUDA,
        "Attempting to deserialize object on a CUDA device",
        "Device index must not be negative",
        advice="to keep the program on the CPU, add the flag: `vocabbridge run --cpu`.",
        unless="cpu",
    ),
    KnownError(
        *_NO_CUDA,
        advice="`--cpu` has no stand-in for this use of CUDA. Take the call out, or make it "
        "depend on `torch.cuda.is_available()`.",
    ),
    KnownError(
        "AssertionError",
        line="assert torch.cuda.is_available()",
        advice="the program insists on a GPU. Delete that `assert`, and use "
        "`vocabbridge run --cpu`.",
    ),
    KnownError(
        "doesn't have NCCL built in",
        "ProcessGroupNCCL is only supported with GPUs",
        advice='NCCL needs GPUs. Give `init_process_group` the backend `"gloo"`.',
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
        "Resource ...nltk.download('NAME')",
        advice="install NLTK's data: `python -m nltk.downloader NAME`.",
    ),
    KnownError(
        "No module named 'pkg_resources'",
        advice='setuptools has dropped it: `pip install "setuptools<81"`.',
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
        "load() missing 1 required positional argument: 'Loader'",
        advice="write `yaml.safe_load` for `yaml.load`.",
    ),
    KnownError(
        "'DataFrame' object has no attribute 'append'",
        advice="write `pd.concat([frame, rows])` for `frame.append(rows)`, where `rows` is a "
        "DataFrame.",
    ),
    KnownError(
        "The requested array has an inhomogeneous shape",
        advice="numpy no longer takes rows of different lengths by itself. Add `dtype=object`.",
    ),
    KnownError(
        "IProgress not found",
        advice="tqdm's bars for notebooks need `pip install ipywidgets`.",
    ),
    KnownError(
        "No module named 'google.colab'",
        "No module named 'google'",
        line="colab",
        advice="only Colab has this module. Delete the lines that use it, and put the files "
        "where the program looks for them.",
    ),
    # Python.
    KnownError(
        "Missing parentheses in call to 'print'",
        "No module named 'cPickle'",
        "name 'xrange' is not defined",
        advice="this is Python 2. Convert it first: `pip install fissix`, then "
        "`python -m fissix -w .` in the program's folder.",
    ),
]

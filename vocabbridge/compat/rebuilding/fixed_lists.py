"""Everything that a file can have made without `allow`, by the names that pickles use.

Each import here has its module's name from these tables, and never from the file.
"""

from __future__ import annotations

import importlib.util
import sys
from typing import Any

from vocabbridge.checkpoints.stock_layers import stock_layer
from vocabbridge.compat.rebuilding.late_install import import_without_install
from vocabbridge.compat.rebuilding.layers import layer_class
from vocabbridge.containers.torch_reading import STORAGE_CLASSES
from vocabbridge.core.extras import import_extra
from vocabbridge.core.stored_names import OLD_MODULES
from vocabbridge.core.tensor import ITEM_SIZES, NUMPY_ITEM_SIZES

# For each stored name: the module that has it now, and its dotted name there.
_Homes = dict[str, tuple[str, str]]
_COMPAT = "vocabbridge.compat."


def _homes(stored_modules: str, names: str, home: str | None = None, owner: str = "") -> _Homes:
    return {
        f"{module}.{name}": (home or module, owner + name)
        for module in stored_modules.split()
        for name in names.split()
    }


def _torchtext(module: str, names: str, home: str | None = None) -> _Homes:
    stored = f"torchtext.{module} torchtext.legacy.{module}"
    return _homes(stored, names, f"{_COMPAT}torchtext.{home or module}")


def _gluonnlp(module: str, names: str, home: str) -> _Homes:
    return _homes(f"gluonnlp.{module}", names, f"{_COMPAT}gluonnlp.{home}")


_TENSOR_TYPES = " ".join(
    name.replace("Storage", "Tensor") for name in STORAGE_CLASSES.values() if "Complex" not in name
)
_TORCH_FUNCTIONS = "relu selu celu tanh sigmoid softmax log_softmax exp log abs mean sum max min"
_FUNCTIONAL = (
    "relu selu celu tanh sigmoid softmax log_softmax relu6 elu gelu glu leaky_relu silu mish"
    " softplus softsign hardtanh hardswish dropout normalize cosine_similarity l1_loss kl_div"
    " cross_entropy nll_loss mse_loss binary_cross_entropy binary_cross_entropy_with_logits"
)
_OPTIMIZERS = "SGD ASGD Adadelta Adagrad Adam AdamW Adamax NAdam RAdam RMSprop Rprop SparseAdam"
_OPTIMIZING = {
    **{
        f"torch.optim.{name.lower().replace('sparse', 'sparse_')}.{name}": ("torch.optim", name)
        for name in [*_OPTIMIZERS.split(), "LBFGS"]
    },
    **_homes("torch.optim torch.optim._adafactor", "Adafactor", "torch.optim"),
    **_homes(
        "torch.optim.lr_scheduler",
        "ChainedScheduler ConstantLR CosineAnnealingLR CosineAnnealingWarmRestarts CyclicLR"
        " ExponentialLR LambdaLR LinearLR MultiplicativeLR MultiStepLR OneCycleLR PolynomialLR"
        " ReduceLROnPlateau SequentialLR StepLR",
    ),
}
_TEXT_METHODS = "casefold lower lstrip rsplit rstrip split splitlines strip upper"
_SCALERS = "torch.amp.grad_scaler torch.cuda.amp.grad_scaler"
_OUR_MODULES = " ".join(["vocabbridge", *OLD_MODULES])
# These may be stored as values. The program may call them later, as a tokenizer, a hook or a
# default factory, so each touches nothing but its arguments.
_VALUES = {
    **_homes("builtins", "bool dict float frozenset int len list object set str tuple Ellipsis"),
    **_homes("builtins", "abs max min sorted sum"),
    **_homes("builtins", " ".join(f"str.{name}" for name in _TEXT_METHODS.split())),
    **_OPTIMIZING,
    **_homes("collections", "Counter OrderedDict defaultdict deque"),
    **_homes("numpy", " ".join(NUMPY_ITEM_SIZES.keys() - {"bool"}) + " bool_ str_ ndarray"),
    **_homes("torch", " ".join(ITEM_SIZES)),
    **_homes("torch torch.cuda", f"Tensor {_TENSOR_TYPES}", "torch"),
    **_homes("torch.nn.functional torch._C._nn", _FUNCTIONAL, "torch.nn.functional"),
    **_homes(
        "torch torch._VariableFunctionsClass torch._C._VariableFunctionsClass",
        _TORCH_FUNCTIONS,
        "torch",
    ),
    **_homes("torch._C._TensorBase torch._C.TensorBase", "zero_ normal_", "torch", "Tensor."),
    **_homes("torch._C._TensorBase torch._C.TensorBase", "uniform_", "torch", "Tensor."),
    **_homes(_SCALERS, "_refresh_per_optimizer_state", "torch.amp.grad_scaler"),
    **_homes(
        "torch.optim.lr_scheduler",
        "CyclicLR._triangular_scale_fn CyclicLR._triangular2_scale_fn OneCycleLR._annealing_cos"
        " OneCycleLR._annealing_linear",
    ),
    **_homes("torch.nn.init", "normal_ uniform_ xavier_normal_ xavier_uniform_ zeros_"),
    **_torchtext("data.utils", "_split_tokenizer _basic_english_normalize"),
    **_torchtext("data.pipeline", "Pipeline.identity", "data"),
    **_torchtext("vocab", "_default_unk_index"),
    **_homes("mxnet.ndarray.utils", "zeros", f"{_COMPAT}gluonnlp.mxnet.ndarray"),
    **_homes("mxnet.ndarray.ndarray", "zeros ones", f"{_COMPAT}gluonnlp.mxnet.ndarray"),
}
# An object of these gets `__new__` and its state. No constructor runs, as some open files.
_CLASSES = {
    **_homes("builtins", "object dict"),
    **_homes("rebuilding.allow", "Placeholder", f"{_COMPAT}rebuilding.allow"),  # Saved again
    **_homes("argparse", "Namespace"),
    **_homes("types", "SimpleNamespace"),
    **_homes("collections", "Counter OrderedDict defaultdict deque"),
    **_homes("collections.__init__", "Counter OrderedDict", "collections"),
    **_homes("collections", "ChainMap UserDict UserList"),
    **_homes("random", "Random"),
    **_homes("uuid", "UUID"),
    **_homes(_OUR_MODULES, "Bundle CopyBatch CopyVocab Coverage Note Vocab", "vocabbridge"),
    **_OPTIMIZING,
    **_homes("torch.optim.swa_utils", "AveragedModel"),
    **_homes(_SCALERS, "GradScaler"),
    **_homes("torch.nn.utils.rnn", "PackedSequence"),
    **_homes("torch.utils.data.dataset", "ConcatDataset Subset TensorDataset"),
    **_homes("torch.utils.hooks", "RemovableHandle"),
    **_homes("torch.nn.modules.module", "_WrappedHook"),
    **_homes("torch.nn.utils.weight_norm", "WeightNorm"),
    **_homes("torch.nn.utils.prune", "L1Unstructured LnStructured RandomUnstructured"),
    **_homes(
        "torch.nn.utils.spectral_norm",
        "SpectralNorm SpectralNormLoadStateDictPreHook SpectralNormStateDictHook",
    ),
    **{
        f"torch.distributions.{name.lower()}.{name}": ("torch.distributions", name)
        for name in ("Bernoulli", "Categorical", "Normal", "Uniform")
    },
    **_torchtext("data.field", "RawField Field LabelField NestedField ReversibleField", "data"),
    **_torchtext("data.dataset", "Dataset TabularDataset", "data"),
    **_torchtext("data.example", "Example", "data"),
    **_torchtext("data.pipeline", "Pipeline", "data"),
    **_torchtext("vocab", "Vocab", "vocab.classic"),
    **_torchtext("vocab", "CharNGram FastText GloVe Vectors"),
    **_torchtext("vocab.vectors", "CharNGram FastText GloVe Vectors", "vocab"),
    **_torchtext("vocab.vocab", "Vocab", "vocab.modern"),
    **_torchtext("_torchtext", "Vocab", "vocab.token_table"),
    **_torchtext(
        "_torchtext", "BERTEncoder GPT2BPEEncoder RegexTokenizer SentencePiece", "encoders"
    ),
    **_torchtext(
        "transforms",
        "AddToken LabelToIndex PadTransform Sequential StrToIntTransform ToTensor Truncate"
        " VocabTransform BERTTokenizer GPT2BPETokenizer RegexTokenizer SentencePieceTokenizer",
    ),
    **_gluonnlp("vocab", "Vocab", "vocab"),
    **_gluonnlp("vocab.vocab", "Vocab", "vocab"),
    **_gluonnlp("vocab.bert", "BERTVocab", "vocab"),
    **_gluonnlp("data.utils", "Counter DefaultLookupDict Splitter", "data"),
    **_gluonnlp("data.transforms", "PadSequence ClipSequence BERTSentenceTransform", "data"),
    **_gluonnlp("data.transforms", "BERTBasicTokenizer BERTTokenizer", "data"),
    **_gluonnlp("data.tokenizers", "BERTBasicTokenizer BERTTokenizer", "data"),
    **_gluonnlp("data.tokenizers", "BasicTokenizer WordpieceTokenizer", "data.tokenizers"),
    **_gluonnlp("data.word_pieces", "BasicTokenizer WordpieceTokenizer", "data.tokenizers"),
    **_gluonnlp("data.fast_bert_tokenizer", "BasicTokenizer WordpieceTokenizer", "data.tokenizers"),
    **_gluonnlp("embedding.token_embedding", "TokenEmbedding FastText GloVe Word2Vec", "embedding"),
    **_homes("mxnet.ndarray.ndarray", "NDArray", f"{_COMPAT}gluonnlp.mxnet.ndarray"),
}
MODERN_VOCAB = "torchtext.vocab.vocab.Vocab"


def listed_value(path: str) -> Any:
    """The function, class or dtype that may be stored under this name, or None."""
    # Of the layers' classes, only this one fills memory when it is called with no arguments.
    if path.endswith(".Transformer") or (path.startswith("torch.") and not has_torch()):
        return None
    return _listed(path, _VALUES)


def listed_class(path: str) -> Any:
    """The class whose objects may be made under this name, or None."""
    return _listed(path, _CLASSES)


def has_torch() -> bool:
    return sys.modules.get("torch") is not None or importlib.util.find_spec("torch") is not None


def _listed(path: str, homes: _Homes) -> Any:
    if layer := stock_layer(path):
        return layer_class(layer.name)
    if path not in homes:
        return None
    module, name = homes[path]
    if "torch" in module and not has_torch():
        from vocabbridge.compat.rebuilding.without_torch import SUBSTITUTES

        stand_in = f"{module}.{name}".removeprefix(f"{_COMPAT}torchtext.")
        return SUBSTITUTES.get(stand_in) or import_extra("torch")
    found: Any = import_without_install(module)
    for part in name.split("."):
        found = getattr(found, part, None)  # An older torch lacks some.
    return found

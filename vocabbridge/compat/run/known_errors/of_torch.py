"""The errors that torch gives an old program."""

from vocabbridge.compat.run.known_errors.entry import KnownError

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
_INSISTS_ON_GPU = (
    "the program insists on a GPU. Delete that `assert` and use `--cpu`, or skip every `assert` "
    "with `python -O -m vocabbridge run --cpu`."
)

ERRORS = [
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
    KnownError("AssertionError", line="assert torch.cuda.is_available()", advice=_INSISTS_ON_GPU),
    KnownError("AssertionError", line="assert(torch.cuda.is_available()", advice=_INSISTS_ON_GPU),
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
]

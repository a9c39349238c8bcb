"""The refusals, cautions and commands that several targets share."""

from __future__ import annotations

from collections.abc import Iterator

from vocabbridge.checkpoints.migration.contract import PROOF_CODE, Request
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import LOWER
from vocabbridge.core.shell import as_argument, shell_line
from vocabbridge.core.wording import examples, printable
from vocabbridge.seq2seq.model import Model
from vocabbridge.seq2seq.token_lists import about_renamed_specials, reasons_token_lists_cannot_hold

AFFIXES = ("prefix", "suffix")
# These choose or disturb training examples, and leave the text to translate as it is.
_TRAINING_TRANSFORMS = {
    "filtertoolong",
    "filterfeats",
    "inferfeats",
    "switchout",
    "tokendrop",
    "tokenmask",
}


def against_successors(model: Model) -> Iterator[str]:
    """What OpenNMT-py 3, eole and CTranslate2 all lack."""
    architecture = model.architecture
    yield from reasons_token_lists_cannot_hold(model)
    if architecture.copy_attn:
        yield "-copy_attn is broken in OpenNMT-py 3, and absent from eole and CTranslate2."
    if architecture.encoder_type == "cnn":
        yield "-encoder_type cnn gives other translations after OpenNMT-py 2."
    if architecture.generator_function == "sparsemax":
        yield "-generator_function sparsemax would be decoded with softmax."
    if architecture.position_encoding and architecture.max_relative_positions:
        yield "-position_encoding cannot be combined with -max_relative_positions."


def about_input(
    model: Model, target: str, *, lower_cases: bool = False, adds_affixes: bool = False
) -> Iterator[Note]:
    """For a target that keeps a list of tokens. The flags say what it can do to its input."""
    yield from about_renamed_specials(model)
    habits = []
    if not lower_cases and "src" in model.vocabs and LOWER.of(model.vocabs["src"]):
        habits.append("lower-cased the source")
    if model.source_cut:
        habits.append(f"cut the source after {model.source_cut:,} words")
    if not adds_affixes:
        habits += [f"added a {name} to each line" for name in AFFIXES if name in model.transforms]
    if habits:
        yield Note(
            "prepare-input",
            f"the old program {' and '.join(habits)}, which {target} will not do: you would have "
            "to do it beforehand. --to onnx does it.",
            "error",
        )


def about_transforms(model: Model, applied: tuple[str, ...] = ()) -> Iterator[Note]:
    """OpenNMT-py itself applied a transform to new text only when asked, so no result changes."""
    if needed := [
        name for name in model.transforms if name not in (*_TRAINING_TRANSFORMS, *applied)
    ]:
        message = (
            f"it was trained with the transforms {examples(needed, most=10)}, so text that you "
            "split yourself must have been through them."
        )
        yield Note("text-transforms", message, "info")


def about_beam_search(model: Model, target: str) -> Iterator[Note]:
    """For a target with a search of its own. Without a length penalty all searches agree."""
    if model.search_rules.defaults["length_penalty"] != "none":
        yield beam_search_differs(target, model.framework)


def beam_search_differs(target: str, old: str) -> Note:
    return Note(
        "beam-search-differs",
        f"{target} ends a beam search by another rule than {old}, so some lines differ under "
        "their default length penalty. With none in both, or at beam 1, they agree. --to onnx "
        "keeps the old search.",
    )


def decoding_note(command: str, inline_features: list[str]) -> Note:
    """`inline_features` are the names of those that the input has beside each word."""
    layout = ""
    if inline_features:
        layout = f" (write each word as {'￨'.join(['word', *inline_features])})"
    message = f"to decode as the old version did{layout}, run: {command}"
    return Note("decoding-command", printable(message), "info")


def verifying_note(request: Request) -> Note:
    paths = map(as_argument, (request.source, request.destination))
    flags = [f"--encoding={request.encoding}"] if request.encoding else []
    flags += [f"--vocab={request.vocab}"] if request.vocab else []
    command = shell_line("vocabbridge", "verify", *paths, *flags)
    return Note(PROOF_CODE, printable(f"to check that it says the same, run: {command}"), "info")

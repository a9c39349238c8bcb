"""The two graphs in onnxruntime, and one batch's way through them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray

from vocabbridge.core.errors import VocabError
from vocabbridge.seq2seq.onnx_folder import import_onnx
from vocabbridge.vocabs.copy_attention.backends import Ids
from vocabbridge.vocabs.copy_attention.batch import CopyBatch

Floats = NDArray[numpy.float32]

_ONLY_FATAL = 4
_KERNEL_DECAY = 0.9995


class Drift:
    """Counts one run's calls of each graph, since each call moved a CNN's kernels in OpenNMT-py."""

    def __init__(self) -> None:
        self._calls: Counter[Session] = Counter()

    def at_next_call(self, session: Session) -> float:
        self._calls[session] += 1
        return 1 - _KERNEL_DECAY ** self._calls[session]


class Session:
    """A graph, from its file or from its bytes and the weights that they refer to."""

    def __init__(
        self,
        graph: str | bytes,
        threads: int | None,
        weights: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        runtime = import_onnx("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = _ONLY_FATAL
        # Threads that wait by spinning would burn a core while the search runs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Shapes change at every step, so a plan of the memory would never be used again.
        options.enable_mem_pattern = False
        if weights:
            # Kept, since not every release of onnxruntime copies them.
            self._weights = list(map(runtime.OrtValue.ortvalue_from_numpy, weights.values()))
            options.add_external_initializers(list(weights), self._weights)
        try:
            self._session = runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors have no base class of their own.
            raise VocabError(f"onnxruntime cannot load it: {error}") from None
        self.outputs = {output.name: output.shape for output in self._session.get_outputs()}
        self.drifts = any(port.name == "drift" for port in self._session.get_inputs())

    def run(
        self, names: list[str], inputs: dict[str, NDArray[Any]], drift: Drift | None
    ) -> dict[str, NDArray[Any]]:
        if self.drifts:
            inputs["drift"] = numpy.array(drift.at_next_call(self) if drift else 0, numpy.float32)
        try:
            return dict(zip(names, self._session.run(names, inputs)))
        except Exception as error:
            raise VocabError(f"onnxruntime cannot run the model: {error}") from None


class Batch:
    """Encoded sentences, and the decoder's state for their hypotheses.

    A hypothesis is a row. Each sentence has equally many, which lie together and share its memory.
    """

    def __init__(
        self,
        sessions: Sequence[Session],
        sources: Sequence[Ids],
        copies: CopyBatch | None,
        drift: Drift | None,
    ) -> None:
        encoder, self._decoder = sessions
        self.lengths = numpy.array([len(source) for source in sources], numpy.int64)
        # The sentences that are still decoded, by their place in `sources`.
        self.sentences = numpy.arange(len(sources))
        padded = numpy.zeros((len(sources), self.lengths.max(), sources[0].shape[1]), numpy.int64)
        for row, source in zip(padded, sources):
            row[: len(source)] = source
        inputs = {"source": padded, "lengths": self.lengths}
        encoded = encoder.run(list(encoder.outputs), inputs, drift)
        self._state = {name: x for name, x in encoded.items() if name.startswith("state_")}
        self._memory = {name: x for name, x in encoded.items() if name not in self._state}
        self._next_state = [f"next_{name}" for name in self._state]
        self.copies, self.drift = copies, drift
        if copies:
            self._memory["source_map"] = copies.src_map()

    def step(
        self, tokens: Ids, parents: Ids, position: int, *, with_attention: bool = False
    ) -> tuple[Floats, Floats | None]:
        """Each row's log-probabilities, after its token and the past of its row in `parents`."""
        if self.copies:
            tokens = self.copies.decoder_input(tokens)
        inputs = {"tokens": tokens, "parents": parents, "position": numpy.array(position, "int64")}
        names = ["probs" if self.copies else "log_probs", *self._next_state]
        if with_attention:
            names.append("attention")
        outputs = self._decoder.run(names, {**inputs, **self._memory, **self._state}, self.drift)
        self._state = {name: outputs[f"next_{name}"] for name in self._state}
        scores = outputs[names[0]]
        if self.copies:
            by_sentence = scores.reshape(len(self.sentences), -1, scores.shape[1])
            self.copies.collapse(by_sentence, self.sentences, in_place=True)
            with numpy.errstate(divide="ignore"):
                numpy.log(scores, out=scores)
        return scores, outputs.get("attention")

    def keep(self, kept: NDArray[numpy.bool_]) -> None:
        """Drop the other sentences. Their state goes when no row names it as its parent."""
        self.sentences, self.lengths = self.sentences[kept], self.lengths[kept]
        count = len(self.sentences)
        # A slice copies nothing, and it will do if the sentences end from the last to the first.
        rows = slice(count) if kept[:count].all() else kept
        self._memory = {name: x[rows] for name, x in self._memory.items()}

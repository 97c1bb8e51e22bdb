"""The GRU encoder-decoder, with attention and a pointer to entities."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, override

import numpy as np
import torch
from torch import Tensor, nn

from expexp_ros.failure.diagnosers.gru.design import Design
from expexp_ros.failure.diagnosers.gru.inputs import GEOMETRY_SIZE, STATISTICS, Inputs
from expexp_ros.failure.diagnosers.gru.trie import START
from expexp_ros.task.features import STATUS_VALUES
from expexp_ros.task.state import Status

KNOTS = 17
_SIGNED_STATUS = torch.tensor([STATUS_VALUES.get(status, 0.0) for status in Status])


class Batch(NamedTuple):
    """`Inputs`, stacked. Entities are padded: `present` marks the real ones."""

    statuses: Tensor
    steps: Tensor
    summary: Tensor
    geometry: Tensor
    present: Tensor
    suspects: Tensor
    desired: Tensor
    names: Tensor

    def rows(self, index: Tensor) -> "Batch":
        return Batch(*(part[index] for part in self))


def stack(inputs: Sequence[Inputs], known_names: Sequence[str]) -> Batch:
    """Make a batch. A name becomes 2 plus its place in `known_names`, or else 1, and 0 pads."""
    ids = {name: i + 2 for i, name in enumerate(known_names)}
    shape = len(inputs), max(len(one.names) for one in inputs)
    geometry = np.full((*shape, GEOMETRY_SIZE), np.nan, np.float32)
    present = np.zeros(shape, bool)
    suspects = np.zeros(shape, bool)
    names = np.zeros(shape, int)
    for row, one in enumerate(inputs):
        present[row, : len(one.names)] = True
        seen = [ids.get(name, 1) for name in compress(one.names, one.detected)]
        names[row, : len(seen)] = seen
    geometry[present] = np.concatenate([one.geometry for one in inputs])
    suspects[present] = np.concatenate([one.suspects for one in inputs])
    statuses = np.array([one.statuses for one in inputs])
    steps = np.array([one.steps for one in inputs])
    summary = np.array([one.summary for one in inputs])
    desired = np.array([ids.get(one.desired, 1) for one in inputs])
    arrays = statuses, steps, summary, geometry, present, suspects, desired, names
    return Batch._make(map(torch.from_numpy, arrays))


def known_deviation(values: Tensor) -> Tensor:
    """The standard deviation of the known values in each column; 0 where there are none."""
    return ((values - values.nanmean(0)) ** 2).nanmean(0).sqrt().nan_to_num()


class Scaler(nn.Module):
    """Gives each value as its standard score, its rank in the training data, and if it is known.

    The rank resolves millimetres where the data is dense, whatever a signal's unit or range.
    """

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(shape))
        self.deviation = nn.Buffer(torch.ones(shape))
        self.knots = nn.Buffer(torch.zeros(*shape, KNOTS))

    def fit(self, values: Tensor) -> None:
        values = values.reshape(-1, *self.mean.shape).double()
        self.mean[:] = values.nanmean(0).nan_to_num()
        deviation = known_deviation(values)
        self.deviation[:] = deviation.where(deviation > 1e-9, 1.0)
        thinned = values[:: len(values) // 20_000 + 1]
        levels = torch.linspace(0, 1, KNOTS, dtype=torch.double)
        self.knots[:] = thinned.nanquantile(levels, 0).movedim(0, -1).nan_to_num()

    @override
    def forward(self, values: Tensor) -> Tensor:
        widths = self.knots.diff().maximum(1e-3 * self.deviation[..., None])
        rank = ((values[..., None] - self.knots[..., :-1]) / widths).clamp(0, 1).mean(-1)
        score = ((values - self.mean) / self.deviation).clamp(-4, 4)
        return torch.stack((score, 3 * rank - 1.5, values.isnan()), -1).nan_to_num()


class Encoded(NamedTuple):
    """What the decoder starts from, attends to, and points at."""

    start: Tensor
    memory: Tensor
    mask: Tensor
    entities: Tensor
    suspects: Tensor

    def repeat(self, times: int) -> "Encoded":
        return Encoded(*(part.repeat_interleave(times, 0) for part in self)) if times > 1 else self


def _layers(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Dropout(dropout), nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs)
    )


class Network(nn.Module):
    """Gives the logits of a sentence's words and of its culprit. `Design` says what it reads."""

    def __init__(self, design: Design, signals: int, actions: int, names: int, words: int) -> None:
        super().__init__()
        self.design = design
        size = design.encoder_size
        wide = design.decoder_size
        self.scale_steps = Scaler(signals)
        self.scale_geometry = Scaler(GEOMETRY_SIZE)
        self.scale_summary = Scaler(len(STATISTICS), signals)
        if design.geometry:
            context = 3 * len(STATISTICS) * signals + size
            self.read_step = nn.Sequential(nn.Dropout(design.dropout), nn.Linear(3 * signals, size))
            self.read_entity = _layers(3 * GEOMETRY_SIZE, 2 * size, size, 0.0)
            self.read_context = _layers(context, 3 * size, wide - size, design.dropout)
            self.read_statuses = nn.Linear(len(Status) * actions, wide - size)
            self.remember_context = nn.Linear(wide - size, size)
            self.point = nn.Linear(wide, size)
        else:
            self.read_name = nn.Embedding(names + 2, size)
            self.read_desired = nn.Embedding(names + 2, max(wide - size - signals - actions, 1))
            wide = size + signals + actions + self.read_desired.embedding_dim
        self.encoder = nn.GRU(size, size, batch_first=True)
        self.read_word = nn.Embedding(words, design.word_size)
        fed = design.word_size + size if design.feeds_context else design.word_size
        self.decoder = nn.GRU(fed, wide, batch_first=True)
        self.query = nn.Linear(wide, size, bias=False)
        self.write_word = nn.Linear(wide + size, words)

    def fit_scales(self, batch: Batch) -> None:
        self.scale_steps.fit(batch.steps)
        self.scale_summary.fit(batch.summary)
        self.scale_geometry.fit(batch.geometry[batch.present])

    def scale(self, batch: Batch) -> Batch:
        """The batch as `encode` takes it."""
        return batch._replace(
            steps=self.scale_steps(batch.steps).flatten(2),
            summary=self.scale_summary(batch.summary),
            geometry=self.scale_geometry(batch.geometry).flatten(2),
        )

    def encode(self, batch: Batch) -> Encoded:
        return self._encode_geometry(batch) if self.design.geometry else self._encode_names(batch)

    def _encode_geometry(self, batch: Batch) -> Encoded:
        states, last = self.encoder(self.read_step(batch.steps))
        entities = self.read_entity(batch.geometry)
        scene = entities.masked_fill(~batch.present[..., None], -torch.inf).amax(1)
        statuses = nn.functional.one_hot(batch.statuses, len(Status)).flatten(1)
        context = self.read_context(torch.cat((batch.summary.flatten(1), scene), 1))
        context = nn.functional.layer_norm(context, context.shape[1:]) / 2
        context = context + self.read_statuses(statuses.float())
        memory = torch.cat((self.remember_context(context)[:, None], states, entities), 1)
        mask = nn.functional.pad(batch.present, (1 + states.shape[1], 0), value=True)
        return Encoded(torch.cat((last[0], context), 1), memory, mask, entities, batch.suspects)

    def _encode_names(self, batch: Batch) -> Encoded:
        states = self.encoder(self.read_name(batch.names))[0]
        mask = batch.names > 0
        last = states[torch.arange(len(states)), mask.sum(1) - 1]
        # An empty feature is masked: its score is zero.
        signals = batch.summary[:, STATISTICS.index("last"), :, 0]
        statuses = _SIGNED_STATUS[batch.statuses]
        start = torch.cat((last, signals, statuses, self.read_desired(batch.desired)), 1)
        return Encoded(start, states, mask, states, mask)

    def decode(self, encoded: Encoded, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of each word given those before it, and the decoder's state at each."""
        previous = self.read_word(nn.functional.pad(tokens[:, :-1], (1, 0), value=START))
        state = encoded.start[None]
        if not self.design.feeds_context:
            states = self.decoder(previous, state)[0]
            return self.write_word(torch.cat((states, self._attend(encoded, states)), 2)), states
        outputs = []
        for word in previous.split(1, 1):
            context = self._attend(encoded, state.transpose(0, 1))
            output, state = self.decoder(torch.cat((word, context), 2), state)
            outputs.append(torch.cat((output, context), 2))
        joined = torch.cat(outputs, 1)
        return self.write_word(joined), joined[..., : state.shape[2]]

    def point_at(self, encoded: Encoded, states: Tensor) -> Tensor:
        """The logits of each entity being the culprit, at each of the decoder's `states`."""
        logits = self.point(states) @ encoded.entities.transpose(1, 2)
        return logits.masked_fill(~encoded.suspects[:, None], -torch.inf)

    def _attend(self, encoded: Encoded, states: Tensor) -> Tensor:
        memory = encoded.memory
        scores = self.query(states) @ memory.transpose(1, 2) / memory.shape[2] ** 0.5
        return scores.masked_fill(~encoded.mask[:, None], -torch.inf).softmax(2) @ memory

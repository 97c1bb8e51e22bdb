"""The loss and the gradient descent."""

from copy import deepcopy
from math import ceil, inf
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from expexp_ros.failure.diagnosers.gru.network import Batch, Network
from expexp_ros.failure.diagnosers.gru.targets import NO_POINTER
from expexp_ros.failure.diagnosers.gru.trie import PAD
from expexp_ros.progress import Advance


class Course(NamedTuple):
    """Lessons as tensors."""

    batch: Batch
    tokens: Tensor
    positions: Tensor
    entities: Tensor

    def crossed(self, rows: Tensor, partners: Tensor, share: float) -> Batch:
        """These lessons, a `share` of them with half of their signals from their partners."""
        own, steps, summary = self.batch.rows(rows), self.batch.steps, self.batch.summary
        taken = (torch.rand(len(rows), summary.shape[2]) < 0.5) & (torch.rand(len(rows), 1) < share)
        return own._replace(
            steps=steps[partners].where(taken.repeat_interleave(3, 1)[:, None], own.steps),
            summary=summary[partners].where(taken[:, None, :, None], own.summary),
        )

    def loss(self, network: Network, rows: Tensor, batch: Batch | None = None) -> Tensor:
        tokens, entities = self.tokens[rows], self.entities[rows]
        tokens = tokens[:, : int((tokens != PAD).sum(1).max())]
        encoded = network.encode(batch or self.batch.rows(rows))
        logits, states = network.decode(encoded, tokens)
        loss = cross_entropy(
            logits.flatten(0, 1), tokens.flatten(), ignore_index=PAD, reduction="sum"
        )
        if (entities != NO_POINTER).any():
            pointed = network.point_at(encoded, states)[
                torch.arange(len(rows)), self.positions[rows]
            ]
            loss = loss + cross_entropy(pointed, entities, reduction="sum")
        return loss / len(rows)


def descend(network: Network, course: Course, count: int, advance: Advance) -> None:
    """Learn from the first `count` lessons. The rest tell when to stop, if it has patience."""
    design, held = network.design, torch.arange(count, len(course.tokens))
    per_epoch = ceil(count / design.batch_size)
    steps = min(max(design.epochs * per_epoch, design.min_steps), design.max_steps)
    epochs, rate = ceil(steps / per_epoch), design.learning_rate
    decay = 0.0 if design.patience else 0.05
    optimizer = torch.optim.AdamW(network.parameters(), rate, weight_decay=decay, fused=True)
    schedule = None
    if not design.patience:
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, rate, epochs * per_epoch, pct_start=0.1
        )
    sentences = course.tokens[:count].unique(dim=0, return_inverse=True)[1]
    best_loss, best_epoch, best_weights = inf, 0, None
    for epoch in range(epochs):
        network.train()
        for rows in torch.randperm(count).tensor_split(per_epoch):
            optimizer.zero_grad()
            batch = None
            if design.crossed:
                alike = sentences[rows, None] == sentences
                batch = course.crossed(rows, alike.float().multinomial(1)[:, 0], design.crossed)
            course.loss(network, rows, batch).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            optimizer.step()
            if schedule:
                schedule.step()
        network.eval()
        advance(1 / epochs)
        if design.patience and len(held):
            with torch.no_grad():
                loss = float(course.loss(network, held))
            if loss < best_loss:
                best_loss, best_epoch, best_weights = loss, epoch, deepcopy(network.state_dict())
            elif epoch - best_epoch >= design.patience:
                advance(1 - (epoch + 1) / epochs)
                break
    if best_weights:
        network.load_state_dict(best_weights)

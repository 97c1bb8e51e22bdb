"""Teach the policy what the planner does."""

from collections import Counter

import numpy as np
import torch

from expexp_ros.agents.actor_critic import ActorCritic
from expexp_ros.agents.crafter.env import DiggerEnv
from expexp_ros.agents.crafter.planner import PICKAXES, plan
from expexp_ros.agents.seeds import training_seed
from expexp_ros.progress import Advance

LESSONS, STEPS, UPDATES, BATCH = 20, 16_000, 700, 256
REVISIONS = 8
SIDE_BY_SIDE = 32
BLUNDERS = 0.04
"""The share of random actions, which lead to the states from which it must learn to recover."""
DOUBT = 0.03
"""Label smoothing, which leaves PPO other actions to try."""
_CARRIED = ("wood", "stone", "coal", "iron", *PICKAXES)


class Lessons:
    """DAgger (Ross et al., 2011): the learner plays, and the planner corrects each choice."""

    def __init__(self, policy: ActorCritic) -> None:
        self._policy = policy
        self._optimiser = torch.optim.AdamW(
            policy.actor.parameters(), weight_decay=0.05, fused=True
        )

    def take(self, rng: np.random.Generator, effort: float, advance: Advance) -> None:
        envs = [DiggerEnv() for _ in range(SIDE_BY_SIDE)]
        seen = np.array([env.reset(seed=training_seed(rng))[0] for env in envs])
        labels: dict[bytes, int] = {}
        carried = []
        for lesson in range(LESSONS):
            for _ in range(max(1, round(effort * STEPS / len(envs)))):
                actions, draws = self._policy.act(seen).tolist(), rng.random(len(envs)).tolist()
                for index, env in enumerate(envs):
                    if (key := seen[index].tobytes()) not in labels:
                        labels[key] = plan(env.game)
                        carried.append(tuple(map(env.game.player.inventory.get, _CARRIED)))
                    action = labels[key] if draws[index] < 0.6**lesson else actions[index]
                    if draws[index] > 1 - BLUNDERS:
                        action = rng.integers(env.action_space.n)
                    seen[index], _, terminated, truncated, _ = env.step(action)
                    if terminated or truncated:
                        seen[index] = env.reset()[0]
            self._inputs = torch.frombuffer(bytearray().join(labels), dtype=torch.uint8)
            self._inputs = self._inputs.view(len(labels), -1)
            self._labels = torch.tensor(list(labels.values()))
            drawn = torch.randint(len(labels), (max(1, round(effort * UPDATES)), BATCH))
            self._study(drawn, 2e-3 * (1 - lesson / LESSONS))
            advance(1 / LESSONS)
        counts = Counter(carried)
        self._rarity = torch.tensor([1 / max(counts[items], 100) for items in carried])

    def revise(self, rate: float) -> None:
        """Go over the lessons with an unusual inventory, as when an arrow has wrecked the table.

        PPO meets those too seldom to remember what to do.
        """
        drawn = torch.multinomial(self._rarity, REVISIONS * BATCH, replacement=True)
        self._study(drawn.view(-1, BATCH), rate)

    def _study(self, batches: torch.Tensor, rate: float) -> None:
        self._optimiser.param_groups[0]["lr"] = rate
        for batch in batches:
            self._optimiser.zero_grad()
            logits = self._policy.actor(self._inputs.index_select(0, batch).float())
            loss = torch.nn.functional.cross_entropy(
                logits, self._labels[batch], label_smoothing=DOUBT
            )
            loss.backward()
            self._optimiser.step()

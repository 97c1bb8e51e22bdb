"""One choice of an agent, as it travels on the `agent_step` topic."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class AgentStep:
    """The record that a question is asked about: what an agent saw, and what it then chose."""

    robot_id: str
    episode_id: str
    step: int
    """Counts the choices of an episode, from 0."""
    policy_id: str
    """Names the policy and its weights, so that no other policy answers for this one."""
    observation: NDArray[np.float32]
    """The observation, flattened to one dimension."""
    action: str
    valid_actions: tuple[str, ...]
    state: str
    """JSON from which the environment is rebuilt. Empty if it cannot be."""

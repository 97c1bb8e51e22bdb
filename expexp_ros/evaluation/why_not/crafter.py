"""Score the Crafter agent against the mean of many rollouts."""

from itertools import islice
from typing import Any

import numpy as np

from expexp_ros.evaluation.why_not.tally import (
    Influence,
    Scores,
    Tally,
    choices_in,
    score_preference,
    score_success,
    signs_of,
)
from expexp_ros.progress import Advance
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.explain import investigate
from expexp_ros.why_not.rollouts.pairs import roll_out

EPISODES = 1000
STATES = 100
QUESTIONS = 3
ROLLOUTS = 64
PAPER_RUNS = 9
FIRST_LUCK = 1_000_000
"""Far from the seeds of the rollouts that answers use."""


def score_digger(
    agent: Agent, paper: Influence, seeds: range, size: float, advance: Advance
) -> Scores:
    """One state from each of many episodes, and some random questions about each."""
    tally, count = Tally(), max(3, round(size * STATES))
    rollouts, tolerance = max(4, round(min(1, size) * ROLLOUTS)), agent.tolerance
    observations, predicted, real = [], [], []
    for seed in seeds[:count]:
        rng = np.random.default_rng(seed)
        start, chosen = random_choice(agent, seed, rng)
        values = agent.predictors.predict(start.observation[None]).values[0]
        returns = sample_returns(agent, start, rollouts)
        observations.append(start.observation)
        predicted.append(values[:, chosen])
        real.append(returns[chosen])
        gaps = (returns[chosen] - returns).sum(2)
        gap, doubt = gaps.mean(1), 2 * gaps.std(1) / np.sqrt(rollouts)
        for method, best in (("", values.sum(0).argmax()), (", ceiling", gap.argmin())):
            tally.add(f"agreement on its paths{method}", abs(gap[best]) <= tolerance)
        others = np.delete(np.arange(len(gap)), chosen)
        for asked in rng.permutation(others)[:QUESTIONS].tolist():
            differs = abs(gap[asked]) > max(tolerance, doubt[asked])
            if differs or abs(gap[asked]) + doubt[asked] <= tolerance:
                findings = investigate(agent, start.observation, start, chosen, [asked])
                score_preference(tally, findings, start, paper, np.sign(gap[asked]) * differs)
        advance(0.9 / count)
    score_success(tally, agent, seeds[: max(4, round(size * EPISODES))], "diamond")
    advance(0.1)
    estimates = {
        "": np.array(predicted),
        ", paper": paper(np.array(observations))[..., 0] * signs_of(agent),
    }
    return (
        tally.scores()
        | _errors(agent, estimates, np.array(real))
        | _against_critic(agent, paper, seeds)
    )


def random_choice(agent: Agent, seed: int, rng: np.random.Generator) -> tuple[Episode, int]:
    """One state of an episode, and the agent's action in it."""
    actions = [chosen for _, chosen in choices_in(agent, seed)]
    return next(islice(choices_in(agent, seed), int(rng.integers(len(actions))), None))


def sample_returns(agent: Agent, start: Episode, count: int) -> np.ndarray:
    """By action, rollout and source. Most actions do nothing, and those share their rollouts."""
    found: dict[tuple, list[np.ndarray]] = {}
    returns, gamma = [], agent.predictors.profile.gamma
    for action, name in enumerate(agent.problem.action_names):
        after: Any = start.copy(0)
        after.step(action)
        # Only `do` can change something that is neither seen nor carried: a creature's health.
        effect = (
            name == "do",
            after.observation.tobytes(),
            *after.env.game.player.inventory.values(),
        )
        if effect not in found:
            episodes = [start.copy(FIRST_LUCK + index) for index in range(count)]
            runs = roll_out(agent, episodes, [[action]] * count)
            found[effect] = [run.returns(gamma) for run in runs]
        returns.append(found[effect])
    return np.array(returns)


def _errors(agent: Agent, estimates: dict[str, np.ndarray], real: np.ndarray) -> Scores:
    """`real` is indexed by state, rollout and source."""
    mean, totals = real.mean(1), real.sum(2)
    total, noise = totals.mean(1), totals.std(1, ddof=1) / np.sqrt(real.shape[1])
    wrong = {method: values.sum(1) - total for method, values in estimates.items()}
    values = {}
    for method, errors in (wrong | {", noise of the reference": noise}).items():
        values[f"RMSE over range{method}"] = _rms(errors) / np.ptp(total)
        values[f"RMSPE{method}"] = _rms(errors / total)
        values[f"median percentage error{method}"] = np.median(np.abs(errors / total))
    for column, name in enumerate(agent.predictors.profile.sources):
        values[f"source {name}: spread"] = mean[:, column].std()
        for method, estimate in estimates.items():
            values[f"source {name}: RMSE{method}"] = _rms(estimate[:, column] - mean[:, column])
    return {name: {"value": float(value), "count": len(real)} for name, value in values.items()}


def _against_critic(agent: Agent, paper: Influence, seeds: range) -> Scores:
    """Section 6.2: the summed predictors against the agent's own critic, averaged over runs."""
    errors: dict[str, list[float]] = {"": [], ", paper": []}
    for seed in seeds[:PAPER_RUNS]:
        steps = [(episode.observation, chosen) for episode, chosen in choices_in(agent, seed)]
        seen, chosen = map(np.array, zip(*steps, strict=True))
        ours = agent.predictors.predict(seen).values.sum(1)[np.arange(len(seen)), chosen]
        for method, total in (("", ours), (", paper", paper(seen)[..., 0] @ signs_of(agent))):
            errors[method].append(_rms(total / agent.values(seen) - 1))
    return {
        f"RMSPE against the critic{method}": {"value": float(np.mean(runs)), "count": len(runs)}
        for method, runs in errors.items()
    }


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))

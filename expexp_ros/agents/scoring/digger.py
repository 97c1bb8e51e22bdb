"""Score the Crafter agent against the mean of many rollouts."""

import numpy as np

from expexp_ros.agents.scoring.tally import (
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
from expexp_ros.why_not.rollouts import roll_out

EPISODES = 1000
STATES = 100
ROLLOUTS = 64
PAPER_RUNS = 9
FIRST_LUCK = 1_000_000
"""Far from the seeds of the rollouts that answers use."""


def score_digger(
    agent: Agent, paper: Influence, seeds: range, size: float, advance: Advance
) -> Scores:
    """One state from each of many episodes, and one random question about each."""
    tally, count = Tally(), max(3, round(size * STATES))
    rollouts, tolerance = max(4, round(min(1, size) * ROLLOUTS)), agent.tolerance
    observations, predicted, real = [], [], []
    for seed in seeds[:count]:
        rng = np.random.default_rng(seed)
        path = [(episode.copy(), chosen) for episode, chosen in choices_in(agent, seed)]
        start, chosen = path[rng.integers(len(path))]
        values = agent.predictors.predict(start.observation[None]).values[0]
        best = int(values.sum(0).argmax())
        asked = int(rng.choice(np.delete(np.arange(values.shape[1]), chosen)))
        returns = {
            action: _returns(agent, start, action, rollouts) for action in {chosen, best, asked}
        }
        observations.append(start.observation)
        predicted.append(values[:, chosen])
        real.append(returns[chosen])
        agreeing = abs((returns[chosen] - returns[best]).sum(1).mean()) <= tolerance
        tally.add("agreement on its paths", agreeing)
        gaps = (returns[chosen] - returns[asked]).sum(1)
        if abs(gaps.mean()) > max(tolerance, 2 * gaps.std() / np.sqrt(rollouts)):
            findings = investigate(agent, start.observation, start, chosen, [asked])
            score_preference(tally, findings, start, paper, np.sign(gaps.mean()))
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


def _returns(agent: Agent, start: Episode, action: int, count: int) -> np.ndarray:
    """By rollout and source."""
    episodes = [start.copy(FIRST_LUCK + index) for index in range(count)]
    runs = roll_out(agent, episodes, [[action]] * count)
    return np.array([run.returns(agent.predictors.profile.gamma) for run in runs])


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

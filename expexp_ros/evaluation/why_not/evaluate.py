"""Score a shipped agent."""

from dataclasses import replace
from pathlib import Path

from expexp_ros.agents.seeds import SCORING_SEEDS
from expexp_ros.errors import require_known
from expexp_ros.evaluation.why_not.crafter import score_crafter
from expexp_ros.evaluation.why_not.grids import score_grid
from expexp_ros.evaluation.why_not.paper import fill_buffer, fit_algorithm_1, fit_critics
from expexp_ros.evaluation.why_not.tally import Scores
from expexp_ros.progress import Advance, ignore
from expexp_ros.why_not.fitting import Budget
from expexp_ros.why_not.registry import SHIPPED, load_agent

PAPER_BUDGET = Budget(1200, rounds=8)
"""For each of the paper's networks."""


def evaluate(
    name: str,
    model: Path | None = None,
    size: float = 1.0,
    advance: Advance = ignore,
    seeds: range = SCORING_SEEDS,
) -> Scores:
    """Train the paper's predictors for the same agent, and score both. `size` scales the work."""
    agent = load_agent(require_known("agent", name, SHIPPED), model)
    budget = replace(PAPER_BUDGET, updates=round(min(1, size) * PAPER_BUDGET.updates))
    if name == "house":
        # A perceptron cannot plan through a house. The shipped nearness heads learn by
        # Algorithm 1's rule and are all but exact, so they give the paper's method its best case.
        return score_grid(agent, agent.predictors.nearness, seeds, size, advance)
    if name == "minigrid":
        table = fill_buffer(agent, size, exploration=0.1)
        paper = fit_algorithm_1(table, len(agent.problem.action_names), budget)
        return score_grid(agent, paper, seeds, size, advance)
    table = fill_buffer(agent, size, exploration=0.0)
    paper = fit_critics(table, agent.predictors.profile.gamma, budget)
    return score_crafter(agent, paper, seeds, size, advance)

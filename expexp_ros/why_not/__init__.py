"""Answers to "why not this instead?" about a reinforcement-learning agent.

Entry points, none of which needs ROS:

- `service.WhyNotService(name)`: `record(step)` each `AgentStep`, `ask(actions)` for an
  `answer.Answer`, `clear()` when time jumps back.
- `expexp_ros.agents.runner.Runner(name)`: `reset`, `step` and `render` any agent.
- `problem.Problem` describes your own environment. `learn.from_policy`, `learn.from_log` and
  `sb3.InfluenceCallback` turn it into an `agent.Agent`, which both of the above accept.
- `plots` draws heat maps and the influence timeline.

`explain` makes an answer: `findings` gathers the evidence, from `rollouts` and from the
`predictors`, and `wording` says it.
"""

"""Agents that can be asked "why not?": the house router, MiniGrid, Crafter and the user's own."""

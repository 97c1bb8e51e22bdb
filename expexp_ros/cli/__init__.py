"""The `expexp-ros` command."""

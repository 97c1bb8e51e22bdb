"""The progress bar of the long commands."""

from collections.abc import Iterator
from contextlib import contextmanager

from expexp_ros.progress import Advance


@contextmanager
def working(title: str) -> Iterator[Advance]:
    """Show a bar that advances by shares of the whole.

    Torch gets one thread, which makes results independent of the number of cores.
    """
    import torch
    from rich.console import Console
    from rich.progress import Progress

    torch.set_num_threads(1)
    with Progress(console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task(title, total=1)
        yield lambda share: progress.advance(bar, share)

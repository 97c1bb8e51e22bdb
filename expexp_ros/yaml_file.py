"""Read a YAML file into a schema, with errors that name the line and the key."""

from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from expexp_ros.errors import ExpexpError

MAX_BYTES = 1_000_000


class Schema(BaseModel):
    """Part of a file. A misspelt key is an error, not a silent default."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


S = TypeVar("S", bound=Schema)


def read_yaml(path: Path, schema: type[S]) -> S:
    """Load and check `path`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ExpexpError(f"{path} is larger than the limit of {MAX_BYTES} bytes.")
        data = path.read_bytes()
        return schema.model_validate(yaml.safe_load(data))
    except OSError as error:
        raise ExpexpError(f"Cannot read {path}: {error.strerror}.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise ExpexpError(f"{path} is not YAML: {' '.join(str(error).split())}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        line = _find_line(yaml.compose(data, yaml.SafeLoader), problem["loc"])
        key = ".".join(map(str, problem["loc"])) or "the file"
        message = problem["msg"].removeprefix("Value error, ")
        raise ExpexpError(f"{path}, line {line}: {key}: {message}") from error


def _find_line(node: yaml.Node | None, keys: tuple[int | str, ...]) -> int:
    """The line of the deepest of `keys` that exists in the document."""
    line = 0
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            children = {name.value: (name, value) for name, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            children = {str(i): (item, item) for i, item in enumerate(node.value)}
        else:
            break
        if str(key) not in children:
            break
        start, node = children[str(key)]
        line = start.start_mark.line
    return line + 1

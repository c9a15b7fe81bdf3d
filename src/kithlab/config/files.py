"""Reading a config file."""

from pathlib import Path
from typing import Any

import yaml

from kithlab.errors import KithlabError


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML lets a repeated key replace the first in silence, which would drop an algorithm."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} appears twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_config(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise KithlabError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise KithlabError(f"{path}{line}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise KithlabError(f"{path}: {error}") from None
    if not isinstance(content, dict):
        raise KithlabError(f"{path}: a config is a mapping that holds `studies`")
    return content

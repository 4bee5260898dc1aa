# GNU Radio has no type stubs, so to mypy every one of its modules but ours is Any.
from typing import Any

def __getattr__(name: str) -> Any: ...

"""A small agent that remembers."""

from byheart.agent.loop import Agent, Answer, Event, StepLimitError
from byheart.agent.models import ContextOverflowError, Model, ModelError, Reply, Usage, load_model

__all__ = [
    "Agent",
    "Answer",
    "ContextOverflowError",
    "Event",
    "Model",
    "ModelError",
    "Reply",
    "StepLimitError",
    "Usage",
    "load_model",
]

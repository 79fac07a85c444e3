"""For graph authors. Everything here also works under bare LangGraph, and imports without Django settings."""

from reviews.steps.approval import Answer, ask
from reviews.steps.branches import Branches
from reviews.steps.interrupt_step import InterruptStep
from reviews.steps.results import INTERRUPT, is_interrupted

__all__ = ["INTERRUPT", "Answer", "Branches", "InterruptStep", "ask", "is_interrupted"]

"""A state whose latest checkpoint is not enough: a delta channel is rebuilt from the writes before it."""

import operator
from typing import Annotated, TypedDict

from langgraph.channels import DeltaChannel
from langgraph.graph import START, StateGraph


class State(TypedDict):
    whole: Annotated[list, operator.add]
    deltas: Annotated[list, DeltaChannel(lambda state, writes: [*state, *(item for each in writes for item in each)])]


def write(state):
    return {"whole": [len(state["whole"])], "deltas": [len(state["deltas"])]}


graph = StateGraph(State).add_sequence([("first", write), ("second", write)]).add_edge(START, "first").compile()

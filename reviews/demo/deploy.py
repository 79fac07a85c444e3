from typing import TypedDict

from langgraph.graph import START, StateGraph

DIFF = """\
--- a/deploy/{service}.yaml
+++ b/deploy/{service}.yaml
@@ -8,6 +8,6 @@
   containers:
     - name: {service}
-      image: {service}:2.13.4
+      image: {service}:{version}
       resources:
-        memory: 512Mi
+        memory: 768Mi
"""


class State(TypedDict, total=False):
    service: str
    version: str
    canary_percent: int
    diff: str
    outcome: str


def build(state: State) -> State:
    diff = DIFF.format(service=state.get("service", "checkout"), version=state.get("version", "2.14.0"))
    return {"canary_percent": state.get("canary_percent", 10), "diff": diff}


def roll_out(state: State) -> State:
    return {"outcome": f"Version {state.get('version', '2.14.0')} now takes {state['canary_percent']}% of the traffic."}


builder = StateGraph(State).add_sequence([build, roll_out]).add_edge(START, "build")
graph = builder.compile(interrupt_before=["roll_out"])
watched = builder.compile(interrupt_after=["roll_out"])

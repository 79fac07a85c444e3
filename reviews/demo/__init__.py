from pathlib import Path

CONFIG = Path(__file__).with_name("langgraph.json")

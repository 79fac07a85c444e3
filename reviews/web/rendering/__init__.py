"""Values from graphs, as HTML for people. Whatever a value holds, it stays text."""

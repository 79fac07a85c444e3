raise RuntimeError("No API key was found")

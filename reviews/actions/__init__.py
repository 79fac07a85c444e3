"""Every write. Each function owns its transaction and names its actor."""

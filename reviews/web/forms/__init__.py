"""Forms built from JSON Schemas, and the answers that they give."""

"""The only code that runs graphs."""

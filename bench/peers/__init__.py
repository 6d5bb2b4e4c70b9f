"""The Python stack that forewarn is measured against, written to be fast."""

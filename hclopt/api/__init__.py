"""The Python API, as docs/python.md describes it. `hclopt/__init__.py` names what is public."""

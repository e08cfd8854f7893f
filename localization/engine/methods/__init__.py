"""The papers' methods, one a file. `registry.py` names them."""

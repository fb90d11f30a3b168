"""Fast, plugin-based neuroevolution. This module and `neurodev.math` are the whole public API."""

import lazy_loader

# The names are in __init__.pyi. Loading them takes a while, and Ctrl-C must be handled by then.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

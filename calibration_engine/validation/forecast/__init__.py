"""The recommended forecast. `recommend.py` is the way in, and `model.py` the outline."""

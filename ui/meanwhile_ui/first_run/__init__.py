"""The guide of the first run. The app gives it its facts, and acts on its signals."""

"""The parts of the window. Each draws a model and holds no history of its own."""

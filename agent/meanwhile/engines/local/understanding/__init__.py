"""Finding the tool that the user's words ask for, with as little help from a model as can be."""

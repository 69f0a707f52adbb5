"""Steps in a series of features: where they lie, and whether they are real."""

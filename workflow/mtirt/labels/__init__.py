"""Label studies. `study` has the stages, and `model` the models."""

"""What runs a stage: the runner, the engines, and checkpoints."""

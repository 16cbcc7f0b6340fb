"""CmdStan, NUTS, and what is computed from any model's draws."""

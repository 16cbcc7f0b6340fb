"""The analyses of Kumano & Nomura (2019)."""

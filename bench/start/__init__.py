"""How soon a new process has its first result. Run it as ./dev bench --only start."""

"""How time and memory grow. Run it as ./dev bench --only scale."""

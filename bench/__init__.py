"""Times qvmap beside its peers. Run it as ./dev bench."""

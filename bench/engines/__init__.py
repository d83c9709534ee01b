"""One module a simulator. Each has a subclass of `bench.engine.Engine`."""

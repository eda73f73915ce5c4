"""The built-in plugins. Each has its own entry point, and uses only the public names of the core."""

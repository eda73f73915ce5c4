"""The built-in plugins. Each has its own entry point, and uses only what a third party's plugin can."""

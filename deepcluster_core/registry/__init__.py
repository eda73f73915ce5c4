"""Finding plugins, and the components and recipes that they register."""

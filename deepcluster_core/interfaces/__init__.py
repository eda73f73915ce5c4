"""What a plugin implements. Importing this package does not import Keras."""

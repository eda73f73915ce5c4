"""The one training engine. Only `backend` knows TensorFlow or JAX, and `startup.load_keras` comes before it."""

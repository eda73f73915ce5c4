"""Where the arithmetic runs. Only `backend` knows TensorFlow or JAX, and `startup.load_keras` comes before it."""

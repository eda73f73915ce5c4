"""A model: building it, predicting with it, saving it, and starting from an earlier one."""

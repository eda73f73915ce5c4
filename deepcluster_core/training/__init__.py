"""The one training engine. Each file calls the next:

candidates -> repeats -> stages -> engine -> epochs -> step -> gradient
"""

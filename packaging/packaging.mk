# The static programs, and the wheel that holds them.

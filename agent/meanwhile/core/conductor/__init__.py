"""The state machine that decides who speaks next. Facts and the time in, commands out."""

"""Learning rules about clips, with the learner that serves images."""

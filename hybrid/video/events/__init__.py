"""Events in long videos: finding them by rule or by model, learning them, and scoring them."""

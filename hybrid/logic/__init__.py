"""Rules, and the bridge to the Prolog that learns, runs, says and compares them."""

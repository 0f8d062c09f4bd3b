"""The rule behind one prediction."""

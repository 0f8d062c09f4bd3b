"""Explaining, auditing and correcting an image classifier."""

"""What `hybrid demo` runs."""

"""From tracks to relation chains, and from chains to the facts that rules test."""

"""Our own recognisers, which name the action of a clip from its chains."""

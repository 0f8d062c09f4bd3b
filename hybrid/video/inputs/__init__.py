"""From files to videos: their forms, tracking in footage, and still frames."""

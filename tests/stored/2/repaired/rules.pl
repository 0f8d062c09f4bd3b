ignore(background, all).

"""What a match is, and how its pairs lead to a conclusion."""

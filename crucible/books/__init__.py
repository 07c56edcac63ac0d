"""Opening books: reading them, keeping them, drawing from them and making them."""

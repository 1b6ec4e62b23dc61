"""Make synthetic media, and measure them."""

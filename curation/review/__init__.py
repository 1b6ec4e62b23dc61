"""Put clips before raters and curators."""

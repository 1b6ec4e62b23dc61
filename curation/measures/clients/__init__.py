"""Put requests to a model, wherever it runs: cached, counted and several at a time."""

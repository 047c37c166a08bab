"""Each recipe states a network, a loss, data and a schedule."""

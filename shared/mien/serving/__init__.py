"""What every service needs: start-up, health, the token, limits, errors and metrics."""

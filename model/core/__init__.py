"""What every layer shares: names, periods, messages, counts, the verdict and the wave."""

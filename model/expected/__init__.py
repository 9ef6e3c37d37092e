"""From cases and populations to series of observed and expected counts."""

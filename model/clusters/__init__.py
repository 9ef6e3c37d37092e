"""Kulldorff's scan statistic. Read `circles`, then `kernels`, then `scan`."""

"""From patients' follow-up and a life table to the sums that the excess hazard model is fitted from."""

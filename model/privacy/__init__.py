"""A public atlas is fitted from bands of counts, so it can reveal no more than those bands."""

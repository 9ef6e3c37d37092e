"""The answer to a cluster inquiry, as one private HTML file that opens offline."""

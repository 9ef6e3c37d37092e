"""The one way from a config to a checked study."""

"""Carts and what goes in them."""

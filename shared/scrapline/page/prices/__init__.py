"""Which amount on a page is the price to pay: one judge, and the scopes that ask it."""

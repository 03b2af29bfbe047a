class Priced:
    """Anything with a price."""

    def price(self) -> int:
        raise NotImplementedError


class Item(Priced):
    def __init__(self, cents: int):
        self.cents = cents

    def price(self) -> int:
        return self.cents

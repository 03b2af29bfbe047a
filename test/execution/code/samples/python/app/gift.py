from core.item import Item
from core.cart import Cart


class Gift(Item):
    def price(self) -> int:
        return 0

    def total(self) -> int:
        return 1

    def __wrap(self) -> None:
        pass

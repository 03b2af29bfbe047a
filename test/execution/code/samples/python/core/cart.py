from typing import Generic, TypeVar, overload

from core.item import Priced

T = TypeVar("T", bound=Priced)


class Cart(Generic[T]):
    def __init__(self):
        self.items: list[T] = []
        self.changes = 0

    @overload
    def add(self, item: T) -> None: ...
    @overload
    def add(self, item: T, amount: int) -> None: ...
    def add(self, item: T, amount: int = 1) -> None:
        self.items.extend([item] * amount)
        self.changes = self.changes + 1

    def total(self) -> int:
        """The sum of all prices, in cents."""
        return sum(item.price() for item in self.items)

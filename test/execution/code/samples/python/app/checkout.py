from app.gift import Gift
from core.cart import Cart
from core.item import Item


def receipt(cart: Cart[Item]) -> str:
    return "🧾🧾 " + str(cart.total())


def buy(item: Item) -> str:
    cart = Cart[Item]()
    cart.add(item)
    cart.add(Gift(0), 2)
    return receipt(cart)

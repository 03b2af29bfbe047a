from app.checkout import buy
from core.item import Item


def buys():
    assert buy(Item(5)) == "🧾🧾 5"


def prices():
    assert Item(5).price() == 5

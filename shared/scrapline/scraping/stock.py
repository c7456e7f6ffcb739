"""Words that say whether something can be bought, in the languages that shops use most."""

import re

_SOLD_OUT = re.compile(
    r"out[ _-]?of[ _-]?stock|sold[ _-]?out|discontinued|\bunavailable|no longer available"
    r"|not (currently |yet )?(available|in stock)|\bno stock|\boos\b"
    r"|ausverkauft|nicht (mehr )?(verfügbar|lieferbar|auf lager|vorrätig)"
    r"|épuisé|rupture de stock|indisponible|(non|plus|pas|no) disponib"
    r"|agotado|sin stock|esaurito|esgotado|indisponível|uitverkocht|niet (op voorraad|leverbaar)"
    r"|niedostępny|slutsåld|нет в наличии|tükendi|売り切れ|在庫切れ|在庫なし|品切れ|缺货|품절",
    re.I,
)
_IN_STOCK = re.compile(
    r"in[ _-]?stock|\bavailable|limitedavailability|onlineonly|instoreonly|pre[ -]?(order|sale)"
    r"|back[ -]?order|madetoorder|only \d+ left|add to (cart|basket|bag|trolley)|buy now"
    r"|auf lager|lieferbar|verfügbar|vorrätig|in den warenkorb|en stock|disponib|disponível"
    r"|ajouter au panier|añadir a(l| la) (carrito|cesta)|aggiungi al carrello|op voorraad"
    r"|in winkelwagen|dostępny|do koszyka|i lager|в наличии"
    r"|в корзину|sepete ekle|在庫あり|カートに入れる",
    re.I,
)


def in_stock(text: str) -> bool | None:
    if _SOLD_OUT.search(text):
        return False
    return True if _IN_STOCK.search(text) else None

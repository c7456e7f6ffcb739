"""Words that say whether something can be bought, in the languages that shops use most."""

import re

_SOLD_OUT = re.compile(
    r"out[ _-]?of[ _-]?stock|sold[ _-]?out|discontinued|\bno stock|^oos$|not in stock"
    r"|ausverkauft|épuisé|rupture de stock|agotado|sin stock|esaurito|esgotado|uitverkocht"
    r"|slutsåld|slut i lager|udsolgt|utsolgt|нет в наличии|не в наличии|tükendi"
    r"|売り切れ|在庫切れ|在庫なし|品切れ|缺货|품절",
    re.I,
)
_UNAVAILABLE = re.compile(r"\bunavailable|indisponi|indisponí|niedostępny|недоступ", re.I)
_BUY = re.compile(
    r"add to (cart|basket|bag|trolley)|buy (it )?now|in den warenkorb|ajouter au panier"
    r"|añadir a(l| la) (carrito|cesta)|aggiungi al carrello|in winkelwagen|do koszyka"
    r"|в корзину|sepete ekle|カートに入れる",
    re.I,
)
_IN_STOCK = re.compile(
    r"in[ _-]?stock|\bavailable|limitedavailability|onlineonly|instoreonly|pre[ -]?(order|sale)"
    r"|back[ -]?order|madetoorder|only \d+ left|auf lager|lieferbar|verfügbar|vorrätig|en stock"
    r"|disponib|disponível|op voorraad|leverbaar|dostępny|i lager|в наличии|在庫あり",
    re.I,
)
# Any of these beside a word for "available" says that it is not, or not yet.
_NOT_NOW = re.compile(
    r"\b(not?|none|false|when|soon|again|notify|from|nicht|bald|wieder|ab|non|pas|plus|bientôt"
    r"|não|próximamente|niet|ej|inte|ikke|nie|не|нет)\b|(?<![\d.,])0(?![\d.,])",
    re.I,
)


def in_stock(text: str) -> bool | None:
    if says_sold_out(text) or _UNAVAILABLE.search(text):
        return False
    # "In stock. Ships from Leeds": only the clause that holds the word can qualify it.
    for clause in re.split(r"[.,;!(](?!\d)| [-–—] ", text):
        if _IN_STOCK.search(clause):
            return not _NOT_NOW.search(clause)
    return True if invites_buying(text) else None


def says_sold_out(text: str) -> bool:
    """In words that only a shop uses. An error page is "unavailable" too."""
    return _SOLD_OUT.search(text) is not None


def invites_buying(text: str) -> bool:
    return _BUY.search(text) is not None

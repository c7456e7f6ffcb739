"""The words for stock that reader 1 knew. None of this is to be improved."""

import re

_SOLD_OUT = re.compile(
    r"(?<!nearly )(?<!almost )(out[ _-]?of[ _-]?stock|sold[ _-]?out)"
    r"|discontinued|\bno stock|^oos$|not in stock"
    r"|ausverkauft|épuisé|rupture de stock|agotado|sin stock|esaurito|esgotado|uitverkocht"
    r"|sin existencias|(fora de|sem) estoque"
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
    r"|disponib|disponível|op voorraad|leverbaar|dostępny|i lager|в наличии|在庫あり"
    r"|(nearly|almost) (sold )?out|low stock|few left|hay existencias|em estoque",
    re.I,
)
# Any of these beside a word for "available" says that it is not, or not yet.
_NOT_NOW = re.compile(
    r"\b(not|no(?! estoque)|none|false|when|soon|again|notify|will be|nicht|bald|wieder|non|pas"
    r"|plus(?! (que|de) \d)|bientôt|não|próximamente|niet|ej|inte|ikke|nie|не|нет)\b"
    r"|(?<![\d.,])0(?![\d.,]| ?%)",
    re.I,
)
_MONTH = (
    r"(jan(uary?|vier)?|f[eé][bv](ruary?|rier)?|m[aä]r(ch|s|z)?|a[pv]r(il)?|ma[yi]|ju(n[ei]?|in)"
    r"|jul[yi]?|juillet|aug(ust)?|août|sep(t|tember|tembre)?|o[ck]t(ober|obre)?"
    r"|nov(ember|embre)?|d[eé][cz](ember|embre)?)\b"
)
_DAY = (
    rf"(\d\d?(st|nd|rd|th|\.)? )?{_MONTH}|\d+[./]\d+[./]|\d{{4}}-"
    r"|(next )?(mon|tues|wednes|thurs|fri|satur|sun)day|next (week|month|year)|tomorrow"
)
_FROM_A_DAY = re.compile(
    r"(back in stock|(in stock|available|lieferbar|verfügbar|disponible):? (from|on|ab|dès le)):?"
    rf" ({_DAY})|\bab ({_DAY}).{{0,20}} (lieferbar|verfügbar)|\b(expected|due) (back )?in stock",
    re.I,
)


def in_stock(text: str) -> bool | None:
    if says_sold_out(text) or _UNAVAILABLE.search(text) or _FROM_A_DAY.search(text):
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

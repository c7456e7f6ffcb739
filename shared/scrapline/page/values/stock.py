"""Words that say whether something can be bought, in the main languages of online shops."""

import re


def _any_of(*by_language: str) -> re.Pattern[str]:
    """For a text in lower case: ignoring case would make these long patterns twice as slow."""
    return re.compile("|".join(by_language))


_SOLD_OUT = _any_of(
    r"(?<!nearly )(?<!almost )(out[ _-]?of[ _-]?stock|sold[ _-]?out)|discontinued|\bno stock|^oos$",
    "not in stock|(?<!fast )ausverkauft|vergriffen|nicht (mehr )?(auf lager|vorrätig)",
    r"(?<!bientôt )(?<!presque )épuisé|rupture de stock|\ben rupture|hors stock",
    "(?<!casi )agotad[oa]|sin (stock|existencias)|fuera de stock|(?<!quasi )esaurit[oa]",
    "esgotad[oa]|(fora de|sem) (estoque|stock)|(?<!bijna )uitverkocht|geen voorraad",
    "slutsåld|slut i lager|tillfälligt slut|udsolgt|utsolgt|tomt på lager|loppuunmyyty",
    r"\b(tuote|varastosta|tilapäisesti) loppu\b|wyprzedan|brak (w magazynie|towaru|na stanie)",
    "vyprodáno|vypredané|elfogyott|készlethiány|stoc epuizat|ra[sz]prodan|välja müüdud|izpārdot"
    "|išparduot|εξαντλ[ηή]|изчерпан",
    "не[т]? в наличии|нет на складе|распродан|закончился|немає в наявності|розпродано",
    "tükendi|stokta yok|stok (habis|kosong)|habis terjual|hết hàng|สินค้าหมด|स्टॉक में नहीं",
    "نفد|نفذت? (الكمية|المخزون|من)|אזל|ناموجود",
    "売り?切れ|在庫切れ|在庫なし|在庫がありません|品切れ|完売|販売終了",
    "缺[货貨]|无货|無貨|售罄|售完|品切|품절|재고 ?없",
)
_UNAVAILABLE = _any_of(
    r"\bunavailable|\b(coming|arriving) soon|\b(notify|e-?mail) me (when|if|once)|waitlist",
    r"(alert|tell|let) me (know )?(when|if|once)|^notify me\W*$|back.in.stock (alert|notif)",
    r"\b(listing|auction|sale|bidding) (has|was) ended|no longer (sold|made|for sale|offered)",
    # At the end only, since "cannot be ordered with other items" denies nothing.
    r"(can(not|'t|’t) (currently )?be (ordered|purchased|bought)( right now| at the moment)?"
    "|not orderable|nicht (mehr )?(bestellbar|erhältlich)|niet (meer )?(te bestellen|verkrijgbaar)"
    "|plus (commercialisé|en vente|vendu)e?|non (acquistabile|ordinabile)|nelze (objednat|koupit)"
    r"|descatalogad[oa]|fuori produzione|wycofany ze sprzedaży|utgått( ur sortimentet)?)\W*$",
    "benachrichtigen?,? (sie )?(mich,? )?(wenn|sobald|bei verf)|(prévenez|avertissez|alertez)-moi",
    "m'(alerter|avertir)|me prévenir|av[ií]s[ae]me|avise-me|avvisami|powiadom (mnie )?o dostęp",
    "сообщить о (поступлении|наличии)|снят с (продажи|производства)|gelince haber ver",
    "再入荷の?(お知らせ|通知|リクエスト)|到货通知|貨到通知|재입고 ?알림",
    "nicht (mehr )?(zur verfügung|an lager)|victime de son succès|more (is |are )?on the way",
    "onbeschikbaar|indisponi|indisponí|niedostępn|nedostupn|недоступ|μη διαθ|غير متو",
    "不可用|暂无|入荷待ち|入荷予定",
)
_BUY = _any_of(
    r"add (\w+ )?to (my |your |the )?(shopping )?(cart|basket|bag|trolley|order)|buy (it )?now",
    "^(buy online|purchase( now)?|pre-?order( now)?|jetzt bestellen|nu kopen|bestel nu|köp nu"
    "|køb nu|kjøp nå|acquista ora|acheter maintenant|kup teraz|hemen al|mua ngay|beli sekarang"
    "|заказать|купить (сейчас|в (1|один) клик)|(pirkt|osta) (tagad|kohe))!?$",
    "in den (warenkorb|einkaufswagen)|zum warenkorb hinzufügen|jetzt kaufen|ajouter au panier",
    "(añadir|agregar) a(l| la) (carrito|cesta|bolsa|carro)|comprar ahora",
    "aggiungi al carrello|adicionar (ao|à) (carrinho|cesto|sacola)|comprar agora",
    "(in|aan) (de |het )?winkel(wagen|mand)|lägg (till )?i (varu|kund)|læg i (indkøbs)?kurv",
    "legg (til )?i handle|lisää (ostos)?koriin|do koszyka|do košíku|do košíka|kosárba",
    "adaug[ăa] [îi]n co[șşs]|dodaj u (košaricu|korpu)|στο καλάθι|в корзину|в кошик",
    "до кошика|в количката|sepete ekle|(tambah ke|masukkan) keranjang|thêm vào giỏ|ใส่ตะกร้า",
    "[أا]ضف (إلى |الى |ل)[ال]*سلة|הוס(ף|פה) לסל|افزودن به سبد",
    "カートに(入れる|追加)|加入购物车|加入購物車|立即购买|立即購買|장바구니 ?(에 )?담기|구매하기"
    "|바로 ?구매$",
    "ostukorvi|ielikt grozā|pievienot grozam|į krepšelį|v košarico|u korpu|u košaricu",
    # These say so only alone, on a button.
    "^(buy|order now|kaufen|bestellen|acheter|commander|comprar|compra|acquista|kopen|köp|køb|kjøp"
    "|osta|kup(i|ić| teraz)?|koupit|kúpiť|pirkt|pirkti|cumpără|купи(ть|ти)?|satın al|beli)!?$",
)
_IN_STOCK = _any_of(
    r"in[ _-]?stock|\bavailable|limitedavailability|onlineonly|instoreonly|pre[ -]?(order|sale)",
    r"back[ -]?order|madetoorder|only \d+ left|(nearly|almost) (sold )?out|low stock|few left",
    "auf lager|lieferbar|verfügbar|vorrätig|lagernd|versandfertig|fast ausverkauft",
    "en stock|disponib|(bientôt|presque) épuisé|hay existencias|casi agotad|quasi esaurit",
    "disponível|em (estoque|stock)|op voorraad|leverbaar|beschikbaar|bijna uitverkocht",
    r"\bi lager|på lager|varastossa|saatavilla|dostępn[yae]|w magazynie|na stanie",
    "skladem|na sklade|raktáron|készleten|[îi]n stoc|dostupn[oéý]|na zalihi|na zalogi|\\blaos\\b"
    "|noliktavā|sandėlyje|διαθέσιμο|σε απόθεμα",
    "в наличии|на складе|в наявності|в наличност|stokta|tersedia|còn hàng|มีสินค้า|स्टॉक में",
    "متوفر|במלאי|موجود|在庫あり|在庫有り|残り\\d+点|有[货貨]|现货|現貨|有庫存|재고 ?있",
)
# Any of these before a word for "available" says that it is not.
_NOT = _any_of(
    r"\b(not|no(?! estoque)|none|zero|never|sin|sem|nema|ni|nav|nėra|pole|няма|δεν|không|belum|ليس"
    r"|אין|nicht|kein\w*|non|pas|plus(?! (que|de) \d)|não|niet|geen|ej)\b",
    r"\b(inte|ikke|ei|nie|není|nincs|nem|nu(?= (este|mai|e)\b)|nije|не|нет|tidak|לא)\b|n't\b|ไม่"
    r"|[没沒]有?$",
)
# And any of these, on either side, that it is not yet, or that there is none.
_NOT_NOW = _any_of(
    r"\b(when|soon|notify|will be|bald|demnächst|in kürze|wenn|sobald|bientôt(?! épuisé)",
    r"prochainement|próximamente|pronto|presto|prossimamente|a breve|em breve|binnenkort|snart",
    r"wkrótce|brzy|hamarosan|în curând|скоро|yakında|değil|kalmadı|otsas)\b",
    r"[:=] ?(no|none|false|nein|non|nee|нет|aucune?|terminato)\W*$",
    r"(?<![\d.,$€£])0(?![\d.,]| ?[%$€£]|[-–]\d)",
)
_MONTH = (
    r"(jan(uary?|vier)?|f[eé][bv](ruary?|rier)?|m[aä]r(ch|s|z)?|a[pv]r(il)?|ma[yi]|ju(n[ei]?|in)"
    r"|jul[yi]?|juillet|aug(ust)?|août|sep(t|tember|tembre)?|o[ck]t(ober|obre)?"
    r"|nov(ember|embre)?|d[eé][cz](ember|embre)?)\b"
)
_DAY = (
    rf"(\d\d?(st|nd|rd|th|\.)? (de )?)?{_MONTH}|\d+[./]\d+[./]|\d{{4}}-"
    r"|(next )?(mon|tues|wednes|thurs|fri|satur|sun)day|next (week|month|year)|tomorrow"
)
_FROM_A_DAY = _any_of(
    r"(back in stock|(in stock|available|lieferbar|verfügbar|disponib\w+|leverbaar):? "
    rf"(from|on|ab|dès le|[àa] partir d[ue]l?|dal|vanaf)):? ({_DAY})",
    rf"\bab ({_DAY}).{{0,20}} (lieferbar|verfügbar)|\b(expected|due) (back )?in stock",
)
# What follows one of these is about something else, as in "In stock with no delivery fee".
_CLAUSE_END = _any_of(
    r"[.,;!(](?!\d)| [-–—|] ",
    r" (with|and|for|but|mit|und|aber|avec|et|mais|con|y|pero|com|met|og|och|и) ",
)


def in_stock(text: str) -> bool | None:
    text = _lower(text)
    if says_sold_out(text) or _UNAVAILABLE.search(text) or _FROM_A_DAY.search(text):
        return False
    for clause in _clauses(text):
        if found := _IN_STOCK.search(clause):
            return not (_NOT.search(clause[: found.start()]) or _NOT_NOW.search(clause))
    return True if invites_buying(text) else None


def says_sold_out(text: str) -> bool:
    """In words that only a shop uses. An error page is "unavailable" too."""
    return _SOLD_OUT.search(_lower(text)) is not None


def invites_buying(text: str) -> bool:
    return _BUY.search(_lower(text)) is not None


def _clauses(text: str) -> list[str]:
    return _CLAUSE_END.sub("\n", text).splitlines()


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()

"""The vocabularies by which a page is understood, each kept once, by meaning and language.

A "label" is what a page writes beside a value. A "hint" is the words of an element's class, id
and the like, as `hint_of` gives them.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

# Labels of a price that no longer applies. Each also names one in a hint, where the word for
# "price" may be left out: "old price" covers the label "Old price:" and the class `item--old`.
FORMER_PRICE = (
    *("was", "were", "before", "previously", "formerly", "originally", "yesterday"),  # English
    *("rrp", "msrp", "compare at", "compare price", "old price", "older price", "former price"),
    *("previous price", "prev price", "original price", "orig price"),
    *("uvp", "statt", "vorher", "bisher", "alter preis", "ursprünglicher preis"),  # German
    *("avant", "au lieu de", "ancien prix", "prix initial"),  # French
    *("antes", "precio original", "precio anterior"),  # Spanish and Portuguese
    *("prima", "invece di", "anziché"),  # Italian
    *("adviesprijs", "før", "eski fiyat", "было"),  # Dutch, Danish, Turkish and Russian
    *("原價", "原价", "定価", "通常価格", "정가"),  # Chinese, Japanese and Korean
)
# Labels that many shops put on their only price. They mark a former one only beside a lower one.
LIST_PRICE = (
    *("list", "retail", "regular", "reg", "normal", "usual", "mrp", "m.r.p"),  # English
    *("ord pris", "ordinarie pris"),  # Swedish
)
# Labels of the price that has replaced the one before it: "£80, now £50".
REDUCED_TO = "now|jetzt|nur|por|ahora|maintenant|ora|voor|nu|nå|teraz|стало"

# Labels of a saving or a fee.
SAVING = "sav(e|ings?)|spar(en)?|économisez|ahorr[ao]s?|risparmi|экономия"
SHIPPING = "shipping|delivery|postage|versand|livraison|envío|spedizione|frete|доставка"
INSTALMENT = "instal+ments?|payments?|months?|cuotas"
SECOND_HAND = "used|refurbished|open.box|pre-owned|gebraucht|d'occasion"
TAX = "vat|tax|gst|mwst|iva|tva|btw|moms|dph|ндс"
WITHOUT_TAX = rf"(ex|excl?|exkl|excluding|without|before|zzgl|ohne|hors|sin|bez|без)\b\.? ?({TAX})"

# Hints of an amount.
PRICE = re.compile("price|prix|preis|preci|prezz|prijs|preco|pris|cena|fiyat|harga|money")
CURRENT_HINT = (
    "current|now|live|sales?|special|final|actual|our|new|offer|sell|selling|reduced|discounted"
)
STRUCK_HINT = "strike[a-z]*|struck|crossed|line ?through|barre"
SIDE_HINT = (
    "save|savings?|shipping|delivery|freight|instal+ments?|monthly|month|financ[a-z]+|credit|unit"
    "|per|ppu|fee|deposit|points|bonus|coupon|warranty|protection|tiers?|member|filter|subtotal"
)
WITHOUT_TAX_HINT = "(?<!including )(?<!incl )(?<!inc )(?:tax|vat)|excl|excluding|ex|net|netto"

# Hints of the parts of a page that are not its own content.
OTHERS_HINT = (
    "related|recommend[a-z]*|similar|up ?sells?|cross ?sells?|also|recently|suggest[a-z]*|sponsored"
)
OTHER_PRODUCTS_HINT = "recs|reco|accessor[a-z]*|bestsellers?|together"
OTHER_STORIES_HINT = (
    "popular|trending|promo|outbrain|taboola|recirc[a-z]*|most (read|viewed)|(read|up) next"
    "|more (stories|from|news|posts|articles)"
)
DISCUSSION_HINT = (
    "comments?|commentlist|responses|replies|disqus|reviews|testimonials?|faqs?"
    "|share|sharing|social|kommentare|commentaires|comentarios"
)

# Headings of those parts.
NEARBY_HEADING = (
    r"(results?|listings?|jobs|homes) (nearby|near you|outside|from nearby|matching fewer)"
    "|(nearby|similar) (results|listings|homes|jobs)"
    "|(weitere|mehr) (anzeigen|ergebnisse) ((in|aus) der um|in anderen orten)"  # German
)
OTHERS_HEADING = (
    r"(related|similar|recommended)\b|you (may|might)|(customers|people|others) .*also"  # English
    "|also (like|bought|viewed)|(frequently )?bought together|we recommend|recently viewed"
    "|more (from|stories|news|like)|read (next|more)|see also|most (read|popular)"
    f"|{NEARBY_HEADING}"
    "|ähnliche|das könnte"  # German
    "|à lire aussi|vous aimerez|(articles|produits) similaires"  # French
    "|te puede interesar|.*relacionad[oa]s$"  # Spanish and Portuguese
    "|похожие|читайте также"  # Russian
)
DISCUSSION_HEADING = (
    "(responses|thoughts) (to|on)|leave a (reply|comment)"
    "|(comments?|responses?|replies|reviews|kommentare|antworten|reacties|commenti|commentaires"
    r"|comentarios|комментари\w+)\W*\d*\W*$"
)

# Tags whose text is never shown, and form controls, whose text is not the page's content.
NOT_SHOWN = frozenset("script style template noscript head title svg iframe datalist".split())
CONTROLS = frozenset({"select", "textarea"})

# A number as a page writes it: 1,299.00, 1 299,00, or "119. 95" from two elements.
FIGURE = re.compile(r"\d(?:[\d.,'’]|[ ](?=\d{3}(?!\d))|(?<=[.,]) (?=\d\d(?![\d.,])))*(?<=\d)")

_NAMING_ATTRIBUTES = "id itemprop data-testid data-test data-qa data-label data-price-type".split()
# From here on, a class says what its element has or lacks, and not what it is: `price--no-compare`.
_OF_SOMETHING_ELSE = re.compile(
    r"(^|[-_])((has|with|without(?![-_]?[tT]ax|[-_]?[vV]at)|no|not)[-_A-Z]|(tag|category)[-_]|is[-_](?![a-z]+$))|[\[:]"
)


def words(*patterns: str) -> re.Pattern[str]:
    """A pattern that matches whole words in a hint."""
    return re.compile(rf"(?<![a-z])(?:{'|'.join(patterns)})(?![a-z])")


# The parts of a page that are not its own content, by their role, their hint or their heading.
FURNITURE_ROLES = frozenset(
    "navigation banner contentinfo complementary menu menubar dialog alertdialog search".split()
)
FURNITURE = words(
    "nav|navbar|navigation|(mega|main|sub)? ?menu|footer|side ?bar|breadcrumbs?|consent|dialog"
    "|cookie[a-z]*|gdpr|modal|popup|drawer|mini ?cart|off ?canvas|dropdown|facets?|filters?"
    "|refinements?|masthead|(site|global|main) header|newsletter|pagination|pager"
)
NEVER_CONTENT = words("footer|cookie[a-z]*|consent|modal|popup|drawer|newsletter|nav|menu")
BESIDE = words(OTHERS_HINT, OTHER_STORIES_HINT, DISCUSSION_HINT)
INTRODUCES_OTHERS = re.compile(rf"\W*(\d+ )?({OTHERS_HEADING}|{DISCUSSION_HEADING})", re.I)
ADVERT = words("sponsored|promoted|ads?|advert[a-z]*|adsbygoogle|ad ?(slot|unit)|werbung|anzeige")
SPONSORED_LABEL = (
    "sponsored(?: (?:link|post|result|product|listing|content))?|advertisement"
    "|gesponsert|sponsorisée?|patrocinado|sponsorizzato|gesponsord|sponsorowane|sponsrad|スポンサー"
)
# These may also be a status, a trade or a country's code.
ADVERT_LABEL = (
    f"{SPONSORED_LABEL}|promoted|ad|werbung|publicité|publicidad|реклама"  # European
    "|広告|广告|廣告|광고"
)


def words_of(names: str) -> str:
    """`oldPrice item_2` gives "old price item 2"."""
    spaced = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", names).lower()
    return " ".join(spaced.replace("price", " price ").split())


def word_set(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def hint_of(attributes: Mapping[str, str | None], tag: str = "") -> str:
    """The words that say what an element is. A custom tag counts as a class."""
    names = [attributes[name] or "" for name in _NAMING_ATTRIBUTES if name in attributes]
    return _hint(attributes.get("class") or "", " ".join([*names, tag] if "-" in tag else names))


@lru_cache(maxsize=4096)
def _hint(classes: str, other_names: str) -> str:
    return words_of(" ".join([*map(_own_part, classes.split()), other_names]))


def _own_part(name: str) -> str:
    if not (qualifier := _OF_SOMETHING_ELSE.search(name)):
        return name
    # `price-with-tax` is still a price, but `menu-with-content` may be around the whole page.
    return name[: qualifier.start()] if PRICE.search(name, 0, qualifier.start()) else ""


def as_label(labels: Iterable[str]) -> re.Pattern[str]:
    """A pattern that matches a text which ends in one of the labels, such as "Retail price:"."""
    # Scripts that put no space between words need no boundary before the label.
    each = (r"\b" * (ord(label[0]) < 0x800) + re.escape(label) for label in labels)
    spelled = "|".join(each).replace(r"\ ", r"\.? ")
    return re.compile(rf"(?:{spelled})\.?( price)?( wa[sr])?\W*$", re.I)


def as_hint(labels: Iterable[str]) -> str:
    """A pattern for the labels as a hint spells them, where the word for "price" is optional."""
    kept = ([w for w in words_of(label).split() if not PRICE.fullmatch(w)] for label in labels)
    return "|".join(" ?".join(label) for label in kept if label)

import codecs
import gzip
import random
import zlib
from contextlib import suppress

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapline.codings import decompress
from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import encode
from scrapline.page.documents.charsets import decode
from scrapline.page.values import prices
from scrapline.page.values.convert import convert
from scrapline.page.values.numbers import AmbiguousError, UnreadableError


@pytest.mark.parametrize(
    ("text", "locale", "amount", "currency"),
    [
        ("₹ 2,349", None, "2349", "INR"),
        ("₹1,23,456.50", None, "123456.50", "INR"),
        ("2.349,50 €", None, "2349.50", "EUR"),
        ("2 349,50 €", None, "2349.50", "EUR"),
        ("2\u202f349,50\xa0€", None, "2349.50", "EUR"),
        ("CHF 2’349.50", None, "2349.50", "CHF"),
        ("-$5.00", None, "-5.00", "USD"),
        ("$-5.00", None, "-5.00", "USD"),
        ("−5,00 €", None, "-5.00", "EUR"),
        ("Price - $5.00", None, "5.00", "USD"),
        ("1.799 €", None, "1799", "EUR"),
        ("1,799 €", "de-DE", "1.799", "EUR"),
        ("$12", "en-CA", "12", "CAD"),
        ("129 kr", "sv", "129", "SEK"),
        ("129,- kr", None, "129", None),
        ("19€99", None, "19.99", "EUR"),
        ("Pack of 2: £8.50 (20% off)", None, "8.50", "GBP"),
        ("١٢٣٫٥٠", None, "123.50", None),
        ("Free", None, "0", None),
        ("£2.5 million", None, "2500000", "GBP"),
        ("$1.2m", None, "1200000", "USD"),
        ("$1.2B", None, "1200000000", "USD"),
        ("$1.5T", None, "1500000000000", "USD"),
        ("£45-55k", None, "45000", "GBP"),
        ("£500 to £2k", None, "500", "GBP"),
        ("1万2000円", None, "12000", "JPY"),
        ("50p", None, "0.50", "GBP"),
        ("–$5.00", None, "-5.00", "USD"),
    ],
)
def test_money(text, locale, amount, currency):
    assert convert(text, "money", locale) == {"amount": amount, "currency": currency}


@pytest.mark.parametrize(
    ("text", "kind", "locale", "value"),
    [
        ("1,240 bags", "int", None, 1240),
        ("0.125", "number", None, 0.125),
        ("1.234", "number", "en", 1.234),
        ("1.234", "number", "de", 1234),
        ("-3 °C", "int", None, -3),
        ("SKU-123", "int", None, 123),
        ("In stock", "bool", None, True),
        ("Currently unavailable", "bool", None, False),
        ("No", "bool", None, False),
        ("0 in stock", "bool", None, False),
        ("10 in stock. Ships from Leeds", "bool", None, True),
        ("Notify me when available", "bool", None, False),
        ("Non più disponibile", "bool", None, False),
        ("Plus que 3 en stock", "bool", None, True),
        ("N'est plus disponible", "bool", None, False),
        ("Sofort ab Lager lieferbar", "bool", None, True),
        ("Ab 12. März lieferbar", "bool", None, False),
        ("Available from 3 sellers", "bool", None, True),
        ("Available from 4 March", "bool", None, False),
        ("In stock for delivery on 4 March", "bool", None, True),
        ("Back in stock!", "bool", None, True),
        ("Back in stock 12 March", "bool", None, False),
        ("Will be in stock on the 4th", "bool", None, False),
        ("Disponível no estoque", "bool", None, True),
        ("Back in stock today!", "bool", None, True),
        ("In stock on Marketplace", "bool", None, True),
        ("Available on next day delivery", "bool", None, True),
        ("Expected in stock 12 March", "bool", None, False),
        ("Nearly sold out - only 2 left", "bool", None, True),
        ("In stock with 0% finance", "bool", None, True),
        ("Flat 4B", "int", None, 4),
        ("March 4, 2027, 7:30 - 9:00 PM", "date", None, "2027-03-04T19:30:00"),
        ("March 4, 2027 11-1pm", "date", None, "2027-03-04T11:00:00"),
        ("Sin existencias", "bool", None, False),
        ("4 Mar 2027 10:00 PM", "date", None, "2027-03-04T22:00:00"),
        ("2027-03-04 02:30 PM", "date", None, "2027-03-04T14:30:00"),
        ("2027-03-04 at 9:30", "date", None, "2027-03-04T09:30:00"),
        ("4 mars 2027 à 14h", "date", "fr", "2027-03-04T14:00:00"),
        ("March 4,2027", "date", None, "2027-03-04"),
        (1804152600, "date", None, "2027-03-04T09:30:00+00:00"),
        (1804152600123, "date", None, "2027-03-04T09:30:00+00:00"),
        ("1.2k", "int", None, 1200),
        ("5 kg", "int", None, 5),
        ("4 March 2027 5pm", "date", None, "2027-03-04T17:00:00"),
        ("1er août 2027 à 14h30", "date", "fr", "2027-08-01T14:30:00"),
        ("2027-03-04", "date", "de", "2027-03-04"),
        ("04.03.2027", "date", "de", "2027-03-04"),
        ("03/04/2027", "date", "en-US", "2027-03-04"),
        ("03/04/2027", "date", "en-GB", "2027-04-03"),
        ("Due 25/03/2027 at 5:30 pm", "date", None, "2027-03-25T17:30:00"),
        ("4. März 2027", "date", "de", "2027-03-04"),
        ("Posted March 4th, 2027", "date", None, "2027-03-04"),
        ("2027年3月4日", "date", None, "2027-03-04"),
        ("2027-03-04T09:30:00Z", "date", None, "2027-03-04T09:30:00+00:00"),
        ("Thu, 04 Mar 2027 09:30:00 GMT", "date", None, "2027-03-04T09:30:00+00:00"),
    ],
)
def test_values(text, kind, locale, value):
    assert convert(text, kind, locale) == value


def test_a_point_is_a_decimal_mark_in_structured_data():
    assert convert("45.000", "number", "de", machine=True) == 45


@pytest.mark.parametrize(
    ("text", "kind", "locale", "cure"),
    [
        ("03/04/2027", "date", None, "locale"),
        ("03/04/2027", "date", "en", "locale"),
        ("1 - 5 March 2027", "date", None, "regex"),
        ("1½", "number", None, "text"),
        ("3 of 10", "int", None, "regex"),
        ("2.5", "int", None, "type: number"),
    ],
)
def test_what_could_be_read_two_ways_is_an_error(text, kind, locale, cure):
    with pytest.raises(AmbiguousError, match=cure):
        convert(text, kind, locale)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("yesterday", "date"),
        ("31.02.2027", "date"),
        ("1.2.3", "number"),
        ("Free shipping", "money"),
        ("maybe", "bool"),
    ],
)
def test_what_is_not_a_value_is_an_error(text, kind):
    with pytest.raises(UnreadableError):
        convert(text, kind, None)


FIGURES = st.lists(
    st.sampled_from([*"0123456789.,-/:' €$%eT", "2027", "March", "000", "٣", "²"]), max_size=14
).map("".join)


@given(
    st.one_of(st.text(), FIGURES), st.sampled_from([None, "de", "en-US", "xx", "ar"]), st.booleans()
)
def test_any_text_gives_a_value_or_a_named_error(text, locale, machine):
    for kind in ("money", "number", "int", "date", "bool"):
        with suppress(UnreadableError):
            assert "NaN" not in encode(convert(text, kind, locale, machine=machine)).replace(
                text, ""
            )


@pytest.mark.parametrize(
    ("body", "header", "text"),
    [
        ('<meta charset="Shift_JIS">価格①'.encode("cp932"), "text/html", "価格①"),
        ("Żółć 5 €".encode("cp1250"), "text/html; charset=windows-1250", "Żółć 5 €"),
        ("Żółć".encode(), "text/html", "Żółć"),
        (b"caf\xe9 \x80", "text/html; charset=latin1", "café €"),
        (codecs.BOM_UTF16_LE + "Żółć".encode("utf-16-le"), "text/html; charset=utf-8", "Żółć"),
        (b'<!-- <meta charset="koi8-r"> -->caf\xe9', "", "café"),
        (b"<?xml version='1.0' encoding='iso-8859-2'?>\xaf", "text/xml", "Ż"),
        (b"caf\xe9<meta", "", "café<meta"),
    ],
)
def test_decoding(body, header, text):
    assert decode(body, header).endswith(text)


MARKUP = st.lists(
    st.sampled_from(
        [
            b"<meta",
            b" charset",
            b"=",
            b'"',
            b"'",
            b">",
            b"<!--",
            b"-->",
            b"utf-16",
            b"gbk",
            b"\xff",
            b"<",
            b"/",
            b"x-user-defined",
        ]
    ),
    max_size=12,
).map(b"".join)


@given(st.one_of(st.binary(), MARKUP), st.text(max_size=12))
def test_any_bytes_decode_to_text(body, charset):
    assert isinstance(decode(body, f"text/html; charset={charset}"), str)


@given(st.binary(min_size=1), st.integers(0, 40))
def test_a_compressed_body_is_whole_or_a_named_error(plain, cut):
    packed = {
        "gzip": gzip.compress(plain),
        "br": brotli.compress(plain),
        "deflate": zlib.compress(plain),
    }
    for coding, body in packed.items():
        assert decompress(body, coding) == plain
        if 0 < cut < len(body):
            with pytest.raises(ScrapeError, match="cut short"):
                decompress(body[:cut], coding)
        with suppress(ScrapeError):
            decompress(plain, coding)


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("Was $90.00 Now $55.00", "55.00", "USD"),
        ("$90.00 now $55.00", "55.00", "USD"),
        ("$55.00 (was $90.00)", "55.00", "USD"),
        ("Regular price $90.00 Sale price $55.00", "55.00", "USD"),
        ("statt 90,00 € 55,00 €", "55.00", "EUR"),
        ("Save $35 $55", "55", "USD"),
        ("$2.30/kg $11.50", "11.50", "USD"),
        ("Was $90.00", "90.00", "USD"),
        ("$55.00, or only $5.00/month", "55.00", "USD"),
        ("Van €90,00 voor €55,00", "55.00", "EUR"),
        ("Alter Preis: 90,00 € Neuer Preis: 55,00 €", "55.00", "EUR"),
        ("$12⁹⁹", "12.99", "USD"),
        ("KWD 1.250", "1.250", "KWD"),
        ("27 , 45 €", "27.45", "EUR"),
        ("27 45 €", "27.45", "EUR"),
        ("$ 1,299 99", "1299.99", "USD"),
        ("$19 .99", "19.99", "USD"),
        ("1 . 299 , 00 €", "1299.00", "EUR"),
        ("$19 20 left", "19", "USD"),
        ("GEL PEN £4.99", "4.99", "GBP"),
        ("TOP $5", "5", "USD"),
        ("$5 CAD", "5", "CAD"),
        ("CHF 12 GEL", "12", "CHF"),
        ("MUR 1,200", "1200", "MUR"),
        ("3,980万円", "39800000", "JPY"),
        ("1億2,000万円", "120000000", "JPY"),
        ("3억 2,000만원", "320000000", "KRW"),
        ("₹1.05 Cr", "10500000", "INR"),
        ("45 k€", "45000", "EUR"),
        ("5,2 млн ₽", "5200000", "RUB"),
        ("€20.00 (approx. $22.14)", "20.00", "EUR"),
        ("ALL SIZES 20", "20", None),
    ],
)
def test_the_price_to_pay_and_its_currency(text, amount, currency):
    assert convert(text, "money", None) == {"amount": amount, "currency": currency}


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("In stock with no delivery fee", "Not currently in stock"),
        ("Available, no minimum order", "Coming soon"),
        ("Sofort verfügbar", "Demnächst verfügbar"),
        ("Bientôt épuisé", "Prochainement disponible"),
        ("Disponible", "No disponible"),
        ("In stock, but cannot be ordered with other items", "This item cannot be ordered."),
        ("Lieferbar, nicht bestellbar per Nachnahme", "Derzeit nicht bestellbar"),
        ("En stock", "Ce produit n'est plus commercialisé"),
        ("Hay existencias", "Descatalogado"),
        ("Disponibile", "Presto disponibile"),
        ("Op voorraad", "Binnenkort leverbaar"),
        ("Produkt dostępny", "Brak w magazynie"),
        ("Skladem", "Není skladem"),
        ("På lager", "Ikke på lager"),
        ("Varastossa", "Ei varastossa"),
        ("Raktáron", "Nincs raktáron"),
        ("În stoc", "Nu este în stoc"),
        ("Stokta var", "Stokta yok"),
        ("Є в наявності", "Немає в наявності"),
        ("Άμεσα διαθέσιμο", "Μη διαθέσιμο"),
        ("متوفر", "غير متوفر"),
        ("有货", "没有货"),
        ("Wieder auf Lager", "None in stock"),
        ("Lieferbar in 0-2 Tagen", "Δεν είναι διαθέσιμο"),
        ("재고 있음", "재고 없음"),
    ],
)
def test_stock_in_the_languages_of_shops(yes, no):
    assert (convert(yes, "bool", None), convert(no, "bool", None)) == (True, False)


@pytest.mark.parametrize(
    ("text", "locale", "value"),
    [
        ("5 March 2027 10:00 +09:00", None, "2027-03-05T10:00:00+09:00"),
        ("March 5, 2027 3:00 pm GMT-5", None, "2027-03-05T15:00:00-05:00"),
        ("5 March 2027 10:00 JST", None, "2027-03-05T10:00:00+09:00"),
        ("5 March 2027 10:00 UTC", None, "2027-03-05T10:00:00+00:00"),
        ("5 March 2027 10:00-12:00", None, "2027-03-05T10:00:00"),
        ("2027-03-05 10:00-12:00", None, "2027-03-05T10:00:00"),
        ("2027-03-05T10:00-05:00", None, "2027-03-05T10:00:00-05:00"),
        ("2027年3月5日 午後3時30分", None, "2027-03-05T15:30:00"),
        ("2027年3月5日 下午3:30", None, "2027-03-05T15:30:00"),
        ("2027. 3. 5. 오후 3:30", None, "2027-03-05T15:30:00"),
        ("5 de marzo de 2027, 3:30 p. m.", "es", "2027-03-05T15:30:00"),
        ("5 mars 2027 à 15 h 30", "fr", "2027-03-05T15:30:00"),
        ("5.3.2027 klo 15.30", "fi", "2027-03-05T15:30:00"),
        ("5/3/2027 3:30 μ.μ.", "el", "2027-03-05T15:30:00"),
        ("14 October 1415", None, "1415-10-14"),
    ],
)
def test_times_of_day_and_offsets(text, locale, value):
    assert convert(text, "date", locale) == value


@pytest.mark.parametrize(
    ("text", "kind", "locale"),
    [
        ("۱۴۰۵/۱۰/۰۴", "date", "fa-IR"),
        ("1448/07/15", "date", None),
        ("05/03/2570", "date", "th"),
        ("令和9年3月5日", "date", "ja"),
        (",99 €", "money", None),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(text, kind, locale):
    with pytest.raises(AmbiguousError):
        convert(text, kind, locale)


def test_the_short_way_for_plain_prices_agrees_with_every_rule():
    dice = random.Random(1)
    for _ in range(3000):
        amount = str(dice.randrange(10 ** dice.randint(1, 9))).zfill(dice.randint(1, 3))
        amount += dice.choice(["", f"{dice.choice('.,')}{dice.randrange(100):02}"])
        text = dice.choice(["", " "]).join(dice.sample([amount, dice.choice("€£$")], 2))
        locale, machine = dice.choice([None, "de", "en-CA", "ar-EG"]), dice.random() < 0.5
        short = prices.current_prices(text, locale, machine=machine)
        long = prices._by_every_rule(text, locale, machine=machine)
        assert [one.to_json() for one in short] == [one.to_json() for one in long], text

import pytest

from scrapline.domain.errors import ScrapeError
from scrapline.page.documents.depth import refuse_deep_nesting

MANY = 30_000


@pytest.mark.parametrize(
    "markup",
    [
        *(unit * MANY for unit in ("<nav>", "<x-y>", "<B>", "<div/>", "<li><dd>", "<table><td>")),
        "<span><div></span>" * MANY,
        "</nav>" * MANY + "<nav>" * MANY,
        "<nav>" * MANY + "</nav>" * MANY,
        "<nav><!--</nav>-->" * MANY,
    ],
    ids=lambda markup: markup[:18],
)
def test_any_tag_that_nests_too_deeply_is_refused(markup):
    with pytest.raises(ScrapeError, match="unclosed tags") as refusal:
        refuse_deep_nesting(markup)
    assert refusal.value.code == "too_large"


@pytest.mark.parametrize(
    "markup",
    [
        *(unit * MANY for unit in ("<li><b>x", "<p>x<br>", "<dt>a<dd>b", "<a href=x>y")),
        "<table>" + "<tr><td><font>a<td><span>b" * MANY,
        "<div><span>x</div>" * MANY,
        "<svg>" + "<path d='M0'/>" * MANY,
        "<script>" + "i<n;" * MANY + "</script>",
    ],
    ids=lambda markup: markup[:18],
)
def test_sloppy_markup_that_a_browser_closes_is_not(markup):
    assert refuse_deep_nesting(markup) is None

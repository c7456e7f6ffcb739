"""Tables and feeds, for `try URL` to look at."""

from tests.support.site import Reply


def table(rows, head=("Ref", "Name", "State")):
    cells = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><tr>{''.join(f'<th>{name}</th>' for name in head)}</tr>{cells}</table>"


def rss(*entries, built="Fri, 01 Jan 2027 10:00:00 GMT", after=""):
    items = "".join(
        f"<item><title>Entry {title}</title><link>http://a.example/{link}</link>"
        f"<guid>{guid}</guid><description><![CDATA[<html><p>On {title}</p></html>]]></description>"
        "</item>"
        for title, link, guid in (entry * 3 if len(entry) == 1 else entry for entry in entries)
    )
    head = f"<title>News</title><lastBuildDate>{built}</lastBuildDate>"
    return Reply(
        f'<?xml version="1.0"?><rss><channel>{head}{items}</channel></rss>{after}',
        headers={"Content-Type": "application/rss+xml"},
    )

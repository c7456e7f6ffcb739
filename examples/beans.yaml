# A listing, compared item by item across its pages.
url: http://127.0.0.1:8321/beans
cron: "15 6,18 * * 1-5"
timezone: Europe/Dublin
items: article.bean
key: link
fields:
  name: h2
  link: h2 a @href
  price: {from: .price, type: money}
pages: {next: "a[rel=next]"}
alerts: [added, price changes]

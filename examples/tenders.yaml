# Fields from each item's own page, and from the PDF that it links to.
url: http://127.0.0.1:8321/tenders
every: 6h
items: article.notice
key: link
fields:
  title: h2
  link: h2 a @href
follow:
  - from: link
    fields:
      budget: {from: .budget, type: money}
      file: {from: "a[href$='.pdf'] @href", optional: true}
  - from: file
    fields: {terms: body}
alerts: [added and budget > 10000]

# One price list, as CSV and as XLSX. Both are a list of rows, keyed by the header.
url: http://127.0.0.1:8321/prices.${format}
each: {format: [csv, xlsx]}
every: daily
items: $[*]
key: name
fields:
  name: $.Name
  price: {from: "$['Unit price']", type: number}

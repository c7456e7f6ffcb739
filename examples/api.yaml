# A JSON API with a cursor. Inside `items`, $ is the item.
url: http://127.0.0.1:8321/api/beans
every: 6h
items: $.beans[*]
key: name
fields:
  name: $.name
  price: $.price
pages: {cursor: $.next, param: after}

# An API that wants a token first, and pages by offset.
# First: scrapline secret set SHOP_PASSWORD, which is crema-demo.
url: http://127.0.0.1:8321/api/stock
every: hourly
login:
  url: http://127.0.0.1:8321/oauth/token
  body: {client_id: shop, client_secret: "${secret:SHOP_PASSWORD}"}
  fields: {token: $.access_token}
headers: {Authorization: "Bearer ${login:token}"}
items: $.results[*]
key: name
pages: {param: offset, step: 4}

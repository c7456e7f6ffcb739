# A value behind a login. Set SCRAPLINE_SECRET_SHOP_PASSWORD=crema-demo first.
url: http://127.0.0.1:8321/login
every: daily
steps:
  - {click: "#cookies button", optional: true}
  - fill: {"#user": demo, "#password": "${secret:SHOP_PASSWORD}"}
  - click: button[type=submit]
fields:
  points: {from: "#points", type: int}
alerts: [points >= 2000]

# Logs in with the browser only when the session has lapsed, and otherwise reads by plain HTTP.
# First: scrapline secret set SHOP_PASSWORD, which is crema-demo.
url: http://127.0.0.1:8321/portal
every: hourly
login:
  url: http://127.0.0.1:8321/portal/login
  steps:
    - fill: {"#user": demo, "#password": "${secret:SHOP_PASSWORD}"}
    - press: Enter
fields:
  balance: {from: "#balance", type: money}

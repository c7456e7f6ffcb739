# One scrap for each address in products.csv, and a morning mail that says where you are undercut.
each: products.csv
every: 6h
product: true
fields:
  sku: {value: "${sku}"}
  ours: {value: "${ours}", type: money}
alerts: [price < ours and in_stock != false]
notify: [{to: "${secret:MAIL_URL}", digest: "0 7 * * *"}]

# One scrap for each row of products.csv, and one mail a day with every price that moved.
each: products.csv
url: ${url}
every: 6h
tags: ["${shop}"]
fields:
  sku: {value: "${sku}"}
  shop: {value: "${shop}"}
  price: {from: .price, type: money}
notify: [{to: "${secret:MAIL_URL}", digest: "0 7 * * *"}]

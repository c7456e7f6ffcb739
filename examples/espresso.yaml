# A price watch. Name, price, stock and SKU are found without selectors.
url: http://127.0.0.1:8321/p/${model}
each: {model: [bambino, barista]}
every: hourly
product: true
alerts: [price < 400, price drops 10%, in_stock becomes true]
notify: [{webhook: "http://127.0.0.1:8321/hook"}]

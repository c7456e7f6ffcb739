# A text watch, which ignores a line that changes on every visit.
url: http://127.0.0.1:8321/terms
every: weekly
text:
  select: main
  ignore: ['Page built in \d+ ms']

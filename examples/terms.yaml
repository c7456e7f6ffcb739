# A text watch, which leaves out a tip that changes on every visit.
url: http://127.0.0.1:8321/terms
every: weekly
text:
  select: main
  remove: [.tip]

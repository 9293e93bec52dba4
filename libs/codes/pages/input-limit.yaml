summary: The input is too large or too deep to read.
meaning: |
  With its aliases expanded, a file may have 256 MiB and an object 32 MiB. A file may hold 250,000
  objects. A document may have 8,000,000 keys and values, and may nest 128 levels deep. `doctor` keeps
  at most 448 MiB of its dumps. Split the file, or look for aliases that repeat other aliases.
wrong:
  text: |
    apiVersion: example.com/v1
    kind: Sweep
    metadata: {name: rates}
    a: &a [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
    c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
    d: &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c]
    e: &e [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d]
    f: &f [*e, *e, *e, *e, *e, *e, *e, *e, *e, *e]
right:
  text: |
    apiVersion: example.com/v1
    kind: Sweep
    metadata: {name: rates}
    a: &a [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    b: *a

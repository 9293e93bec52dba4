summary: The input is too large or too deep to read.
meaning: |
  A file may have 512 MiB once its aliases are expanded, aliases may add 32 MiB to one object, and
  maps and lists may nest 128 levels deep. The API server would refuse such an object too. Split the
  file, or look for aliases that repeat other aliases.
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

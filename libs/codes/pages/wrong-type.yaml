summary: A field holds the wrong kind of value.
meaning: |
  YAML decides a value's type from how it is written: `4` is a number, `"4"` is a string, and an
  unquoted `true` or `no` is a boolean. Kubernetes converts none of them. Counts take numbers
  without quotes. Labels, annotations, node selectors and the values of `env` take strings.
base: raycluster
wrong:
  set: {numOfHosts: "4"}

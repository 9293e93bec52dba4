summary: A module that gives no codes would deny a live workload.
meaning: |
  `doctor` puts each live workload to the validating policies, as if it were created now. A denial
  has the policy's own code. This one stands in where a module from elsewhere gives none.
wrong:
  words: Run `doctor --policy MODULE` with a module that denies one of the workloads.
right:
  words: Change the workload as the module's message says.
test: a_denial_without_a_code_gets_one

summary: A party names an object that cannot exist, or names one twice.
meaning: |
  A `domainID` must be a valid namespace name, and pods and TaskResources need valid names too. In
  one namespace, each pod and each TaskResource can belong to one party only.
command: run --policy task-group
base: task-group
wrong:
  set: {parties.1: {domainID: Shop}}

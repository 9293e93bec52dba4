summary: A name, or one that is made from it, is not valid.
meaning: |
  Controllers build the names of pods, hosts, labels and Services from the names in a workload.
  Most of those may have at most 63 lowercase letters, digits and '-'. The workload is stored, and
  then its pods are refused with only an event to show for it.

  The message shows the name that would be made. Shorten or respell the one that it comes from.
base: raycluster
wrong:
  set: {groupName: TPU_workers}

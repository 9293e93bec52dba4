summary: The pool's nodes have too little CPU or memory for the pods.
meaning: |
  The system's own pods take a part of each node. The finding gives the request, and what is left on
  the fullest node. Ask for no more than that.
command: doctor
base: [pending-slice, node-pool]
wrong:
  set:
    Pod.resources: {requests: {cpu: 200}}

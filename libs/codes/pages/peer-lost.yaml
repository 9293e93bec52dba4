summary: Every pod runs, and the logs say that a worker is missing.
meaning: |
  Workers hang, or time out at a barrier, because a peer died, never came or started again alone. The
  finding names that peer, where a line does or where it is the one that does not complain. Read its log.
command: doctor
wrong:
  words: The logs of three workers end with "Failed to establish SliceBuilder grpc channel", ten minutes after their start.
right:
  words: The fourth worker comes, and the logs go on.
test: each_signature_is_quoted_with_its_fix_in_a_slice_that_runs_or_has_crashed

summary: Every pod runs, and a log shows why no work is done.
meaning: |
  A worker's log has a line that is known to be a cause, such as a program that is out of memory (OOM) on
  the chips, or one that fell back to the CPU. Nothing after it shows that the program got over
  it. The finding quotes the line, and says what to do.
command: doctor
wrong:
  words: A worker's log ends with "Ran out of memory in memory space hbm", and its container still runs.
right:
  words: Lines such as "completed step" follow the error.
test: a_sample_is_read_of_a_healthy_slice_and_all_of_one_with_an_alarming_line

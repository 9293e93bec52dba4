summary: A file or a folder cannot be read.
meaning: |
  The path does not exist, or you may not read it. The other paths are still checked, and the exit
  status is 2, so that a misspelled path does not pass for a clean one.
base: raycluster
wrong:
  command: run exmaple.yaml

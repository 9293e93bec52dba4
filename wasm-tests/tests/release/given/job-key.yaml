job-key: {}

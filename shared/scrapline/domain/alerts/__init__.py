"""Which changes somebody is told of, and in what words."""

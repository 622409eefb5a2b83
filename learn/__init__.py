"""The graded exercises of `./run learn`. See docs/learn.md."""

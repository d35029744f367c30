"""From a pasted bug report to a draft of its reproducer. Nothing that is read is ever run."""
